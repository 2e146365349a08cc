#include "sim/compile/passes/uses.hpp"
#include "tests/sim/compile/compiled.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

const std::string as_weights = R"("role": "weights")";

Experiment on_siracusa(const std::string& workload, std::vector<std::string> settings = {}) {
  return {.workload = workload, .settings = std::move(settings), .config = "siracusa"};
}

// 252 to 32 channels on 6 x 6 pixels: 3149 cycles, and 9 x 32 x 8 words of weights.
std::string layer(const std::string& weights, const std::string& others,
                  const std::string& more = "") {
  return trace(
      tensor("x", "1, 8, 8, 252", others) + tensor("w", "32, 3, 3, 252", weights) +
          tensor("y", "1, 6, 6, 32", others) + tensor("bias", "32", others, "i32") +
          tensor("skip", "1, 6, 6, 32", others),
      R"({"op": "conv", "name": "conv", "input": "x", "weights": "w", "to": "y")" + more + "}");
}

// The engine of each tile.
std::vector<std::string> engines_of(const Experiment& experiment) {
  const Compiled compiled(experiment);
  std::vector<std::string> names;
  for (const Task& task : compiled.tasks) {
    if (task.role == Task::Role::part && task.action.is_compute())
      names.push_back(compiled.config.cores[0].engines[task.unit.engine].name);
  }
  return names;
}

// The memory of each tensor that an operation uses.
std::map<std::string, std::string> places_of(const Experiment& experiment) {
  const Compiled compiled(experiment);
  std::map<std::string, std::string> places;
  for (const Task& task : compiled.tasks) {
    if (task.role != Task::Role::open) continue;
    for_each_view(task.action, [&](const View& view, bool /*writes*/) {
      places[view.tensor().name] = compiled.memories[view.memory()].name;
    });
  }
  return places;
}

TEST_CASE("ports: weights behind a port are read in place, at the speed of port and memory") {
  const std::string resident = layer("weight_sram", "l1:0");
  Experiment checked = on_siracusa(layer("weight_sram", "l2"));
  checked.verify = true;
  checked.jitter_seed = 1;
  const std::vector<Result> results = run_all(
      {on_siracusa(resident), on_siracusa(resident, {"cores.engines.neureka.ports.width=8B"}),
       on_siracusa(resident, {"memories.weight_sram.bank_width=4B"}), checked,
       on_siracusa(layer("l2", "l2"))});

  CHECK(memory(results[0], "weight_sram").traffic.reads.bytes == Bytes{73728});
  CHECK(results[0].cycles == 3149_cycles);
  CHECK(results[1].cycles.real() == Approx(73728 / 8.0).epsilon(0.01));
  CHECK(results[2].cycles.real() == Approx(73728 / 4.0).epsilon(0.01));
  // The input and the result, and then the dense weights too.
  CHECK(bytes_moved(results[3]) == Bytes{16128 + 1152});
  CHECK(bytes_moved(results[4]) == Bytes{16128 + 1152 + 72576});
  for (const Result& result : results) CHECK(op(result, "conv").compute_cycles == 3149_cycles);
}

TEST_CASE("ports: a systolic engine reads its weights in place too") {
  const Result result = run_one(
      {.workload = trace(tensor("a", "256, 128", "l1:0") + tensor("b", "128, 128", "l2") +
                             tensor("c", "256, 128", "l1:0"),
                         R"({"op": "matmul", "a": "a", "b": "b", "to": "c"})"),
       .settings = {"cores.engines.matrix.ports.memories=l2", "cores.engines.matrix.dataflow=os"}});
  CHECK(bytes_moved(result) == 0_B);
  // Once for each of the two folds of rows.
  CHECK(memory(result, "l2").traffic.reads.bytes == 32_KiB);
}

TEST_CASE("ports: an untiled operation uses its operands where they lie") {
  const std::string add =
      trace(tensor("a", "4096", "l2") + tensor("b", "4096", "l2") + tensor("c", "4096", "l2"),
            R"({"op": "add", "inputs": ["a", "b"], "to": "c"})");
  const std::vector<Result> results =
      run_all({on_siracusa(add), on_siracusa(add, {"compile.untiled=add"})});
  CHECK(bytes_moved(results[0]) == 12_KiB);
  CHECK(bytes_moved(results[1]) == 0_B);
  CHECK(memory(results[1], "l1").traffic.bytes() == 0_B);
  CHECK(memory(results[1], "l2").traffic.writes.bytes == 4_KiB);
  // The port carries 2 B a cycle.
  CHECK(results[1].cycles.real() == Approx(12288 / 2.0).epsilon(0.01));
}

TEST_CASE("ports: names are checked") {
  CHECK_THROWS_WITH(load_config("siracusa", {"memories.weight_mram=null"}),
                    Catch::Contains("weight_mram"));
  CHECK_THROWS_WITH(load_config("siracusa", {"cores.engines.cluster.ports.memories=dram"}),
                    Catch::Contains("on-chip memory"));
  CHECK_THROWS_WITH(load_config("siracusa", {"compile.untiled=addd"}), Catch::Contains("addd"));
  CHECK(load_config("siracusa", {"compile.untiled=Add"}).compile.untiled ==
        std::vector<std::string>{"add"});
  CHECK_THROWS_WITH(load_config("siracusa", {"cores.engines.neureka.accepts.steps=softmax"}),
                    Catch::Contains("softmax"));
  CHECK_THROWS_WITH(load_config("generic", {"l2=null", "compile.home=l2"}),
                    Catch::Contains("lacks"));
}

TEST_CASE("engine rules: the output stage does the leading steps that have one operand a channel") {
  using Names = std::vector<std::string>;
  const auto with = [](const std::string& steps) {
    return engines_of(on_siracusa(layer("weight_sram", "l1:0", R"(, "then": )" + steps)));
  };
  CHECK(with(R"([{"op": "add", "inputs": ["bias"]}, "requantize", "relu"])") == Names{"neureka"});
  CHECK(with(R"(["relu", {"op": "add", "inputs": ["bias"]}])") == Names{"neureka", "cluster"});
  CHECK(with(R"([{"op": "add", "inputs": ["skip"]}])") == Names{"neureka", "cluster"});
  CHECK(with(R"(["gelu"])") == Names{"neureka", "cluster"});
}

TEST_CASE("engine rules: computed weights go to the next engine") {
  const auto engine_with = [](const std::string& weights) {
    return engines_of(
               on_siracusa(trace(
                   tensor("x", "1, 6, 6, 32", "l2") + tensor("y", "1, 6, 6, 32", "l2") +
                       tensor("v", "32, 1, 1, 32", "l2") + weights,
                   R"({"op": "copy", "from": "v", "to": "w"}, {"op": "conv", "input": "x", "weights": "w", "to": "y"})")))
        .at(0);
  };
  CHECK(engine_with(tensor("w", "32, 1, 1, 32", "l2")) == "neureka");
  CHECK(engine_with(tensor("w", "32, 1, 1, 32", "auto")) == "cluster");
}

TEST_CASE("engine rules: tiles are whole blocks with all input channels") {
  const Compiled compiled(
      on_siracusa(trace(tensor("x", "1, 26, 26, 140", "l2") + tensor("w", "64, 3, 3, 140", "l2") +
                            tensor("y", "1, 24, 24, 64", "l2"),
                        R"({"op": "conv", "input": "x", "weights": "w", "to": "y"})"),
                  {"cores.l1.size=64000B"}));
  std::size_t tiles = 0;
  for (const Task& task : compiled.tasks) {
    if (task.role != Task::Role::part || !task.action.is_compute()) continue;
    ++tiles;
    const Shape shape = task.action.output.shape();
    CHECK(shape[1] % 6 + shape[2] % 6 + shape[3] % 32 == 0);
    CHECK(task.action.inputs[0].shape()[3] == 140);
  }
  CHECK(tiles > 1);
}

// In the weight memory, w1 takes 2 KiB, w2 4 KiB and w3 1 KiB. w0 is the cluster's.
std::string network() {
  const auto conv = [](const std::string& from, const std::string& weights, const std::string& to) {
    return R"({"op": "conv", "input": ")" + from + R"(", "weights": ")" + weights +
           R"(", "to": ")" + to + R"("},)";
  };
  return trace(
      tensor("x", "1, 10, 10, 1", "auto", "i8", R"("role": "input")") +
          tensor("w0", "4, 5, 5, 1", "auto", "i8", as_weights) +
          tensor("w1", "64, 1, 1, 4", "auto", "i8", as_weights) +
          tensor("w2", "64, 1, 1, 64", "auto", "i8", as_weights) +
          tensor("w3", "16, 1, 1, 64", "auto", "i8", as_weights) +
          tensor("a", "1, 6, 6, 4", "auto") + tensor("b", "1, 6, 6, 64", "auto") +
          tensor("c", "1, 6, 6, 64", "auto") +
          tensor("y", "1, 6, 6, 16", "auto", "i8", R"("role": "output")"),
      conv("x", "w0", "a") + conv("a", "w1", "b") + conv("b", "w2", "c") + conv("c", "w3", "y"));
}

TEST_CASE("weights: a weight memory fills greedily with its engine's, as they are stored") {
  auto places = places_of(on_siracusa(network(), {"memories.weight_sram.size=6KiB"}));
  CHECK(places["w0"] == "l2");
  CHECK(places["w1"] == "weight_sram");
  CHECK(places["w2"] == "l2");  // it would leave no byte free
  CHECK(places["w3"] == "weight_sram");

  places = places_of(
      on_siracusa(network(), {"memories.weight_sram.size=6KiB", "compile.weights_spare=0B"}));
  CHECK(places["w2"] == "weight_sram");
  CHECK(places["w3"] == "l2");
}

TEST_CASE("weights: at home in L2, they yield to the temporaries") {
  auto places = places_of(on_siracusa(network(), {"compile.weights_in=[]", "l2.size=8KiB"}));
  for (const char* name : {"x", "a", "b", "c", "y", "w0", "w1"}) CHECK(places[name] == "l2");
  CHECK(places["w2"] == "dram");

  places = places_of(on_siracusa(network(), {"compile.home=dram"}));
  for (const char* name : {"x", "a", "b", "c", "y", "w0"}) CHECK(places[name] == "dram");
  CHECK(places["w2"] == "weight_sram");
}

}  // namespace
}  // namespace millrace::test
