#include "sim/runtime/fast_forward/observer.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "models/dram/dram_causes.hpp"

namespace millrace {
namespace {

// The pace of a steady window is known to this fraction, as a standard error.
constexpr double pace_tolerance = 0.01;
// Its two halves have the same mean, median and 99th percentile of latency, to this fraction.
constexpr double latency_tolerance = 0.1;
// The memories that the cores share moved what its tasks asked for, to this fraction.
constexpr double shared_tolerance = 0.02;
// One core is some tiles ahead of another at any moment, so this holds for each unit and each L1.
constexpr double private_tolerance = 0.25;

// Loads run ahead of their periods. While their lead grows or shrinks, the memories move more or
// less than the periods ask for, and the pace will not last.
bool moved_its_demand(const SteadyWindow& window, const MemoryMap& memories) {
  const Demand demand = window.demand();
  const auto agrees = [](const Tally::Block& later, const Tally::Block& earlier, Demand::Flows owed,
                         double tolerance) {
    const double slack = tolerance * static_cast<double>(owed.read + owed.written);
    const auto is_near = [&](const Flow Traffic::* flow, std::uint64_t bytes) {
      const double moved = ((later.traffic.*flow).bytes - (earlier.traffic.*flow).bytes).real();
      return std::abs(moved - static_cast<double>(bytes)) <= slack && (moved > 0 || bytes == 0);
    };
    return is_near(&Traffic::reads, owed.read) && is_near(&Traffic::writes, owed.written);
  };
  const Tally& later = window.last->tally;
  const Tally& earlier = window.first->tally;
  for (std::size_t i = 0; i < demand.memories.size(); ++i) {
    // No task asks anything of DRAM behind a cache.
    if (later.cache && i == memories.dram()) continue;
    if (!agrees(later.memories[i], earlier.memories[i], demand.memories[i],
                memories[i].kind == MemoryKind::l1 ? private_tolerance : shared_tolerance))
      return false;
  }
  for (std::size_t i = 0; i < demand.units.size(); ++i) {
    if (!agrees(later.units[i], earlier.units[i], demand.units[i].bytes, private_tolerance))
      return false;
  }
  return demand.core_accesses == 0;
}

// The traffic of each memory that the cores share, and then that of all L1s together.
std::vector<Traffic> traffic_within(const SteadyWindow& window, const MemoryMap& memories) {
  const MemoryId first_l1 = memories.l1_of(0);
  std::vector<Traffic> all(first_l1 + 1);
  for (MemoryId id = 0; id < memories.size(); ++id) {
    for (const auto flow : {&Traffic::reads, &Traffic::writes}) {
      add_growth(all[std::min(id, first_l1)].*flow, window.last->tally.memories[id].traffic.*flow,
                 window.first->tally.memories[id].traffic.*flow, 1);
    }
  }
  return all;
}

bool are_alike(const LatencyHistogram& a, const LatencyHistogram& b) {
  const auto agree = [](double x, double y) {
    return std::abs(x - y) <= latency_tolerance * std::max(x, y);
  };
  return agree(a.mean_ns(), b.mean_ns()) &&
         agree(a.percentile(50).real(), b.percentile(50).real()) &&
         agree(a.percentile(99).real(), b.percentile(99).real());
}

// A trickle against the stream, such as a decode's writes, has too few requests for its latencies
// ever to settle.
bool have_like_latencies(const SteadyWindow& earlier, const SteadyWindow& later,
                         const MemoryMap& memories) {
  constexpr std::uint64_t trickle = 100;
  const auto agree = [](const Traffic& a, const Traffic& b) {
    return std::ranges::all_of(std::array{&Traffic::reads, &Traffic::writes}, [&](auto flow) {
      return (a.*flow).bytes * trickle < a.bytes() ||
             are_alike((a.*flow).latency, (b.*flow).latency);
    });
  };
  return std::ranges::equal(traffic_within(earlier, memories), traffic_within(later, memories),
                            agree);
}

// Whether the periods from `earlier` to `later` ask for the same as those of `known`, and of the
// same units.
bool has_demand_of(const SteadyWindow& known, const Boundary& earlier, const Boundary& later,
                   const MemoryMap& memories) {
  const Demand usual = known.demand();
  Demand own = later.demand;
  own.add(earlier.demand, -1);
  const auto is_equal = [&](std::uint64_t of_own, std::uint64_t of_usual) {
    return of_own * known.periods() == of_usual * (later.periods - earlier.periods);
  };
  for (MemoryId id = 0; id < memories.l1_of(0); ++id) {
    const bool is_behind_cache = known.last->tally.cache && id == memories.dram();
    if (!is_behind_cache && !(is_equal(own.memories[id].read, usual.memories[id].read) &&
                              is_equal(own.memories[id].written, usual.memories[id].written)))
      return false;
  }
  for (std::size_t i = 0; i < own.units.size(); ++i) {
    if (own.units[i].commands != 0 && usual.units[i].commands == 0) return false;
  }
  return is_equal(own.work.macs, usual.work.macs) &&
         is_equal(own.work.bytes.count(), usual.work.bytes.count());
}

// A host that launches more slowly than the device works can keep up only while its lead lasts.
bool host_kept_up(const SteadyWindow& window, const Config& config) {
  if (!config.host_side) return true;
  const HostParams& host = config.host_side->host;
  const Time launching =
      to_time(host.launch, host.clock) *
      (window.last->boundary.demand.launches - window.first->boundary.demand.launches);
  return launching.real() <= window.length().real() * (1 + pace_tolerance);
}

}  // namespace

Time refresh_interval_of(const Config& config) {
  // On-chip memories have no refresh, and settle within such a time.
  constexpr Time shortest = 4_us;
  return config.dram ? std::max(shortest, config.dram->tck * config.dram->timing.refi.count())
                     : shortest;
}

Time time_to_fill_l2(const MemoryMap& memories, Bytes more) {
  if (!memories.dram()) return {};
  const Bytes size = more + (memories.l2() ? memories[*memories.l2()].size : 0_B);
  return Time{static_cast<std::uint64_t>(1e3 * size.real() / memories[*memories.dram()].peak_gb_s)};
}

double weight_between(const Moment& earlier, const Moment& later, Time refresh_interval) {
  constexpr double requests_of_an_interval = 4096;
  const double intervals = (later.time - earlier.time).real() / refresh_interval.real();
  return std::clamp(
      static_cast<double>(later.requests - earlier.requests) / requests_of_an_interval, intervals,
      4 * intervals);
}

std::uint64_t SteadyWindow::fewest_requests(const MemoryMap& memories) const {
  std::uint64_t fewest = UINT64_MAX;
  for (MemoryId id = 0; id < memories.l1_of(0); ++id) {
    for (const auto flow : {&Traffic::reads, &Traffic::writes}) {
      const std::uint64_t count = (last->tally.memories[id].traffic.*flow).completed() -
                                  (first->tally.memories[id].traffic.*flow).completed();
      if (count != 0) fewest = std::min(fewest, count);
    }
  }
  return fewest;
}

double SteadyWindow::turnovers(const Config& config) const {
  if (!last->tally.cache) return 0;
  const std::uint64_t evictions = last->tally.cache->evictions - first->tally.cache->evictions;
  return (config.l2()->cache.line * evictions).real() / config.l2()->cache_size().real();
}

Demand SteadyWindow::demand() const {
  Demand growth = last->boundary.demand;
  growth.add(first->boundary.demand, -1);
  return growth;
}

// The two snapshots may lie on different chains of tasks, so a cause can seem to have lost time.
TimeByCause SteadyWindow::path() const {
  TimeByCause growth;
  last->path.for_each(
      [&](Cause cause, double total) { growth.add(cause, total - first->path[cause]); });
  return growth;
}

const SteadyWindow::Tail* SteadyWindow::tail(std::uint64_t most_periods) const {
  const auto found = std::ranges::find_if(
      tails, [most_periods](const Tail& each) { return each.periods <= most_periods; });
  return found == tails.end() ? nullptr : &*found;
}

std::uint64_t SteadyWindow::in_whole_laps(std::uint64_t count) const {
  const std::uint64_t rest = count % periods();
  const Tail* const laps = tail(rest);
  return count - rest + (laps != nullptr ? laps->periods : 0);
}

StretchObserver::StretchObserver(const Config& config, const MemoryMap& memories,
                                 bool streams_drift)
    : config_(config),
      memories_(memories),
      streams_drift_(streams_drift),
      refresh_interval_(refresh_interval_of(config)) {}

void StretchObserver::restart() {
  snapshots_.clear();
  confirming_since_.reset();
  shortest_window_ = Time{};
  lightest_lap_ = usual_lap;
}

void StretchObserver::outdo(const SteadyWindow& used) {
  snapshots_.clear();
  confirming_since_.reset();
  shortest_window_ = Time{used.length().count() * 3 / 2};
}

double StretchObserver::weight_of(const SteadyWindow& window) const {
  return weight_between(window.first->boundary, window.last->boundary, refresh_interval_);
}

bool StretchObserver::wants_snapshot_at(const Moment& moment) const {
  return snapshots_.empty() ||
         weight_between(snapshots_.back()->boundary, moment, refresh_interval_) >= lightest_lap_;
}

std::optional<SteadyWindow> StretchObserver::add(Snapshot snapshot) {
  constexpr std::size_t most_laps = 12;
  constexpr std::size_t longest_beat = 4;
  snapshots_.push_back(std::make_shared<const Snapshot>(std::move(snapshot)));
  std::optional<SteadyWindow> window = longest_window(snapshots_, pace_tolerance);
  // Work that rotates over the cores has a beat, and then only several laps together keep a pace.
  // Each way of joining them is one more chance to agree by accident, so they must agree better.
  for (std::size_t beat = 2; beat <= longest_beat && !window; ++beat) {
    Snapshots ends;
    for (std::size_t i = (snapshots_.size() - 1) % beat; i < snapshots_.size(); i += beat)
      ends.push_back(snapshots_[i]);
    window = longest_window(ends, pace_tolerance / 4);
  }
  // Longer laps average out a beat that is slower still.
  if (snapshots_.size() > most_laps) {
    for (std::size_t i = 0; 2 * i < snapshots_.size(); ++i) snapshots_[i] = snapshots_[2 * i];
    snapshots_.resize(most_laps / 2 + 1);
    lightest_lap_ = 2 * weight_of({snapshots_.front(), snapshots_.back()}) / most_laps;
  }
  return window;
}

std::optional<SteadyWindow> StretchObserver::longest_window(
    std::span<const Snapshots::value_type> ends, double tolerance) const {
  // The first lap also fills the pipeline, so a window that can do without it does.
  if (ends.size() > 5 && ends.front()->boundary.periods == 0) ends = ends.subspan(1);
  for (; ends.size() > 2; ends = ends.subspan(1)) {
    SteadyWindow window{ends.front(), ends.back()};
    const auto& middle = ends[ends.size() / 2];
    if (!has_even_pace(ends, tolerance) || !can_last(window) ||
        !have_like_latencies({window.first, middle}, {middle, window.last}, memories_))
      continue;
    for (const auto& start : ends.subspan(1, ends.size() - 2)) {
      const SteadyWindow laps{start, window.last};
      window.tails.push_back({laps.periods(), laps.demand()});
    }
    return window;
  }
  return std::nullopt;
}

std::optional<SteadyWindow> StretchObserver::last_long_lap() const {
  if (snapshots_.size() < 2) return std::nullopt;
  const SteadyWindow lap{snapshots_[snapshots_.size() - 2], snapshots_.back()};
  // What a cache held at the lap's start must count for little.
  if (lap.last->tally.cache && lap.turnovers(config_) < 8) return std::nullopt;
  const bool is_long =
      lap.periods() == 1 && weight_of(lap) >= 128 && lap.length() >= shortest_window_;
  return is_long && can_last(lap) ? std::optional(lap) : std::nullopt;
}

std::optional<SteadyWindow> StretchObserver::last_long_lap(Time period) const {
  std::optional<SteadyWindow> lap = last_long_lap();
  if (lap && std::abs(period.real() - lap->period()) > pace_tolerance * lap->period()) lap.reset();
  return lap;
}

// One lap has a noisy pace, so it is allowed more error than a window.
bool StretchObserver::repeats(const SteadyWindow& known, const Boundary& earlier,
                              const Boundary& later) const {
  const std::uint64_t periods = later.periods - earlier.periods;
  const double expected = known.period() * static_cast<double>(periods);
  return periods >= known.periods_of_a_lap() &&
         std::abs((later.time - earlier.time).real() - expected) <= 2 * pace_tolerance * expected &&
         has_demand_of(known, earlier, later, memories_);
}

bool StretchObserver::confirms(const SteadyWindow& known, const Boundary& boundary) {
  if (confirming_since_ && boundary.periods - confirming_since_->periods < known.periods_of_a_lap())
    return false;
  const std::optional<Boundary> since = std::exchange(confirming_since_, boundary);
  return since && repeats(known, *since, boundary);
}

// Streams that meet in DRAM's channels and banks slow each other until they drift apart, which
// takes hundreds of refresh intervals. So a window that waits for DRAM far more than DRAM's load
// explains may show only a passing state.
bool StretchObserver::outlasts_chance(const SteadyWindow& window) const {
  const std::optional<MemoryId> dram = memories_.dram();
  if (!streams_drift_ || !dram) return true;
  const TimeByCause path = window.path();
  const double waiting =
      path[cause::dram_bandwidth] + path[cause::dram_row_conflicts] + path[cause::dram_turnarounds];
  const Bytes moved = window.last->tally.memories[*dram].traffic.bytes() -
                      window.first->tally.memories[*dram].traffic.bytes();
  const double load = gb_per_s(moved, window.length()) / memories_[*dram].peak_gb_s;
  const double in_conflict = waiting / path.total() - load;
  if (in_conflict <= 0.2) return true;
  const Demand demand = window.demand();
  const auto streams =
      std::ranges::count_if(std::span(demand.units).first(dma_units(config_).size()),
                            [](const Demand::OfUnit& dma) { return dma.bytes.read != 0; });
  return streams < 2 || window.length().real() >= in_conflict * 1024 * refresh_interval_.real();
}

bool StretchObserver::can_last(const SteadyWindow& window) const {
  return moved_its_demand(window, memories_) && host_kept_up(window, config_) &&
         window.last->path.total() > window.first->path.total() && outlasts_chance(window);
}

bool StretchObserver::has_even_pace(std::span<const Snapshots::value_type> ends,
                                    double tolerance) const {
  const std::size_t laps = ends.size() - 1;
  const auto pace = [ends](std::size_t from, std::size_t to) {
    return SteadyWindow{ends[from], ends[to]}.period();
  };
  // Few laps agree by chance more easily, so they must be longer.
  const SteadyWindow window{ends.front(), ends.back()};
  if (weight_of(window) * static_cast<double>(laps) < 64 || window.length() < shortest_window_)
    return false;

  const double mean = window.period();
  std::vector<double> paces;
  double squares = 0;
  for (std::size_t lap = 0; lap < laps; ++lap)
    squares += std::pow(paces.emplace_back(pace(lap, lap + 1)) - mean, 2);
  const double standard_error = std::sqrt(squares / static_cast<double>(laps * (laps - 1)));
  // Laps that only rise, or only fall, may go on doing so.
  const bool has_trend =
      std::ranges::is_sorted(paces) || std::ranges::is_sorted(paces, std::greater{});
  const double drift = has_trend ? std::abs(paces.back() - paces.front())
                                 : std::abs(pace(0, laps / 2) - pace(laps - laps / 2, laps)) / 2;
  return std::max(standard_error, drift) <= tolerance * mean;
}

}  // namespace millrace
