#include "models/cache/cache.hpp"

#include "models/kit/base/random.hpp"
#include "tests/models/cache/naive_cache.hpp"
#include "tests/support/fixed_memory.hpp"
#include "tests/support/requester.hpp"
#include "tests/support/testing.hpp"
#include "tests/support/wiring.hpp"

namespace millrace::test {
namespace {

// 3 KiB of cache at 1 GHz, in 16 banks of 64 B that answer in 10 cycles; memory is 100 ns away.
struct CacheRig {
  explicit CacheRig(const CacheParams& params, std::uint64_t queue = 64,
                    std::optional<std::uint64_t> jitter_seed = {})
      : banks(fresh_name(), {.size = 3_KiB, .latency = 10_cycles, .queue = queue}, 0),
        cache(fresh_name(), params, {3_KiB, 1_GiB}, banks, 1),
        wiring(jitter_seed) {
    cache.carry_data(false);
    for (const bool writes : {false, true}) {
      wiring.join((writes ? second : first).socket(), cache.socket(writes ? 1 : 0));
      wiring.join(cache.memory_socket(0, writes), memory.socket(writes ? 1 : 0));
    }
  }

  Requester first{fresh_name()};
  Requester second{fresh_name()};
  Sram banks;
  Cache cache;
  FixedMemory memory{fresh_name(), 100_ns, 2};
  Wiring wiring;
};

TEST_CASE("cache: a miss and a merged miss and a hit take the times of their parts") {
  CacheRig rig({.line = 64_B, .ways = 4});
  const auto miss = rig.first.read(0, 64_B);
  const auto merged = rig.first.read(8, 8_B, 20_ns);
  const auto hit = rig.first.read(0, 64_B, 1_us);
  rig.wiring.run();

  // The look-up, memory, the fill's turn in the bank, and the latency after the read's own.
  CHECK(rig.first.done_at(miss) == 1_ns + 100_ns + 1_ns + 10_ns);
  CHECK(rig.first.done_at(merged) == rig.first.done_at(miss) + 1_ns);
  CHECK(rig.first.done_at(hit) == 1_us + 1_ns + 10_ns);
  CHECK(rig.memory.log.size() == 1);
  const CacheStats::Lookups reads = rig.cache.stats().reads;
  CHECK(std::vector{reads.misses, reads.merged, reads.hits} == std::vector<std::uint64_t>{1, 1, 1});
}

TEST_CASE("cache: ten reads of distinct lines are ten reads of memory") {
  CacheRig rig({.line = 64_B, .ways = 4});
  for (std::uint64_t i = 0; i < 10; ++i) rig.first.read(i * 64, 64_B);
  rig.wiring.run();

  CHECK(rig.cache.traffic().reads.issued == 10);
  CHECK(rig.cache.traffic().reads.completed() == 10);
  CHECK(rig.memory.traffic().reads.completed() == 10);
}

TEST_CASE("cache: with one MSHR each miss counts once and hits still pass") {
  CacheRig rig({.line = 64_B, .ways = 4, .miss_registers = 1});
  rig.first.read(4096, 64_B);
  for (std::uint64_t i = 0; i < 8; ++i) rig.first.read(i * 64, 64_B, 1_us);
  const auto hit = rig.first.read(4096, 64_B, 1050_ns);
  rig.wiring.run();

  CHECK(rig.cache.stats().reads.misses == 1 + 8);
  CHECK(rig.first.done_at(hit) == 1050_ns + 11_ns);
  CHECK(rig.first.all_done_at() == 1_us + 100_ns * 8 + 12_ns);
  CHECK(rig.cache.stats().blocked == 100_ns * 7);
}

TEST_CASE("cache: the neighbouring lines of a packet travel together") {
  CacheRig rig({.line = 64_B, .ways = 4});
  rig.second.write(0, 3_KiB);
  rig.first.read(3072, 1_KiB, 1_us);
  rig.wiring.run();

  // Whole lines are written without a fill. The read then evicts the first third.
  REQUIRE(rig.memory.log.size() == 2);
  CHECK(rig.memory.traffic().reads.bytes == 1_KiB);
  CHECK(rig.memory.traffic().writes.bytes == 1_KiB);
  CHECK(rig.memory.log[1].address == Address{0});
  CHECK(rig.cache.stats().dirty_lines == 32);
}

TEST_CASE("cache: a write-through waits for memory and for a write buffer") {
  CacheRig rig(
      {.line = 64_B, .ways = 4, .write_policy = WritePolicy::write_through, .write_buffers = 1});
  const auto write = rig.second.write(0, 192_B);
  rig.wiring.run();

  CHECK(rig.second.done_at(write) == 1_ns + 100_ns * 3 + 10_ns);
  CHECK(rig.cache.stats().blocked == 200_ns);
}

TEST_CASE("cache: a miss fetches only its sectors, and an eviction writes only dirty ones") {
  CacheRig rig({.line = 128_B, .ways = 1, .sectors = 4});
  rig.first.read(40, 8_B);
  const auto same_sector = rig.first.read(56, 8_B, 1_us);
  const auto other_sector = rig.first.read(96, 8_B, 2_us);
  rig.second.write(0, 32_B, 3_us);
  rig.first.read(3072, 128_B, 4_us);
  rig.wiring.run();

  CHECK(rig.first.done_at(same_sector) == 1_us + 11_ns);
  CHECK(rig.first.done_at(other_sector) == 2_us + 112_ns);
  // The write of a whole sector fetches nothing.
  CHECK(rig.memory.traffic().reads.bytes == 32_B + 32_B + 128_B);
  CHECK(rig.memory.traffic().writes.bytes == 32_B);
  CHECK(rig.cache.stats().read_from_memory() == 192_B);
}

TEST_CASE("cache: a line from another partition is copied, until it is written") {
  CacheRig rig({.line = 64_B, .ways = 4, .partitions = 2, .partition_latency = 30_cycles});
  // Of two neighbouring pages, each partition is the home of one.
  const std::uint64_t far = rig.cache.tags().home_of(0) == 1 ? 0 : 4096;
  const auto near_miss = rig.first.read(4096 - far, 64_B);
  const auto far_miss = rig.first.read(far, 64_B, 1_us);
  const auto copy = rig.first.read(far, 64_B, 2_us);
  const auto write = rig.second.write(far, 64_B, 3_us);
  const auto far_hit = rig.first.read(far, 64_B, 4_us);
  rig.wiring.run();

  CHECK(rig.first.done_at(near_miss) == 112_ns);
  CHECK(rig.first.done_at(far_miss) == 1_us + 112_ns + 30_ns);
  CHECK(rig.first.done_at(copy) == 2_us + 11_ns);
  CHECK(rig.second.done_at(write) == 3_us + 11_ns + 30_ns);
  CHECK(rig.first.done_at(far_hit) == 4_us + 11_ns + 30_ns);
  CHECK(rig.memory.traffic().reads.bytes == 128_B);
  CHECK(rig.cache.stats().crossings == 3);
}

TEST_CASE("cache: with a hash, lines a power of two apart do not share one set") {
  const auto hits_of_second_pass = [](bool hash) {
    TagArray tags({.line = 64_B, .ways = 8, .hash = hash}, 32_KiB);
    int hits = 0;
    for (std::uint64_t i = 0; i < 128; ++i) {
      const std::uint64_t line = i % 64 * 64;
      const TagArray::Plan plan = tags.plan(tags.access(line, {tags.start_of(line), 64_B}, false));
      hits += plan.hit ? 1 : 0;
      tags.apply(plan);
    }
    return hits;
  };
  // 64 lines go into one set of eight ways, or into 64 sets.
  CHECK(hits_of_second_pass(false) == 0);
  CHECK(hits_of_second_pass(true) == 64);
}

TEST_CASE("cache: it agrees with a naive cache on random traces under random delays") {
  std::deque<CacheRig> rigs;
  std::vector<NaiveCache> references;
  for (std::uint64_t seed = 0; seed < 96; ++seed) {
    Random random(seed);
    const CacheParams params{
        .line = 16_B * (1U << random.below(3)),
        .ways = std::array{1U, 2U, 3U, 8U, 48U}[random.below(5)],
        .replacement = seed % 2 == 0 ? Replacement::lru : Replacement::fifo,
        .write_policy = seed / 2 % 2 == 0 ? WritePolicy::write_back : WritePolicy::write_through,
        .write_allocate = seed / 4 % 2 == 0};
    // Hits overtake blocked requests, so scarce registers keep the order only one at a time.
    const bool is_scarce = seed / 8 % 2 == 0;
    CacheParams limited = params;
    limited.miss_registers = 1 + random.below(3);
    limited.write_buffers = 1 + random.below(3);
    CacheRig& rig =
        is_scarce ? rigs.emplace_back(limited, 1, seed) : rigs.emplace_back(params, 64, seed);
    NaiveCache& naive = references.emplace_back(NaiveCache{params, params.sets(3_KiB)});
    for (int i = 0; i < 600; ++i) {
      const std::uint64_t address = random.below(8192);
      const Bytes length{1 + random.below(200)};
      const bool is_write = random.below(3) == 0;
      is_write ? rig.first.write(address, length) : rig.first.read(address, length);
      naive.access(is_write, address, length.count());
    }
  }
  for (std::size_t i = 0; i < rigs.size(); ++i) {
    CAPTURE(i);
    rigs[i].wiring.run();
    const CacheStats stats = rigs[i].cache.stats();
    const NaiveCache& naive = references[i];
    CHECK(stats.reads.misses + stats.writes.misses == naive.misses);
    CHECK(stats.reads.total() + stats.writes.total() == naive.hits + naive.misses);
    CHECK(stats.write_backs == naive.write_backs);
    CHECK(stats.dirty_lines == naive.dirty.size());
    const Traffic& memory = rigs[i].memory.traffic();
    CHECK(memory.reads.bytes == naive.params.line * naive.fills);
    CHECK(memory.writes.bytes ==
          naive.params.line * naive.write_backs + Bytes{naive.bytes_through});
  }
}

TEST_CASE("cache: one without room for a set is refused") {
  CHECK_THROWS_AS(TagArray({}, 1_KiB), ParameterError);
  CHECK_THROWS_AS(TagArray({}, 0_B), ParameterError);
}

TEST_CASE("cache: tags that are rolled back act as if nothing had happened") {
  const Replacement replacement =
      GENERATE(Replacement::lru, Replacement::fifo, Replacement::random);
  TagArray tags({.line = 64_B,
                 .ways = 4,
                 .replacement = replacement,
                 .sectors = 4,
                 .hash = true,
                 .partitions = 2},
                1_KiB);
  Random random(1);
  const auto draw = [&random](const TagArray& array) {
    const AddressRange bytes{Address{random.below(40) * 1024 + random.below(4) * 16}, 16_B};
    const bool is_write = random.below(3) == 0;
    return LineVisit(array, array.access(array.line_of(bytes.begin), bytes, is_write),
                     random.below(2));
  };
  TagArray untouched = tags;
  for (int step = 0; step < 500; ++step) {
    tags.checkpoint();
    for (std::uint64_t left = random.below(30); left > 0; --left) draw(tags).apply(tags);
    tags.roll_back();
    const Random before = random;
    const LineVisit visit = draw(tags);
    random = before;
    const LineVisit expected = draw(untouched);
    REQUIRE(visit.answer.place == expected.answer.place);
    REQUIRE(visit.answer.evicts == expected.answer.evicts);
    REQUIRE(visit.answer.fetches == expected.answer.fetches);
    REQUIRE(tags.dirty_lines() == untouched.dirty_lines());
    visit.apply(tags);
    expected.apply(untouched);
  }
}

TEST_CASE("cache: random replacement evicts every way alike") {
  TagArray tags({.line = 64_B, .ways = 4, .replacement = Replacement::random}, 256_B);
  std::array<double, 4> evictions{};
  std::size_t repeats = 0;
  std::size_t last = 0;
  for (std::uint64_t line = 0; line < 4 + 8000; ++line) {
    const TagArray::Plan plan = tags.plan(tags.access(line, {tags.start_of(line), 64_B}, false));
    REQUIRE(plan.evicts.has_value() == (line >= 4));
    if (plan.evicts) ++evictions.at(*plan.place);
    if (std::exchange(last, *plan.place) == *plan.place) ++repeats;
    tags.apply(plan);
  }
  // Four standard deviations. LRU and FIFO would never take the newest line.
  for (const double count : evictions) CHECK(count == Approx(2000).margin(155));
  CHECK(static_cast<double>(repeats) == Approx(2000).margin(155));
}

}  // namespace
}  // namespace millrace::test
