#include <fmt/core.h>

#include "tests/sim/compile/compiled.hpp"
#include "tests/sim/support/lab.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

const std::vector<std::string> multicasting{"fabric.multicast=true", "cores.count=4"};

// The block `from`, and a buffer in each of four L1s, each at another address.
std::string with_buffers(const std::string& ops, const std::string& from = "l2",
                         const std::string& shape = "4096") {
  std::string tensors = tensor("from", shape, from) + tensor("shared", shape, "l2");
  for (int core = 0; core < 4; ++core) {
    tensors += tensor(fmt::format("b{}", core), shape, fmt::format("l1:{}", core), "i8",
                      fmt::format(R"("address": {})", 8192 * core));
  }
  return trace(tensors, ops);
}

constexpr const char* to_all = R"({"op": "copy", "from": "from", "to": ["b0", "b1", "b2", "b3"]})";

TEST_CASE("multicast: one read reaches every L1 in the time of one crossing") {
  const Result result = run_one({with_buffers(to_all), multicasting});
  const Time l2 = 4_ns + 10_ns;                         // 4 words a bank, and the latency
  const Time crossing = (1_ns + 8_ns) + (8_ns + 8_ns);  // one way without data, one with 8 beats
  const Time data_path = 8_ns;
  const Time l1 = 4_ns + 2_ns;
  CHECK(result.time == 100_ns + crossing + l2 + data_path + crossing + l1);
  CHECK(memory(result, "l2").traffic.reads.bytes == 4_KiB);
  CHECK(memory(result, "l1").traffic.writes.bytes == 16_KiB);
  CHECK(requester(result, "core0.dma").traffic.writes.bytes == 4_KiB);
  CHECK(requester(result, "core0.dma").multicast_bytes() == 12_KiB);
}

TEST_CASE("multicast: later operations wait for each destination, and the bytes are right") {
  // Multicasts cross each other, and read and overwrite each other's destinations.
  const std::string ops = R"(
      {"op": "copy", "name": "first", "from": "from", "to": ["b0", "b1", "b2", "b3"]},
      {"op": "copy", "name": "reader", "from": "b3[0:32]", "to": ["b1[32:]", "shared[0:32]"]},
      {"op": "copy", "from": "b0[0:32]", "to": ["b2[32:]", "b1[0:32]", "b0[32:]"]},
      {"op": "copy", "from": "from", "permute": [1, 0], "to": ["b3", "shared"], "via": "system0"})";
  std::vector<Experiment> experiments;
  for (const std::string arbitration : {"round_robin", "interleaved", "priority"}) {
    Experiment& experiment =
        experiments.emplace_back(Experiment{.workload = with_buffers(ops, "dram", "64, 64"),
                                            .settings = multicasting,
                                            .verify = true,
                                            .jitter_seed = experiments.size()});
    experiment.settings.insert(experiment.settings.end(),
                               {"dma.packet=256B", "fabric.queue=1", "fabric.width=32B",
                                "fabric.arbitration=" + arbitration});
  }
  for (const Result& result : run_all(experiments)) {
    CHECK(op(result, "reader").start >= op(result, "first").end);
    CHECK(result.verified == 4_KiB * 4 + 2_KiB * 2 + 2_KiB * 3 + 4_KiB * 2);
  }
}

TEST_CASE("multicast: a group is ordered by each view that its begin writes") {
  const Result result = run_one({with_buffers(R"(
      {"op": "begin", "name": "group", "writes": ["from", "shared"]},
      {"op": "pause", "time": "5 us"}, {"op": "end"},
      {"op": "copy", "name": "reader", "from": "shared", "to": "b0"})"),
                                 multicasting});
  CHECK(op(result, "reader").start == 5_us);
}

TEST_CASE("multicast: rounds that are left out count every copy") {
  constexpr std::uint64_t rounds = 6000;
  const std::string ops = R"({"op": "repeat", "count": 6000, "index": "i", "ops": [
      {"op": "pause", "name": "tick$i", "time": "10 us", "stream": 1},
      {"op": "copy", "after": "tick$i", "from": "from", "to": ["b0", "b1", "b2", "b3"]}]})";
  const Result result = run_one({with_buffers(ops, "dram", "65536"), multicasting});
  CHECK(result.detailed_share() < 0.5);
  CHECK(memory(result, "dram").traffic.reads.bytes == 64_KiB * rounds);
  CHECK(memory(result, "l1").traffic.writes.bytes == 256_KiB * rounds);
}

TEST_CASE("multicast: what the machine cannot do is refused") {
  const auto refusal = [](const std::string& fields, const std::vector<std::string>& settings) {
    try {
      const Compiled compiled(
          {with_buffers(R"({"op": "copy", )" + fields + "}", "host"), settings});
    } catch (const std::exception& error) {
      return std::string(error.what());
    }
    return std::string();
  };
  CHECK_THAT(refusal(R"("from": "shared", "to": ["b0", "b1"])", {"cores.count=4"}),
             Catch::Contains("set fabric.multicast"));
  for (const auto& [fields, message] : std::vector<std::pair<std::string, std::string>>{
           {R"("from": "shared", "to": [])", "a list of at least one"},
           {R"("from": "shared", "to": ["b0", "b1[0:8]"])", "expected the shape [4096]"},
           {R"("from": "shared[0:8]", "to": ["b0[0:8]", "b1[0:16:2]"])", "type or strides"},
           {R"("from": "shared[0:8]", "to": ["b0[0:8]", "b0[4:12]"])", "overlap"},
           {R"("from": "b1", "to": ["b0", "b1"])", "over its own input"},
           {R"("from": "shared", "to": ["b0", "from"])", "to the host's memory"},
           {R"("from": "from", "to": ["shared", "b0"])", "host.reaches"},
           {R"("from": "b0", "to": ["b1", "b2"], "core": 3)", "core3.dma cannot read l1:0"},
           {R"("from": "b0", "to": ["b1", "b2"], "via": "core:0")", "own loads and stores"},
           {R"("from": "b0", "to": "b1")", "cores.reaches_other_l1"}}) {
    CHECK_THAT(refusal(fields, multicasting), Catch::Contains(message));
  }
}

}  // namespace
}  // namespace millrace::test
