#include <nlohmann/json.hpp>

#include "sim/io/files/text_file.hpp"
#include "sim/io/json/json.hpp"
#include "sim/ir/model_info.hpp"
#include "tests/sim/frontend/census.hpp"
#include "tests/sim/frontend/tiny_transformer.hpp"
#include "tests/sim/support/program.hpp"
#include "tests/sim/support/scratch.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

using Catch::Contains;

ModelInfo tiny_llama_with(const std::vector<std::string>& params) {
  return *Census(scratch_json(tiny("llama")), params).info.model;
}

Json printed_json(std::vector<std::string> arguments) {
  arguments.insert(arguments.end(), {"--json", "-"});
  const Outcome outcome = run_program(arguments);
  INFO(outcome.err);
  REQUIRE(outcome.status == 0);
  return Json::parse(outcome.out);
}

// A token has keys and values in two heads of 16, in each of two layers.
constexpr Bytes tiny_cached_token{2ULL * 2 * 16 * 2 * 2};
constexpr std::uint64_t tiny_pair_macs = 2ULL * 2 * 64;

TEST_CASE("requests: each sequence has its own length") {
  const ModelInfo decode = tiny_llama_with({"lengths=10,300,10", "batch=6"});
  CHECK(decode.kv_bytes == tiny_cached_token * 640);
  CHECK(decode.macs == 6 * (2 * tiny_layer + tiny_head) + 640 * tiny_pair_macs);
  CHECK(tiny_llama_with({"lengths=[3, 5]", "phase=prefill"}).macs ==
        16 * tiny_layer + 2 * tiny_head + (6 + 15) * tiny_pair_macs);
  CHECK_THROWS_WITH(tiny_llama_with({"lengths=3,5", "batch=3"}), Contains("a multiple of the 2"));
  CHECK_THROWS_WITH(tiny_llama_with({"lengths=3,5", "context=4"}), Contains("either"));
  CHECK_THROWS_WITH(tiny_llama_with({"lengths=3,x"}),
                    Contains("--param lengths") && Contains("with commas between them"));
}

TEST_CASE("requests: sequences of several lengths are all prepared before any attends") {
  const auto workload = open_workload(scratch_json(tiny("llama")), {"lengths=3,5,9", "layers=1"});
  std::string order;
  while (const std::optional<Statement> statement = workload->next()) {
    const auto* const op = std::get_if<Operation>(&*statement);
    if (op == nullptr) continue;
    const std::string name = op->origin.name + op->origin.part_of;
    if (name.ends_with("_rope")) order += 'r';
    if (name.ends_with("_append")) order += 'c';
    if (op->is(ops::attention)) order += 'a';
  }
  // The queries and the keys are each rotated once, and each length has two caches.
  CHECK(order == "rrccccccaaa");
}

TEST_CASE("requests: the attentions of several lengths share the cores by their keys") {
  const auto splits_with = [](const std::string& setting) {
    REQUIRE(run_program({"compile", "generic", scratch_json(tiny("llama")), "--set",
                         "cores.count=8", "--set", setting, "--param", "lengths=100,200,900",
                         "--param", "layers=1", "--after", "split", "-o", "split.json"})
                .status == 0);
    const Json trace = Json::parse(TextFile(scratch_folder() / "split.json").rest());
    std::vector<int> splits;
    for (const Json& op : trace.at("ops")) {
      if (op.value("op", "") == "attention")
        splits.push_back(op.value("/compile/split_k"_json_pointer, 0));
    }
    return splits;
  };
  // Two KV heads have 2,400 keys, which are 300 for each core.
  CHECK(splits_with("compile.split_k=0") == std::vector{1, 1, 3});
  CHECK(splits_with("compile.split_k=2") == std::vector{0, 0, 0});
}

TEST_CASE("requests: the cache grows with each token after the prefill") {
  for (const char* cache : {"kv_cache=contiguous", "page_size=1"}) {
    const ModelInfo request = tiny_llama_with({"context=10", "output_tokens=4", cache});
    CHECK(request.kv_bytes == tiny_cached_token * 13);
    CHECK(request.macs == 26 * tiny_layer + 4 * tiny_head + (13 * 14 / 2) * tiny_pair_macs);
    CHECK(request.parameters == tiny_llama_with({}).parameters);
  }
  CHECK_THROWS_WITH(Census("bert-base", {"output_tokens=2"}), Contains("generates no tokens"));
  CHECK_THROWS_WITH(tiny_llama_with({"output_tokens=2", "iterations=2"}), Contains("runs once"));
  CHECK_THROWS_WITH(tiny_llama_with({"output_tokens=1000000"}), Contains("lower 'output_tokens'"));
}

TEST_CASE("requests: the result answers in tokens, footprints and kinds of layer") {
  const std::string config = scratch_json(tiny("llama"));
  const Json result = printed_json({"run", "generic", config, "--param=context=10",
                                    "--param=batch=2", "--param=output_tokens=4"});
  const Json& model = result.at("model");
  const double time = result.at("time_ns");
  const double first = model.at("time_to_first_token_ns");
  for (const Json& op : result.at("ops")) {
    if (op.at("iteration") == 0) CHECK(op.at("end_ns").get<double>() <= first);
    if (op.at("iteration") == 1 && op.at("name") == "layers.0.attn.qkv") {
      CHECK(op.at("end_ns").get<double>() > first);
    }
  }
  CHECK(model.at("tokens_per_s").get<double>() == Approx(2 * 3 * 1e9 / (time - first)));
  CHECK(model.at("macs") == result.at("macs"));
  CHECK(model.at("footprint").at("dram").at("weight_bytes") >= model.at("weight_bytes"));
  double sum = 0;
  for (const Json& part : result.at("time_by_kind_ns")) sum += part.get<double>();
  CHECK(sum == Approx(time));

  const Json single = printed_json({"run", "generic", config, "--param=context=10",
                                    "--param=batch=2", "--param=output_tokens=1"});
  CHECK(single.at("model").at("tokens_per_s").get<double>() ==
        Approx(2e9 / single.at("time_ns").get<double>()));

  const Json decode = printed_json({"run", "generic", config, "--param=batch=2"});
  CHECK(decode.at("model").at("tokens_per_s").get<double>() ==
        Approx(2e9 / decode.at("time_ns").get<double>()));
  CHECK_FALSE(decode.at("model").contains("time_to_first_token_ns"));
  CHECK_THAT(run_program(
                 {"run", "generic", config, "--param=output_tokens=2", "--set=compile.instances=2"})
                 .err,
             Contains("several instances of a request"));
}

TEST_CASE("requests: a study can name a model's figures") {
  const std::string study =
      scratch_json(R"({"config": "generic", "workloads": [")" + scratch_json(tiny("llama")) + R"("],
      "metrics": ["model.tokens_per_s", "model.footprint.dram.kv_bytes", "time_by_kind_ns.mlp"]})");
  const Outcome outcome = run_program({"sweep", study, "--out", "study"});
  INFO(outcome.err);
  CHECK(outcome.status == 0);
  CHECK_THAT(read_whole(scratch_folder() / "study/results.csv"),
             Contains("model.tokens_per_s") && Contains("time_by_kind_ns.mlp"));
}

TEST_CASE("inspect: it counts a request that no run could hold") {
  constexpr std::uint64_t tokens = 1'000'000;
  const Json request = printed_json({"inspect", scratch_json(tiny("llama")), "--param=context=1",
                                     "--param=output_tokens=1000000"});
  CHECK(request.at("macs") ==
        tokens * (2 * tiny_layer + tiny_head) + tokens * (tokens + 1) / 2 * tiny_pair_macs);
}

TEST_CASE("inspect: it gives a workload's sizes without a machine") {
  const Json llama =
      printed_json({"inspect", "llama-3.2-1b", "--param=batch=2", "--param=context=100"});
  CHECK(llama.at("parameters") == 1'235'814'400);
  CHECK(llama.at("active_parameters") == 1'235'814'400);
  CHECK(llama.at("weight_bytes") == 2 * 1'235'814'400ULL);
  CHECK(llama.at("kv_bytes") == 2 * 100 * 16 * 2 * 8 * 64 * 2);
  CHECK_THAT(run_program({"inspect", "resnet50"}).out, Contains("MACs: 4,089,184,256"));

  // MLPerf's tables have 204,184,588 rows together.
  const Json dlrm =
      printed_json({"inspect", "dlrm-dcnv2", "--param=largest=40000000", "--param=batch=1"});
  constexpr std::uint64_t matrices = 13 * 512 + 512 * 256 + 256 * 128 + 3 * 2 * 3456 * 512 +
                                     3456 * 1024 + 1024 * 1024 + 1024 * 512 + 512 * 256 + 256;
  CHECK(dlrm.at("macs") == matrices);
  CHECK(dlrm.at("parameters") == 204'184'588ULL * 128 + matrices + 896 + 3ULL * 3456 + 2817);
}

}  // namespace
}  // namespace millrace::test
