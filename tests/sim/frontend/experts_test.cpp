#include <cmath>
#include <set>

#include "sim/ir/model_info.hpp"
#include "sim/result/model/layer_kinds.hpp"
#include "tests/sim/frontend/census.hpp"
#include "tests/sim/frontend/tiny_transformer.hpp"
#include "tests/sim/support/lab.hpp"
#include "tests/sim/support/scratch.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

using Catch::Contains;

const std::string tiny_mixture =
    tiny("mixtral", R"(, "num_local_experts": 64, "num_experts_per_tok": 4)");
constexpr std::uint64_t tiny_expert = 3ULL * 64 * 96;

// Gives the tokens of each expert, for each layer of each iteration.
std::vector<std::map<std::uint64_t, std::uint64_t>> loads_under(
    const std::vector<std::string>& params) {
  std::vector<std::map<std::uint64_t, std::uint64_t>> layers;
  for (const Operation& op : Census(scratch_json(tiny_mixture), params).ops) {
    if (op.origin.name.ends_with(".dispatch")) layers.emplace_back();
    if (!op.is(ops::matmul) || !op.inputs[1].tensor().root().name.ends_with("experts.up.weight"))
      continue;
    const Tensor& expert = op.inputs[1].tensor();
    layers.back()[expert.base_offset.count() / expert.size().count()] = op.output.shape()[0];
  }
  return layers;
}

double mean_experts_in_use(const std::vector<std::string>& params) {
  const auto layers = loads_under(params);
  double sum = 0;
  for (const auto& layer : layers) sum += static_cast<double>(layer.size());
  return sum / static_cast<double>(layers.size());
}

TEST_CASE("experts: a token uses only its own, and each layer and iteration draws afresh") {
  const ModelInfo model =
      *Census(scratch_json(tiny_mixture), {"context=1", "iterations=3"}).info.model;
  CHECK(model.idle_parameters == 2ULL * 60 * tiny_expert);
  CHECK(model.macs == 2 * (tiny_layer + 3 * tiny_expert + 64ULL * 64 + 128) + tiny_head);
  const auto layers = loads_under({"iterations=3"});
  CHECK(std::set(layers.begin(), layers.end()).size() == 6);
  for (const auto& layer : layers) CHECK(layer.size() == 4);
  CHECK(loads_under({"iterations=3"}) == layers);
  CHECK(loads_under({"iterations=3", "seed=1"}) != layers);
}

TEST_CASE("experts: a batch meets as many as its routing implies") {
  // A layer's count has a standard deviation of about 2.5, and there are 100 layers.
  const double expected = 64 * (1 - std::pow(1 - 4.0 / 64, 16));
  CHECK(mean_experts_in_use({"batch=16", "iterations=50"}) == Approx(expected).margin(1));
  CHECK(mean_experts_in_use({"batch=16", "iterations=10", "skew=1.5"}) < 0.7 * expected);
}

TEST_CASE("experts: recorded routing is followed token by token") {
  const std::string routing =
      "routing=" + scratch_json("[[[0, 1, 2, 3], [9, 8, 7, 6]], [[0, 1, 2, 63], [9, 8, 7, 6]]]");
  using Loads = std::map<std::uint64_t, std::uint64_t>;
  const auto layers = loads_under({routing, "batch=3"});
  CHECK(layers.at(0) == Loads{{0, 3}, {1, 3}, {2, 3}, {3, 2}, {63, 1}});
  CHECK(layers.at(1) == Loads{{6, 3}, {7, 3}, {8, 3}, {9, 3}});
  CHECK(loads_under({routing, "iterations=2"}).at(2).contains(63));

  const auto with = [](const char* text) { return loads_under({"routing=" + scratch_json(text)}); };
  CHECK_THROWS_WITH(with("[[[0, 1, 2, 3]]]"), Contains("each of the 2 layers"));
  CHECK_THROWS_WITH(with("[[[0, 1, 2], []]]"), Contains("4 experts"));
  CHECK_THROWS_WITH(with("[[[0, 1, 2, 64], []]]"), Contains("63"));
  CHECK_THROWS_WITH(with("[[[0, 1, 2, 2], []]]"), Contains("already goes"));
  CHECK_THROWS_WITH(loads_under({routing, "skew=1"}), Contains("neither 'skew'"));
  CHECK_THROWS_WITH(Census("llama-3.2-1b", {"skew=1"}), Contains("unknown parameter"));
}

TEST_CASE("experts: only the chosen weights move, and fast-forward keeps their bytes and time") {
  const std::string config =
      R"({"model_type": "mixtral", "num_hidden_layers": 48, "hidden_size": 512,
    "intermediate_size": 512, "num_attention_heads": 4, "num_key_value_heads": 1, "vocab_size": 8,
    "num_local_experts": 16})";
  const std::vector<Result> results = run_all(
      {{.workload = config, .params = {"context=1"}},
       {.workload = config, .settings = {"simulation.exact=true"}, .params = {"context=1"}}});
  const auto read = [&](std::size_t run) {
    return memory(results[run], "dram").traffic.reads.bytes.real();
  };
  CHECK(read(1) == Approx(2.0 * 48 * 512 * (2 * 512 + 2 * 128 + 16 + 2 * 3 * 512)).epsilon(0.01));
  CHECK(read(0) == read(1));
  CHECK(results[0].detailed_share() < 0.9);
  CHECK(results[0].time.real() == Approx(results[1].time.real()).epsilon(0.02));
  CHECK(totals_by_kind(results[1]).at(0).kind == "experts");
}

TEST_CASE("experts: their weights are not loaded before the router has chosen") {
  const std::string config =
      R"({"model_type": "mixtral", "num_hidden_layers": 1, "hidden_size": 512,
    "intermediate_size": 512, "num_attention_heads": 4, "num_key_value_heads": 1, "vocab_size": 8})";
  const Result result = run_one({.workload = config, .params = {"context=1"}});
  // Two experts have 3 MiB, and DRAM gives at most 256 B in a nanosecond.
  CHECK(to_ns(op(result, "layers.0.moe.experts").end - op(result, "layers.0.moe.top_k").end) >
        3.0 * 1024 * 1024 / 256);
}

}  // namespace
}  // namespace millrace::test
