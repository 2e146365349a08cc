// A cache in front of a memory that others read and write too.

#include "models/cache/cache.hpp"
#include "models/kit/base/random.hpp"
#include "tests/models/kit/foreign_platform.hpp"
#include "tests/support/fixed_memory.hpp"

namespace millrace::test::foreign {
namespace {

// The cache has four lines of 64 B, so addresses 256 B apart evict each other.
struct SharedMemory {
  explicit SharedMemory(WritePolicy policy = WritePolicy::write_back)
      : cache(fresh_name(), {.line = 64_B, .ways = 1, .write_policy = policy}, {256_B, 1_MiB},
              banks, 1) {
    processor.socket.bind(cache.socket(0));
    idle.socket.bind(cache.socket(1));
    for (const bool writes : {false, true})
      cache.memory_socket(0, writes).bind(memory.socket(writes ? 1 : 0));
    other.socket.bind(memory.socket(2));
  }
  Data read(std::uint64_t address, std::size_t length) {
    Access access(reading, address, Data(length));
    processor.call(access);
    return access.data;
  }
  static void write(Processor& by, std::uint64_t address, const Data& data) {
    Access access(writing, address, data);
    by.call(access);
  }

  Processor processor{fresh_name()}, idle{fresh_name()}, other{fresh_name()};
  Sram banks{fresh_name(), {.size = 4_KiB}, 0};
  Cache cache;
  FixedMemory memory{fresh_name(), 100_ns, 3};
};

TEST_CASE("cache: it reads the memory's bytes, and its write-backs bring the new ones there") {
  SharedMemory rig;
  run_threads({[&] {
    SharedMemory::write(rig.other, 0, counting(6));
    CHECK(rig.read(0, 6) == counting(6));
    SharedMemory::write(rig.processor, 2, {9, 9});
    CHECK(rig.read(0, 6) == Data{1, 2, 9, 9, 5, 6});
    CHECK(rig.other.peek(0, 6) == counting(6));

    rig.read(256, 1);
    sc_core::wait(1, sc_core::SC_US);
    CHECK(rig.other.peek(0, 6) == Data{1, 2, 9, 9, 5, 6});
    SharedMemory::write(rig.other, 0, {8});
    CHECK(rig.read(0, 3) == Data{8, 2, 9});

    Access poke(writing, 1000, counting(100));
    CHECK(rig.processor.socket->transport_dbg(poke) == 100);
    CHECK(rig.other.peek(1000, 100) == counting(100));
  }});
}

TEST_CASE("cache: random accesses read what an array would hold, and leave that in the memory") {
  SharedMemory back;
  SharedMemory through(WritePolicy::write_through);
  const auto exercise = [](SharedMemory& rig) {
    Random random(1);
    Data expected = rig.other.peek(0, 1024);
    for (int step = 0; step < 300; ++step) {
      const std::size_t length = 1 + random.below(150);
      const std::size_t address = random.below(expected.size() - length);
      const std::span part(&expected[address], length);
      if (random.below(2) == 0) {
        REQUIRE(std::ranges::equal(rig.read(address, length), part));
        continue;
      }
      std::ranges::fill(part, step);
      SharedMemory::write(rig.processor, address, Data(part.begin(), part.end()));
    }
    rig.read(4096, 256);
    sc_core::wait(1, sc_core::SC_US);
    CHECK(rig.other.peek(0, 1024) == expected);
  };
  run_threads({[&] { exercise(back); }, [&] { exercise(through); }});
}

}  // namespace
}  // namespace millrace::test::foreign
