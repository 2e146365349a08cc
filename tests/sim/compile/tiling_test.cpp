#include <algorithm>
#include <numeric>
#include <set>

#include "sim/runtime/commands/dma_command.hpp"
#include "tests/sim/compile/compiled.hpp"
#include "tests/sim/support/random_traces.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

using Catch::Contains;

std::vector<std::uint64_t> macs_by_core(const Compiled& compiled) {
  std::vector<std::uint64_t> macs(compiled.config.cores.size());
  for (const Task& task : compiled.tasks) {
    if (task.role == Task::Role::part && task.action.is_compute())
      macs[task.unit.index] += macs_of(task.work());
  }
  return macs;
}

std::uint64_t macs_in(const Compiled& compiled) {
  const std::vector<std::uint64_t> macs = macs_by_core(compiled);
  return std::accumulate(macs.begin(), macs.end(), std::uint64_t{});
}

std::string square_product(const std::string& side, const std::string& in = "dram",
                           const std::string& more = "") {
  const std::string shape = side + ", " + side;
  return trace(tensor("a", shape, in) + tensor("b", shape, in) + tensor("y", shape, in),
               R"({"op": "matmul", "a": "a", "b": "b", "to": "y")" + more + "}");
}

void check_in_own_l1(const Compiled& compiled, const Task& task) {
  const AddressRange l1 = compiled.memories[compiled.memories.l1_of(task.unit.index)].range();
  CHECK(l1.contains(task.action.output.span()));
  task.action.for_each_read([&](const View& view) { CHECK(l1.contains(view.span())); });
  CHECK_NOTHROW(check_overlap({task.action}));
}

TEST_CASE("tiling: tiles fit L1 and do all the work and store each output once") {
  Random random(1);
  for (int round = 0; round < 300; ++round) {
    const RandomCompute op(random);
    const Compiled compiled(
        {trace(op.tensors, op.op),
         {"cores.l1.size=" + std::to_string(4U << random.below(5)) + "KiB",
          "cores.count=" + std::to_string(1 + random.below(5)),
          "compile.buffers=" + std::to_string(1 + random.below(3)), "dma.startup=0"}});
    INFO(op.tensors << op.op);
    std::vector<int> stores(compiled.tasks.at(0).action.output.elements());
    for (const Task& task : compiled.tasks) {
      if (task.role != Task::Role::part) continue;
      if (task.action.is_compute()) {
        check_in_own_l1(compiled, task);
      } else if (task.action.output.tensor().name == "y") {
        for (std::uint64_t i = 0; i < task.action.output.elements(); ++i)
          ++stores.at(task.action.output.element_at(i));
      }
    }
    CHECK(std::ranges::count(stores, 1) == std::ssize(stores));
    CHECK(macs_in(compiled) == op.macs);
  }
}

TEST_CASE("tiling: a tile of a convolution is a valid convolution with its halo and no padding") {
  const Compiled compiled(
      {trace(tensor("x", "1, 64, 64, 16", "dram") + tensor("w", "16, 3, 3, 16", "dram") +
                 tensor("y", "1, 32, 32, 16", "dram"),
             R"({"op": "conv", "input": "x", "weights": "w", "to": "y", "stride": 2, "pad": 1})"),
       {"cores.l1.size=16KiB"}});
  std::set<std::uint64_t> fetched;
  for (const Task& task : compiled.tasks) {
    CHECK_NOTHROW(check_operation({task.action}));
    const View& from = task.action.inputs[0];
    if (!task.action.is(ops::copy) || from.tensor().name != "x") continue;
    for (std::uint64_t i = 0; i < from.elements(); ++i) fetched.insert(from.element_at(i));
  }
  CHECK(compiled.tasks.size() > 20);
  CHECK(fetched.size() == 64UL * 64 * 16);
  CHECK(*fetched.rbegin() == 64UL * 64 * 16 - 1);
}

TEST_CASE("tiling: a split reduction keeps 32-bit sums") {
  const Compiled compiled({trace(tensor("a", "32, 8192", "dram") + tensor("b", "8192, 32", "dram") +
                                     tensor("y", "32, 32", "dram"),
                                 R"({"op": "matmul", "a": "a", "b": "b", "to": "y", "core": 0})"),
                           {"cores.l1.size=16KiB", "compile.keep_sums=false"}});
  std::uint64_t continued = 0;
  for (const Task& task : compiled.tasks) {
    if (!task.action.addend) continue;
    CHECK(task.action.addend->dtype() == DataType::i32);
    ++continued;
  }
  CHECK(continued > 0);
}

TEST_CASE("tiling: cores share the work by their speed and their engines") {
  const std::uint64_t all = 1024UL * 1024 * 1024;
  // Cores get equal numbers of tiles, of which those at the edges are smaller.
  CHECK(std::ranges::max(macs_by_core(Compiled({square_product("1024")}))) < all / 4 * 6 / 5);
  CHECK(macs_by_core(Compiled({square_product("1024", "dram", R"(, "core": 2)")})) ==
        std::vector<std::uint64_t>{0, 0, all, 0});

  const std::vector<std::uint64_t> unlike = macs_by_core(Compiled(
      {square_product("1024"),
       {"cores.l1.size=64KiB", "cores.engines.matrix.rows=8", "cores.engines.matrix.columns=8",
        R"(cores.overrides={"0": {"clock": "2 GHz"}, "1": {"engines": {"matrix": null}}})"}}));
  CHECK(unlike[1] == 0);
  CHECK(static_cast<double>(unlike[0]) == Approx(all / 2.0).epsilon(0.1));
  CHECK(static_cast<double>(unlike[3]) == Approx(all / 4.0).epsilon(0.1));
}

TEST_CASE("tiling: a global pool larger than L1 adds up its rows") {
  const Compiled compiled(
      {trace(tensor("x", "1, 2048, 1024, 3", "dram") + tensor("y", "1, 3", "dram"),
             R"({"op": "global_avg_pool", "inputs": "x", "to": "y"})")});
  Bytes loaded;
  for (const Task& task : compiled.tasks) {
    if (task.action.is(ops::copy) && task.action.output.is_in_l1())
      loaded += task.action.moved_bytes();
  }
  CHECK(loaded == 6_MiB);
}

TEST_CASE("tiling: an output may lie where it replaces each element or touches none") {
  const std::string tensors = tensor("a", "64, 64", "l2", "i8", R"("address": 0)") +
                              tensor("b", "64, 64", "l2", "i8", R"("address": 0)");
  CHECK_NOTHROW(Compiled({trace(tensors, R"({"op": "relu", "inputs": "a", "to": "b"})")}));
  CHECK_NOTHROW(
      Compiled({trace(tensors, R"({"op": "copy", "from": "a[0:6:3]", "to": "a[1:6:4]"})")}));
  CHECK_THROWS(
      Compiled({trace(tensors, R"({"op": "copy", "from": "a[0:12:3]", "to": "a[1:17:4]"})")}));
  CHECK_THROWS(Compiled({trace(tensors, R"({"op": "relu", "inputs": "a[1:]", "to": "b[:63]"})")}));
}

TEST_CASE("tiling: operands that are all in one L1 run as they are") {
  const Compiled compiled({square_product("256", "l1:3")});
  REQUIRE(compiled.tasks.size() == 2);
  CHECK(compiled.tasks[1].unit.name(compiled.config) == "core3.matrix");
}

TEST_CASE("tiling: what no core can run is refused") {
  CHECK_THROWS_WITH(Compiled({square_product("64"), {"cores.engines.matrix.mac_rate.i8=0"}}),
                    Contains("a mac_rate for i8"));
  CHECK_THROWS_WITH(Compiled({square_product("64", "dram", R"(, "engine": "matrx")")}),
                    Contains("did you mean 'matrix'?"));
  CHECK_THROWS_WITH(Compiled({square_product("64", "dram", R"(, "core": 4)")}),
                    Contains("there is no core 4"));
  CHECK_THROWS_WITH(
      Compiled({trace(tensor("y", "2, 614400", "dram"),
                      R"({"op": "softmax", "inputs": "y", "to": "y"})")}),
      Contains("its smallest tile needs 1200 KiB of L1") && Contains("has 1 MiB free"));
  CHECK_THROWS_WITH(Compiled({trace(tensor("a", "8, 8", "dram"),
                                    R"({"op": "matmul", "a": "a", "b": "a", "to": "a"})")}),
                    Contains("over its own input"));
}

// He et al.'s layer table, with the stride in the 3 x 3 convolutions.
TEST_CASE("tiling: ResNet-50 has 4089184256 MACs for each image") {
  CHECK(macs_in(Compiled({"resnet50"})) == 4'089'184'256);
  CHECK(macs_in(Compiled({"resnet50", {"cores.count=7"}, {"batch=3", "dtype=i4"}})) ==
        3 * 4'089'184'256);
}

}  // namespace
}  // namespace millrace::test
