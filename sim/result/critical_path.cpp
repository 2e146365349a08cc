#include "sim/result/critical_path.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>

#include "sim/io/errors.hpp"

namespace millrace {

namespace {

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
  waits.for_each([](Cause cause, double /*time*/) {
    if (info(cause).name.empty()) throw std::logic_error("a cause is missing from all_causes");
  });
  std::array<double, cause_slots> weights{};
  std::ranges::transform(all_causes, weights.begin(),
                         [&](const CauseInfo& each) { return waits[each.cause]; });
  const std::array<Time, cause_slots> times = apportion(weights, total);
  for (std::size_t i = 0; i < all_causes.size(); ++i)
    times_[static_cast<std::size_t>(all_causes[i].cause)] = times[i];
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

std::optional<Cause> CriticalPath::bottleneck_cause() const {
  const std::optional<SocPart> part = bottleneck();
  return part ? std::optional(main_cause(*part)) : std::nullopt;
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
