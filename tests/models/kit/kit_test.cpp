#include <array>

#include "models/kit/base/clock.hpp"
#include "models/kit/base/storage.hpp"
#include "models/kit/event/wire.hpp"
#include "models/kit/stats/activity.hpp"
#include "models/kit/stats/histogram.hpp"
#include "models/kit/stats/time_by_cause.hpp"
#include "tests/support/testing.hpp"

namespace millrace {
namespace {

TEST_CASE("clock: a period that is no whole picosecond does not drift") {
  const Clock clock = Clock::from_hertz(1'200'000'000);
  CHECK(clock.time_of(1_cycles) == 834_ps);
  CHECK(clock.time_of(3_cycles) == 2500_ps);
  CHECK(clock.time_of(Cycles{1'200'000'000'000}) == Time{picoseconds_per_second} * 1000);
  CHECK(clock.edge_from(834_ps) == 1_cycles);
  CHECK(clock.edge_from(835_ps) == 2_cycles);
  CHECK(clock.edge_after(834_ps) == 2_cycles);
  CHECK(to_cycles(10_ns, clock) == 12_cycles);
}

TEST_CASE("wire: less than a byte a nanosecond still makes progress") {
  Wire wire(Bandwidth{800'000'000});
  CHECK(wire.send(0_ns, 16'000_B) == 20'000_ns);
  CHECK(wire.send(5_ns, 8_B) == 20'010_ns);
  CHECK(wire.send(30'000_ns, 8_B) == 30'010_ns);
}

TEST_CASE("histogram: growth is added so many times over, and rare latencies keep their share") {
  LatencyHistogram earlier;
  earlier.add(5_us);
  LatencyHistogram later = earlier;
  for (int i = 0; i < 98; ++i) later.add(10_ns);
  later.add(100_ns);
  later.add(200_ns);

  LatencyHistogram sum;
  sum.add_growth(later, earlier, 2.5);
  CHECK(sum.count() == 250);
  CHECK(sum.mean_ns() == Approx((98 * 10 + 100 + 200) / 100.0));
  CHECK(sum.percentile(98) == 10_ns);
  CHECK(sum.percentile(99) == 100_ns);
  CHECK(sum.max() == 200_ns);
}

TEST_CASE("histogram: the mean is exact and percentiles are within 1/128 above") {
  LatencyHistogram odd;
  LatencyHistogram all;
  for (std::uint64_t n = 1; n <= 1000; ++n) (n % 2 == 1 ? odd : all).add(1_ns * n);
  all.merge(odd);
  CHECK(all.count() == 1000);
  CHECK(all.mean_ns() == 500.5);
  CHECK(all.max() == 1000_ns);
  CHECK((all.percentile(50) >= 500_ns && all.percentile(50) <= 503_ns));
  CHECK((all.percentile(99) >= 990_ns && all.percentile(99) <= 997_ns));
  CHECK(LatencyHistogram{}.percentile(50) == 0_ns);
}

TEST_CASE("histogram: latencies and merged histograms may come in any order") {
  LatencyHistogram low;
  LatencyHistogram high;
  for (const Time latency : {20_ns, 10_ns}) low.add(latency);
  for (const Time latency : {4000_ns, 3000_ns}) high.add(latency);
  LatencyHistogram all;
  if (GENERATE(false, true)) std::swap(low, high);
  for (const LatencyHistogram& part : {low, LatencyHistogram{}, high}) all.merge(part);
  CHECK(all.percentile(25) == 10_ns);
  CHECK(all.percentile(50) == 20_ns);
  CHECK(all.percentile(75) == 3000_ns);
  CHECK(all.max() == 4000_ns);
}

TEST_CASE("activity: overlapping work counts once and gaps go by the state") {
  Activity activity;
  activity.set_occupied(10_ns, true);
  activity.work(10_ns, 20_ns);
  activity.work(15_ns, 25_ns);
  activity.work(40_ns, 45_ns);
  activity.set_occupied(50_ns, false);
  const TimeSplit split = activity.split_at(100_ns);
  CHECK(split.busy == 20_ns);
  CHECK(split.stalled == 20_ns);
  CHECK(split.idle == 60_ns);
}

TEST_CASE("time by cause: the last slot is added, scaled and cleared as the first is") {
  const Cause first{0};
  const Cause last{cause_slots - 1};
  TimeByCause part;
  part.add(last, 30);
  part.add(first, 10);
  TimeByCause whole;
  whole.add_like(part, 8);
  CHECK(whole[first] == 2);
  CHECK(whole[last] == 6);
  whole.clear();
  CHECK(whole[last] == 0);
}

TEST_CASE("storage: a write across pages changes its own bytes and no others") {
  const SparseStorage untouched(7);
  SparseStorage storage(7);
  const Address start{(1ULL << 40U) - 2};
  std::array<unsigned char, 8> expected{};
  untouched.read(start, expected);
  CHECK(storage.first_difference(untouched) == std::nullopt);

  for (std::size_t i = 1; i < 5; ++i) expected.at(i) ^= 0xFFU;
  storage.write(start + 1_B, std::span(expected).subspan(1, 4));
  std::array<unsigned char, 8> found{};
  storage.read(start, found);
  CHECK(found == expected);
  CHECK(storage.first_difference(untouched) == start + 1_B);
  CHECK(untouched.first_difference(storage) == start + 1_B);
}

}  // namespace
}  // namespace millrace
