#include "sim/runtime/fast_forward/observer.hpp"

#include <cmath>
#include <span>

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

Demand SteadyWindow::demand() const {
  Demand growth = last->boundary.demand;
  growth.add(first->boundary.demand, -1);
  return growth;
}

SteadyWindow SteadyWindow::tail(std::uint64_t most_periods) const {
  for (const auto& start : between) {
    if (SteadyWindow laps{start, last}; laps.periods() <= most_periods) return laps;
  }
  return {last, last};
}

std::uint64_t SteadyWindow::in_whole_laps(std::uint64_t count) const {
  const std::uint64_t rest = count % periods();
  return count - rest + tail(rest).periods();
}

StretchObserver::StretchObserver(const Config& config, const MemoryMap& memories)
    : config_(config),
      memories_(memories),
      refresh_interval_(refresh_interval_of(config)),
      shortest_lap_(refresh_interval_ * 4) {}

void StretchObserver::restart(Time shortest_window) {
  snapshots_.clear();
  shortest_window_ = shortest_window;
}

bool StretchObserver::wants_snapshot_at(Time time) const {
  return snapshots_.empty() || time - snapshots_.back()->boundary.time >= shortest_lap_;
}

std::optional<SteadyWindow> StretchObserver::add(Snapshot snapshot) {
  constexpr std::size_t most_laps = 12;
  snapshots_.push_back(std::make_shared<const Snapshot>(std::move(snapshot)));
  // Longer laps average out a beat that is slower than these.
  if (snapshots_.size() > most_laps) {
    for (std::size_t i = 0; 2 * i < snapshots_.size(); ++i) snapshots_[i] = snapshots_[2 * i];
    snapshots_.resize(most_laps / 2 + 1);
    shortest_lap_ =
        Time{(snapshots_.back()->boundary.time - snapshots_.front()->boundary.time).count() /
             (most_laps / 2)};
  }
  for (std::size_t first = 0; first + 2 < snapshots_.size(); ++first) {
    const auto between = std::span(snapshots_).subspan(first + 1, snapshots_.size() - first - 2);
    SteadyWindow window{snapshots_[first], snapshots_.back(), {between.begin(), between.end()}};
    const auto& middle = snapshots_[(first + snapshots_.size()) / 2];
    if (has_even_pace(first) && can_last(window) &&
        have_like_latencies({window.first, middle}, {middle, window.last}, memories_))
      return window;
  }
  return std::nullopt;
}

std::optional<SteadyWindow> StretchObserver::last_lap_if_it_matches(Time period) const {
  if (snapshots_.size() < 2) return std::nullopt;
  const SteadyWindow lap{snapshots_[snapshots_.size() - 2], snapshots_.back()};
  const bool is_long =
      lap.periods() == 1 && lap.length() >= std::max(refresh_interval_ * 128, shortest_window_);
  const bool matches = std::abs(period.real() - lap.period()) <= pace_tolerance * lap.period();
  return is_long && matches && can_last(lap) ? std::optional(lap) : std::nullopt;
}

bool StretchObserver::can_last(const SteadyWindow& window) const {
  return moved_its_demand(window, memories_) && host_kept_up(window, config_) &&
         window.last->path.total() > window.first->path.total();
}

// It judges the laps from the snapshot at `first` on.
bool StretchObserver::has_even_pace(std::size_t first) const {
  const std::size_t last = snapshots_.size() - 1;
  const std::size_t laps = last - first;
  const auto pace = [this](std::size_t from, std::size_t to) {
    return SteadyWindow{snapshots_[from], snapshots_[to]}.period();
  };
  // Few laps agree by chance more easily, so they must be longer.
  const Time length = SteadyWindow{snapshots_[first], snapshots_[last]}.length();
  if (length * laps < refresh_interval_ * 64 || length < shortest_window_) return false;

  const double mean = pace(first, last);
  std::vector<double> paces;
  double squares = 0;
  for (std::size_t lap = first; lap < last; ++lap)
    squares += std::pow(paces.emplace_back(pace(lap, lap + 1)) - mean, 2);
  const double standard_error = std::sqrt(squares / static_cast<double>(laps * (laps - 1)));
  // Laps that only rise, or only fall, may go on doing so.
  const bool has_trend =
      std::ranges::is_sorted(paces) || std::ranges::is_sorted(paces, std::greater{});
  const double drift =
      has_trend ? std::abs(paces.back() - paces.front())
                : std::abs(pace(first, first + laps / 2) - pace(last - laps / 2, last)) / 2;
  return std::max(standard_error, drift) <= pace_tolerance * mean;
}

}  // namespace millrace
