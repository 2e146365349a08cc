#include "models/core/core.hpp"

#include "models/core/vector_model.hpp"
#include "tests/support/fixed_memory.hpp"
#include "tests/support/testing.hpp"
#include "tests/support/wiring.hpp"

namespace millrace::test {
namespace {

constexpr Address l1_base{1ULL << 40U};

// L1 moves 64 B a cycle. Two engines of one lane, and a memory of 20 ns outside.
CoreParams small_core(Delay l1_latency = 2_cycles) {
  auto engine = std::make_shared<VectorModel>();
  engine->lanes = 1;
  return {.queue = 3,
          .l1 = {.size = 1_MiB, .banks = 4, .bank_width = 16_B, .latency = l1_latency},
          .dma = {.packet = 1_KiB, .startup = 0_cycles, .width = 1_KiB},
          .engines = {{"first", engine}, {"second", engine}}};
}

struct CoreRig {
  explicit CoreRig(const CoreParams& params = small_core())
      : core(fresh_name(), params, l1_base, false, wiring.binder()) {
    wiring.join(core.dma().socket(Side::fabric, false), outside.socket(0));
    wiring.join(core.dma().socket(Side::fabric, true), outside.socket(1));
    wiring.join(core.accesses().socket(Side::fabric, false), outside.socket(2));
    wiring.join(core.accesses().socket(Side::fabric, true), outside.socket(3));
  }
  void compute(std::size_t engine, std::uint64_t cycles, Bytes read, Bytes written) {
    core.submit(engine,
                VectorWork{{{find_vector_function("relu"), cycles}}, DataType::i8, read, written},
                note_end());
  }
  void load(Bytes length) { core.submit({{Address{}, l1_base, length}}, note_end()); }
  Completion note_end() {
    return [this](Time) { ends.push_back(now()); };
  }
  TimeSplit split() const { return core.engine(0).activity().split_at(ends.back()); }

  Wiring wiring;
  Core core;
  FixedMemory outside{fresh_name(), 20_ns, 4};
  std::vector<Time> ends;
};

TEST_CASE("core: an engine that L1 keeps up with takes its cycles and never stalls") {
  CoreRig rig;
  rig.compute(0, 4096, 32_KiB, 32_KiB);
  rig.compute(0, 1000, 64_B, 64_B);
  rig.wiring.run();

  CHECK(rig.ends == std::vector{4096_ns, 5096_ns});
  CHECK(rig.split().busy == 5096_ns);
  CHECK(rig.split().stalled == 0_ns);
  CHECK(rig.core.l1().traffic().bytes() == 64_KiB + 128_B);
}

TEST_CASE("core: an engine that L1 cannot keep up with stalls for the difference") {
  CoreRig rig;
  rig.compute(0, 256, 32_KiB, 32_KiB);
  rig.wiring.run();

  // 64 KiB are 1,024 cycles of the banks, and the last access adds the latency.
  CHECK(rig.ends.at(0) == 1024_ns + 2_ns);
  CHECK(rig.split().busy == 256_ns);
  CHECK(rig.split().stalled == 770_ns);
}

TEST_CASE("core: engines and the DMA run side by side") {
  CoreRig rig;
  rig.compute(0, 5000, 64_B, 64_B);
  rig.compute(1, 3000, 64_B, 64_B);
  rig.load(1_KiB);
  CHECK_FALSE(rig.core.has_room());
  rig.wiring.run();

  // The load: memory, data path, 16 cycles of the banks, latency.
  CHECK(rig.ends == std::vector{20_ns + 1_ns + 16_ns + 2_ns, 3000_ns, 5000_ns});
  CHECK(rig.core.has_room());
}

TEST_CASE("core: the DMA and an engine contend for the banks") {
  CoreRig alone(small_core(0_cycles));
  CoreRig shared(small_core(0_cycles));
  alone.compute(0, 1024, 64_KiB, 0_B);
  shared.compute(0, 1024, 64_KiB, 0_B);
  shared.load(32_KiB);
  alone.wiring.run();
  shared.wiring.run();

  // The engine alone fills the banks, so the 512 cycles of the load come on top.
  CHECK(alone.ends.back() == 1024_ns);
  CHECK(shared.ends.back() >= 1536_ns);
  CHECK(shared.ends.back() <= 1536_ns + 32_ns);
  CHECK(shared.split().stalled == shared.ends.back() - 1024_ns);
}

}  // namespace
}  // namespace millrace::test
