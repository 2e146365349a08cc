#include "sim/result/critical_path.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "sim/io/errors.hpp"

namespace millrace {

constexpr std::array<PartInfo, part_count> all_parts{{
    {SocPart::compute, "compute", "compute", "Engines, and the issue of a core's own accesses."},
    {SocPart::l1, "l1", "L1", "The cores' private memories."},
    {SocPart::l2, "l2", "L2", "L2, as a scratchpad or a cache, and further on-chip memories."},
    {SocPart::fabric, "fabric", "the fabric", "The crossbars."},
    {SocPart::dma, "dma", "DMA", "All DMA engines, those of PCIe included."},
    {SocPart::dram, "dram", "DRAM", "The controller and its channels."},
    {SocPart::pcie, "pcie", "PCIe", "The link."},
    {SocPart::host, "host", "the host", "Host memory, and the host's launches and notices."},
}};

constexpr std::array<CauseInfo, cause_count> all_causes{{
    {Cause::macs, SocPart::compute, "macs", "useful MACs",
     "What the useful MACs would take on a full array."},
    {Cause::array_under_use, SocPart::compute, "array_under_use", "array under-use",
     "The rest of the cycles of `conv` and `matmul`: idle cells, fill and drain."},
    {Cause::vector, SocPart::compute, "vector", "vector work",
     "Element-wise steps, pools and norms."},
    {Cause::core_issue, SocPart::compute, "issue", "the issue of accesses",
     "A core issues one access of its own in a cycle."},
    {Cause::pacing, SocPart::compute, "pacing", "the workload's own pace",
     "A `pause` or a loader's barrier, and waiting for a `rate` or for the time stamps of an "
     "address trace."},
    {Cause::l1_bandwidth, SocPart::l1, "bandwidth", "bandwidth",
     "Moving words, or waiting while all banks did."},
    {Cause::l1_bank_conflicts, SocPart::l1, "bank_conflicts", "bank conflicts",
     "Waiting for one bank while others were idle."},
    {Cause::l1_latency, SocPart::l1, "latency", "latency",
     "Its latency, and waiting for room in a port."},
    {Cause::l2_bandwidth, SocPart::l2, "bandwidth", "bandwidth",
     "Moving words, or waiting while all banks did."},
    {Cause::l2_bank_conflicts, SocPart::l2, "bank_conflicts", "bank conflicts",
     "Waiting for one bank while others were idle."},
    {Cause::l2_latency, SocPart::l2, "latency", "latency", "Its latency."},
    {Cause::l2_in_flight, SocPart::l2, "in_flight", "too few requests in flight",
     "Latency that a full port, or a lack of miss registers or write buffers, exposed."},
    {Cause::fabric_bandwidth, SocPart::fabric, "bandwidth", "bandwidth",
     "Crossing, or waiting for an entry or an exit that other packets held."},
    {Cause::fabric_latency, SocPart::fabric, "latency", "latency", "Its latency."},
    {Cause::dma_bandwidth, SocPart::dma, "bandwidth", "its data path",
     "Crossing an engine's data path, or waiting for it."},
    {Cause::dma_issue, SocPart::dma, "issue", "small packets",
     "An engine issues one packet in a cycle, however small."},
    {Cause::dma_startup, SocPart::dma, "startup", "start-up", "The start-up of descriptors."},
    {Cause::dma_in_flight, SocPart::dma, "in_flight", "too few requests in flight",
     "Ordinary latency that more or larger packets in flight would have hidden."},
    {Cause::dram_bandwidth, SocPart::dram, "bandwidth", "bandwidth",
     "Bursts on the pins, padding included, and the gaps between row hits."},
    {Cause::dram_row_conflicts, SocPart::dram, "row_conflicts", "row conflicts",
     "Waiting while the pins were idle until a row was open."},
    {Cause::dram_refresh, SocPart::dram, "refresh", "refresh",
     "Waiting while the pins were idle for a refresh."},
    {Cause::dram_turnarounds, SocPart::dram, "turnarounds", "read-write turnarounds",
     "Waiting while the pins changed between reading and writing."},
    {Cause::dram_latency, SocPart::dram, "latency", "latency",
     "What an access takes in an idle memory, and waiting for room in a port."},
    {Cause::pcie_bandwidth, SocPart::pcie, "bandwidth", "bandwidth",
     "Time on the wire, or waiting for it."},
    {Cause::pcie_latency, SocPart::pcie, "latency", "latency", "Its latency."},
    {Cause::pcie_in_flight, SocPart::pcie, "in_flight", "too few tags or credits",
     "Ordinary latency that a lack of tags or credits exposed."},
    {Cause::host_bandwidth, SocPart::host, "bandwidth", "memory bandwidth",
     "Moving bytes in host memory, or waiting for it."},
    {Cause::host_latency, SocPart::host, "latency", "memory latency",
     "Its latency, and waiting for room in its queue."},
    {Cause::host_launch, SocPart::host, "launch", "launches",
     "Waiting for the host to launch an operation, or for a call to begin."},
    {Cause::host_notice, SocPart::host, "notice", "noticing the end of work",
     "From the end of work until the host knows."},
}};

namespace {

static_assert([] {
  for (std::size_t i = 0; i < cause_count; ++i) {
    if (all_causes[i].cause != static_cast<Cause>(i)) return false;
  }
  return true;
}());

// Rounds the running sum, not the shares, so that nothing is left over and zeros stay zero.
template <class Real, std::size_t count>
std::array<Time, count> apportion(const std::array<Real, count>& weights, Time total) {
  std::array<Time, count> times{};
  const double whole = std::accumulate(weights.begin(), weights.end(), 0.0);
  double sum = 0;
  Time given;
  for (std::size_t i = 0; i < count; ++i) {
    if (weights[i] == 0) continue;
    sum += weights[i];
    const auto share = static_cast<std::uint64_t>(std::llround(total.real() * sum / whole));
    const Time until = sum >= whole ? total : std::min(total, Time{share});
    times[i] = until - given;
    given = until;
  }
  return times;
}

}  // namespace

std::optional<SocPart> bottleneck_of(const PartTimes& times) {
  const auto* largest = std::ranges::max_element(times);
  if (*largest == Time{}) return std::nullopt;
  return static_cast<SocPart>(largest - times.begin());
}

bool adds_up_to(double picoseconds, Time time) {
  return std::abs(picoseconds - time.real()) <= 1 + time.real() * 1e-6;
}

CriticalPath::CriticalPath(const TimeByCause& waits, Time total) {
  if (!adds_up_to(waits.total(), total)) {
    throw SimulationError(
        fmt::format("the result is inconsistent, which is a fault in millrace: the critical path "
                    "has {} of {} ns",
                    waits.total() / 1e3, to_ns(total)));
  }
  std::array<double, cause_count> weights{};
  std::ranges::transform(all_causes, weights.begin(),
                         [&](const CauseInfo& each) { return waits[each.cause]; });
  times_ = apportion(weights, total);
}

PartTimes CriticalPath::by_part() const {
  PartTimes times{};
  for (const CauseInfo& each : all_causes)
    times[static_cast<std::size_t>(each.part)] += (*this)[each.cause];
  return times;
}

Cause CriticalPath::main_cause(SocPart part) const {
  return std::ranges::max(all_causes, {},
                          [&](const CauseInfo& each) {
                            return std::pair(each.part == part, (*this)[each.cause]);
                          })
      .cause;
}

BriefPath::BriefPath(const TimeByCause& waits) {
  std::array<double, part_count> largest{};
  waits.for_each([&](Cause cause, double time) {
    const auto part = static_cast<std::size_t>(info(cause).part);
    times_[part] += static_cast<float>(time);
    if (time <= largest[part]) return;
    largest[part] = time;
    main_[part] = cause;
  });
}

double BriefPath::total() const {
  return std::accumulate(times_.begin(), times_.end(), 0.0);
}

PartTimes BriefPath::by_part(Time total) const {
  return apportion(times_, total);
}

TimeByCause BriefPath::waits() const {
  TimeByCause waits;
  for (std::size_t part = 0; part < part_count; ++part) waits.add(main_[part], times_[part]);
  return waits;
}

}  // namespace millrace
