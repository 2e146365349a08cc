#include <algorithm>

#include "tests/sim/support/lab.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

std::string copy_of(const std::string& shape, const std::string& from, const std::string& to) {
  return trace(tensor("a", shape, from) + tensor("b", shape, to),
               R"({"op": "copy", "from": "a", "to": "b"})");
}

double dram_share(const Result& result) {
  const MemoryResult& dram = memory(result, "dram");
  return gb_per_s(dram.data_path_bytes, result.time) / dram.peak_gb_s;
}

TEST_CASE("soc: one packet from L2 to L1 takes the sum of its stages") {
  const Result result = run_one({copy_of("4096", "l2", "l1:0")});
  const Time l2 = 4_ns + 10_ns;                       // 4 words a bank, and the latency
  const Time fabric = (1_ns + 8_ns) + (8_ns + 8_ns);  // the request; 8 beats of data
  const Time data_path = 8_ns;
  const Time l1 = 4_ns + 2_ns;
  CHECK(result.time == 100_ns + fabric + l2 + data_path + l1);
  CHECK(memory(result, "l2").traffic.reads.max == l2);
  CHECK(memory(result, "l1").traffic.writes.max == l1);
  CHECK(requester(result, "core0.dma").traffic.reads.max == fabric + l2);
}

TEST_CASE("soc: a large copy from DRAM nears the pin rate and a random gather is far slower") {
  const std::string gather =
      trace(tensor("table", "1000000, 64", "dram") + tensor("rows", "8192, 64", "l2") +
                tensor("ids", "8192", "dram", "i32", R"("values": {"uniform": true, "seed": 1})"),
            R"({"op": "gather", "table": "table", "indices": "ids", "to": "rows"})");
  const std::vector<Result> results = run_all({{copy_of("8388608", "dram", "l2")}, {gather}});
  CHECK(dram_share(results[0]) >= 0.85);
  CHECK(dram_share(results[1]) < 0.2);
  CHECK(memory(results[1], "dram").traffic.reads.bytes == (64_B + 4_B) * 8192);
}

TEST_CASE("soc: an upload runs at the rate of the link") {
  const std::string tensors = tensor("up", "4194304", "host") + tensor("a", "4194304", "dram");
  const Result result = run_one({trace(tensors, R"({"op": "copy", "from": "up", "to": "a"})")});
  // pcie-bench's model gives 26.37 GB/s for this link.
  CHECK(gb_per_s(4_MiB, result.time) == Approx(26.37).epsilon(0.01));
  CHECK(memory(result, "host").traffic.reads.bytes == 4_MiB);
}

TEST_CASE("soc: eight cores that stream from one L2 bank end together") {
  std::string tensors = tensor("shared", "262144", "l2");
  for (int core = 0; core < 8; ++core) {
    tensors += tensor("own" + std::to_string(core), "262144", "l1:" + std::to_string(core));
  }
  const Result result =
      run_one({trace(tensors, R"({"op": "repeat", "count": 8, "index": "i", "ops": [
                                      {"op": "copy", "from": "shared", "to": "own$i"}]})"),
               {"cores.count=8", "l2.banks=1"}});
  // 2 MiB at 64 B a cycle.
  CHECK(to_ns(result.time) == Approx(32768).epsilon(0.01));
  CHECK(to_ns(std::ranges::min(result.ops, {}, &OperationResult::end).end) >
        0.95 * to_ns(result.time));
}

TEST_CASE("soc: a tile in L1 takes the cycles of its engine") {
  const Result result =
      run_one({trace(tensor("a", "500, 256", "l1:1") + tensor("b", "256, 128", "l1:1") +
                         tensor("y", "500, 128", "l1:1"),
                     R"({"op": "matmul", "a": "a", "b": "b", "to": "y", "then": "relu"})")});
  const Cycles matrix{2 * 500 + 2 * 128 + 128 - 2};
  const Cycles vector{500 * 128 / 64};
  CHECK(result.cycles == matrix + vector);
  CHECK(result.ops.at(0).compute_cycles == matrix + vector);
  CHECK(result.macs == 500UL * 256 * 128);
  CHECK(requester(result, "core1.matrix").time.stalled == 0_ns);
}

TEST_CASE("soc: a second set of buffers hides loads and stores behind computation") {
  const std::string relu =
      trace(tensor("x", "1048576", "l2"), R"({"op": "relu", "inputs": "x", "to": "x", "core": 0})");
  const std::vector<Result> results =
      run_all({{relu, {"cores.l1.size=128KiB"}},
               {relu, {"cores.l1.size=128KiB", "compile.buffers=1"}},
               {relu, {"cores.l1.size=128KiB", "cores.queue=1"}}});
  constexpr double computing_ns = 1048576.0 / 64;
  constexpr double moving_ns = 2 * 1048576.0 / 512;
  CHECK(to_ns(results[0].time) >= computing_ns);
  CHECK(to_ns(results[0].time) < computing_ns + moving_ns / 4);
  CHECK(to_ns(results[1].time) > computing_ns + moving_ns);
  CHECK(to_ns(results[2].time) > computing_ns + moving_ns);
}

TEST_CASE("soc: a product takes at least its compute and bandwidth bounds") {
  const Result result =
      run_one({trace(tensor("a", "12544, 27", "dram") + tensor("b", "27, 32", "dram") +
                         tensor("y", "12544, 32", "dram"),
                     R"({"op": "matmul", "a": "a", "b": "b", "to": "y"})")});
  CHECK(to_ns(result.time) >= 12544.0 / 4);
  CHECK(to_ns(result.time) >= 12544.0 * (27 + 32) / 256);
  CHECK(memory(result, "dram").traffic.writes.bytes == 32_B * 12544);
}

TEST_CASE("soc: ResNet-50 slows down when channels or L1 or cores are taken away") {
  const std::vector<Result> results = run_all({{"resnet50"},
                                               {"resnet50", {"dram.channels=2"}},
                                               {"resnet50", {"cores.l1.size=256KiB"}},
                                               {"resnet50", {"cores.count=2"}}});
  CHECK(results[0].macs == 4'089'184'256);
  CHECK(memory(results[0], "host").traffic.reads.bytes == 3_B * 224 * 224);
  // Every weight is read: 25.5 million.
  CHECK(memory(results[0], "dram").traffic.reads.bytes.real() > 25.5e6);
  for (std::size_t i = 1; i < results.size(); ++i)
    CHECK(to_ns(results[i].time) > 1.1 * to_ns(results[0].time));
}

TEST_CASE("soc: a weak core does not slow the strong ones") {
  const std::string product =
      trace(tensor("a", "1024, 1024", "dram") + tensor("y", "1024, 1024", "dram"),
            R"({"op": "matmul", "a": "a", "b": "a", "to": "y"})");
  const std::vector<Result> results =
      run_all({{product, {"cores.count=3"}},
               {product, {"cores.overrides.3.l1.size=32KiB"}},
               {product, {R"(cores.overrides.0.engines.matrix={"rows": 8, "columns": 8})"}}});
  for (const std::size_t unlike : {1, 2})
    CHECK(to_ns(results[unlike].time) < 1.05 * to_ns(results[0].time));
}

TEST_CASE("soc: tensor loads slow down as their runs get shorter") {
  const Result result = run_one({.workload = "tensor-loads", .params = {"tiles=2"}});
  const auto took = [&](const char* name) { return op(result, name).end - op(result, name).start; };
  CHECK(took("strided") > took("contiguous") * 2);
  CHECK(took("transposed") > took("strided") * 10);
  CHECK(op(result, "transposed").bytes == op(result, "contiguous").bytes);
}

}  // namespace
}  // namespace millrace::test
