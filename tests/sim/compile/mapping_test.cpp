#include <fmt/format.h>

#include <fstream>
#include <set>
#include <sstream>

#include "sim/runtime/commands/dma_command.hpp"
#include "tests/sim/compile/compiled.hpp"
#include "tests/sim/support/scratch.hpp"
#include "tests/support/places.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

using Catch::Contains;

std::string product(int m, int k, int n, const std::string& more = "") {
  return trace(
      tensor("a", fmt::format("{}, {}", m, k), "dram") +
          tensor("b", fmt::format("{}, {}", k, n), "dram") +
          tensor("y", fmt::format("{}, {}", m, n), "dram"),
      R"({"op": "matmul", "name": "layer.0.fc", "a": "a", "b": "b", "to": "y")" + more + "}");
}

std::vector<Task> tiles_of(const Compiled& compiled) {
  std::vector<Task> tiles;
  std::ranges::copy_if(compiled.tasks, std::back_inserter(tiles), [](const Task& task) {
    return task.role == Task::Role::part && task.action.is_compute() && !task.action.is_vector();
  });
  return tiles;
}

std::uint64_t cycles_of(const Compiled& compiled) {
  Cycles sum;
  for (const Task& tile : tiles_of(compiled)) {
    sum += compiled.config.cores[tile.unit.index]
               .engines[tile.unit.engine]
               .model->cost(tile.work())
               .cycles;
  }
  return sum.count();
}

std::size_t cores_of(const Compiled& compiled) {
  std::set<std::size_t> cores;
  for (const Task& tile : tiles_of(compiled)) cores.insert(tile.unit.index);
  return cores.size();
}

TEST_CASE("mapping: without overlap_folds the tiles add up to SCALE-Sim's cycles") {
  std::ifstream file(source_path("tests/validation/scalesim_cycles.txt"));
  int rows = 0;
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with('#')) continue;
    std::istringstream fields(line);
    std::string layer;
    fields >> layer;
    const std::string header = layer.starts_with("gemm")
                                   ? "Layer,M,N,K"
                                   : "Layer name,IFMAP Height,IFMAP Width,Filter Height,Filter "
                                     "Width,Channels,Num Filter,Strides";
    const std::string table = write_scratch("layer.csv", fmt::format("{}\n{}\n", header, layer));
    for (const auto& [height, width] : {std::pair(16, 16), {8, 32}}) {
      for (const std::string_view dataflow : {"os", "ws", "is"}) {
        std::uint64_t expected = 0;
        fields >> expected;
        INFO(layer << ' ' << dataflow << ' ' << height);
        const std::string matrix = fmt::format(
            R"(cores.engines.matrix={{"rows": {}, "columns": {}, "dataflow": "{}", "overlap_folds": false}})",
            height, width, dataflow);
        CHECK(cycles_of(Compiled({table, {matrix}})) == expected);
        ++rows;
      }
    }
  }
  CHECK(rows == 240);
}

TEST_CASE("mapping: a large product keeps the arrays busy") {
  const Result result = run_one({product(4096, 4096, 4096)});
  CHECK(static_cast<double>(result.macs) / (4 * 128 * 128 * result.cycles.real()) >= 0.85);
}

TEST_CASE("mapping: a decode step reads each weight once, nearly as fast as a plain stream") {
  const std::string model = scratch_json(
      R"({"model_type": "llama", "hidden_size": 2048, "intermediate_size": 4096, "num_hidden_layers": 2,
    "num_attention_heads": 32, "num_key_value_heads": 8, "vocab_size": 4096})");
  // Each layer has Q and O, K and V of a quarter of that, and three matrices in its MLP.
  const double weights = 2 * (2.5 * 2048 * 2048 + 3.0 * 2048 * 4096) + 4096.0 * 2048;
  const std::vector<Result> results =
      run_all({{model, {}, {"phase=decode", "context=256", "dtype=i8"}},
               {trace(tensor("x", "8388608", "dram") + tensor("y", "8388608", "l2"),
                      R"({"op": "copy", "from": "x", "to": "y"})")}});
  const auto read = [&](std::size_t i) { return memory(results[i], "dram").traffic.reads.bytes; };
  CHECK(read(0).real() == Approx(weights).epsilon(0.05));
  CHECK(gb_per_s(read(0), results[0].time) >= 0.85 * gb_per_s(read(1), results[1].time));
}

TEST_CASE("mapping: staging is left out where L2 is small or its DMA engines are slow") {
  const std::string layer =
      trace(tensor("a", "512, 1024", "dram") +
                tensor("b", "1024, 512", "dram", "i8", R"("role": "weights")") +
                tensor("y", "512, 512", "dram"),
            R"({"op": "matmul", "a": "a", "b": "b", "to": "y"})");
  const std::vector<Result> results = run_all({{layer, {"compile.staging=off"}},
                                               {layer, {"l2.size=32KiB"}},
                                               {layer, {"dma.system.width=8B"}}});
  for (const std::size_t i : {1, 2}) CHECK(to_ns(results[i].time) < 1.1 * to_ns(results[0].time));
}

TEST_CASE(
    "mapping: a panel of one operand stays in most of L2, and temporaries leave it the room") {
  const auto matrix = [](const char* name, const char* shape, const std::string& role) {
    return tensor(name, shape, "auto", "i8", R"("role": ")" + role + '"');
  };
  const std::string layer = trace(
      matrix("x", "1536, 256", "state") + matrix("skip", "1536, 256", "temporary") +
          matrix("a", "384, 4096", "state") + matrix("w", "1024, 4096", "weights") +
          matrix("y", "384, 1024", "state"),
      R"({"op": "relu", "inputs": "x", "to": "skip"}, {"op": "matmul", "a": "a", "b": "w", "transpose_b": true, "to": "y"},
         {"op": "add", "inputs": ["skip", "skip"], "to": "x"})");
  const Compiled compiled({layer,
                           {"l2.size=1MiB", "dram.channels=1", "compile.staging=on",
                            "compile.tile.m=32", "compile.tile.n=16"}});
  Bytes staged;
  for (const Task& task : compiled.tasks) {
    if (task.unit.kind == Unit::Kind::system_dma) staged += task.action.moved_bytes();
    if (task.role == Task::Role::open && task.action.output.tensor().name == "skip")
      CHECK(task.action.output.memory() == compiled.memories.dram());
  }
  // Half of `a` takes 768 KiB, beside two columns of tiles of 64 KiB. So `w` passes twice.
  CHECK(staged == 1536_KiB + 4_MiB * 2);
}

TEST_CASE("mapping: sums that wait in the accumulator cost no further fill and drain") {
  const auto cycles = [](const std::string& keeps) {
    return cycles_of(Compiled(
        {product(256, 1024, 128),
         {R"(compile.tile={"m": 256, "n": 128, "k": 256})", "compile.keep_sums=" + keeps}}));
  };
  CHECK(cycles("true") == 8 * 256 + 382);
  CHECK(cycles("false") == 4UL * (2 * 256 + 382));
}

TEST_CASE("mapping: a deep product with few outputs is split along its reduction") {
  const Compiled compiled({product(64, 65536, 64)});
  CHECK(cores_of(compiled) > 1);
  for (const Task& tile : tiles_of(compiled)) CHECK(tile.action.output.shape() == Shape{64, 64});
  CHECK(cores_of(Compiled({product(1, 65536, 1), {"compile.split_k=1"}})) == 1);
}

TEST_CASE("mapping: groups of a depthwise convolution share a fold") {
  const std::string layer =
      trace(tensor("x", "1, 16, 16, 28", "l1:0") + tensor("w", "28, 3, 3, 1", "l1:0") +
                tensor("y", "1, 16, 16, 28", "l1:0"),
            R"({"op": "conv", "input": "x", "weights": "w", "to": "y", "groups": 28, "pad": 1})");
  // Fourteen kernels of nine taps fit 128 rows.
  CHECK(cycles_of(Compiled({layer})) == 2 * 256 + 382);
  CHECK(cycles_of(Compiled({layer, {"cores.engines.matrix.pack_groups=false"}})) == 28 * 256 + 382);

  // 7168 outputs on 64 lanes, nine taps each, two a cycle.
  const std::string rate = "cores.engines.vector.mac_rate=2";
  CHECK(cycles_of(Compiled({layer, {rate}})) == 2 * 256 + 382);
  for (const std::string rule :
       {R"(cores.engines.matrix.accepts.ops=["conv", "matmul"])",
        "cores.engines.matrix.accepts.kernels=1x1", "compile.engines=vector"}) {
    CHECK(cycles_of(Compiled({layer, {rate, rule}})) == 7168 / 64 * 9 / 2);
  }
  CHECK_THROWS_WITH(Compiled({layer, {"cores.engines.matrix.accepts.ops=conv"}}),
                    Contains("accepts this depthwise_conv"));
  CHECK_THROWS_WITH(load_config("generic", {"cores.engines.matrix.accepts.ops=depthwise"}),
                    Contains("unknown operation"));
}

TEST_CASE(
    "mapping: choices come from the config, then the operation, then its entry in the config") {
  const auto rows = [](const std::string& own, std::vector<std::string> settings) {
    settings.emplace_back("compile.tile.m=40");
    return tiles_of(Compiled({product(256, 256, 256, own), settings}))
        .at(0)
        .action.output.shape()[0];
  };
  const std::string own = R"(, "compile": {"tile": {"m": 24}})";
  CHECK(rows("", {}) == 40);
  CHECK(rows(own, {}) == 24);
  CHECK(rows(own, {"compile.ops.layer.0.fc.tile.m=56"}) == 56);
  CHECK(rows(own, {R"(compile.ops={"layer.*": {"tile": {"m": 72}}})"}) == 72);
  CHECK(cores_of(Compiled({product(1024, 256, 1024), {"compile.cores=3"}})) == 3);
  CHECK_THROWS_WITH(rows("", {"compile.ops.layer.0.fx.buffers=1"}),
                    Contains("did you mean 'layer.0.fc'?"));
  CHECK_THROWS_WITH(rows(R"(, "compile": {"bufers": 1})", {}), Contains("did you mean 'buffers'?"));
  CHECK_THROWS_WITH(
      Compiled({product(2048, 2048, 2048), {R"(compile.tile={"m": 2048, "k": 2048})"}}),
      Contains("with the sizes of compile.tile"));
}

TEST_CASE("mapping: an entry of the config finds an operation by its part_of too") {
  const Compiled compiled(
      {product(256, 256, 256, R"(, "part_of": "block")"), {"compile.ops.block.tile.m=56"}});
  CHECK(tiles_of(compiled).at(0).action.output.shape()[0] == 56);
}

}  // namespace
}  // namespace millrace::test
