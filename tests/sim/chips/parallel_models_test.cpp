#include "tests/sim/chips/chip_runs.hpp"
#include "tests/sim/frontend/tiny_transformer.hpp"
#include "tests/sim/support/lab.hpp"

namespace millrace::test {
namespace {

const std::string four_experts = R"(, "num_local_experts": 4, "num_experts_per_tok": 2)";

std::string model_params(const std::string& params) {
  std::string words = ".topology=switch --param=dtype=bf16";
  std::istringstream text(params);
  for (std::string word; text >> word;)
    words += word.starts_with("--") ? " " + word : " --param=" + word;
  return words;
}

TEST_CASE("parallel: chips that share a layer do its MACs once, and sum its results") {
  const std::string words = model_params("batch=3 context=32");
  const auto one = on_chips(1, tiny("llama"), words);
  const auto two = on_chips(2, tiny("llama"), words + " --verify");
  CHECK(two.at("macs") == one.at("macs"));
  CHECK(two.at("chips").at("1").at("macs") == one.at("macs").get<std::uint64_t>() / 2);
  for (const char* figure : {"parameters", "weight_bytes", "kv_bytes", "macs"})
    CHECK(two.at("model").at(figure) == one.at("model").at(figure));
  // The embedding and four blocks each sum 3 x 64 elements, of which a chip sends half twice.
  CHECK(sent_by(two, 0) == 5UL * 3 * 64 * 2);
  CHECK(two.at("time_by_kind_ns").contains("communication"));
}

TEST_CASE("parallel: a pipeline passes on the activations, and a request's tokens come back") {
  const std::string words = model_params("batch=2 context=8 output_tokens=3");
  const auto one = on_chips(1, tiny("llama"), words);
  const auto two = on_chips(2, tiny("llama"), words + " --verify --param=pipeline_parallel=2");
  CHECK(two.at("macs") == one.at("macs"));
  CHECK(sent_by(two, 0) == 2UL * (8 + 1 + 1) * 64 * 2);
  CHECK(sent_by(two, 1) == 2UL * 2 * 2);
  // Five messages follow each other, and each takes the latency.
  const std::string far = words + " --param=pipeline_parallel=2 .latency=1ms";
  CHECK(ns_on_chips(2, tiny("llama"), far) == Approx(5e6).epsilon(0.03));
}

TEST_CASE("parallel: stages that take turns are fast-forwarded") {
  const std::string model = R"({"model_type": "llama", "num_hidden_layers": 48, "hidden_size": 1024,
    "intermediate_size": 2048, "num_attention_heads": 8, "vocab_size": 1000})";
  const std::string words = model_params("context=64 pipeline_parallel=2");
  const auto fast = on_chips(4, model, words + " simulation.fast_forward_from=0");
  CHECK(fast.at("simulation").at("detailed_share") < 0.7);
  CHECK(fast.at("chips").at("3").at("simulated_as") == 2);
  CHECK(fast.at("bottleneck") == "dram");
  // One token passes the stages in turn, so they take as long as one group with all the layers.
  CHECK(fast.at("time_ns") ==
        Approx(ns_on_chips(2, model, model_params("context=64"))).epsilon(0.03));
  const auto& ops = fast.at("ops");
  const auto end_of = [&ops](const char* name) {
    return std::ranges::find(ops, name, [](const auto& op) { return op.at("name"); })->at("end_ns");
  };
  CHECK(end_of("stage1.receive") == Approx(end_of("stage0.send").get<double>()).margin(3000));
}

TEST_CASE("parallel: the iterations of a pipeline overlap") {
  const std::string model = R"({"model_type": "llama", "num_hidden_layers": 2, "hidden_size": 512,
    "intermediate_size": 1024, "num_attention_heads": 4, "vocab_size": 100})";
  const std::string words = model_params("context=64 iterations=6") + " l2=null";
  const auto rate = [&](std::size_t chips) {
    return on_chips(chips, model, fmt::format("{} --param=pipeline_parallel={}", words, chips))
        .at("iterations_per_s")
        .get<double>();
  };
  CHECK(rate(2) == Approx(2 * rate(1)).epsilon(0.1));
}

TEST_CASE("parallel: each token meets each of its experts once, wherever those are") {
  const std::string model = tiny("mixtral", four_experts);
  const std::string words = model_params("phase=prefill context=16");
  const std::uint64_t macs = on_chips(1, model, words).at("macs");
  const std::uint64_t of_routers = 2ULL * 16 * 64 * 4;

  const auto shared = on_chips(2, model, words + " --verify --param=expert_parallel=2");
  CHECK(shared.at("macs") == macs + of_routers);
  CHECK(shared.at("replicas") == 1);
  CHECK(sent_by(shared, 0) == 5UL * 16 * 64 * 2);

  const auto sent =
      on_chips(4, model, words + " --verify --param=expert_parallel=4 --param=tensor_parallel=1");
  CHECK(sent.at("macs") == 4 * macs);
  CHECK(sent.at("replicas") == 4);
  CHECK(sent.at("chips").at("0").at("macs") != sent.at("chips").at("1").at("macs"));
}

TEST_CASE("parallel: chips that are left over run copies of the model") {
  const auto pair = on_chips(2, tiny("llama"), model_params(""));
  const auto three_pairs = on_chips(6, tiny("llama"), model_params("tensor_parallel=2"));
  CHECK(three_pairs.at("time_ns") == pair.at("time_ns"));
  CHECK(three_pairs.at("model").at("tokens_per_s") ==
        Approx(3 * pair.at("model").at("tokens_per_s").get<double>()));
}

TEST_CASE("parallel: a trace that sends nothing is a copy on each chip") {
  const std::string network = trace(tensor("a", "64, 64", "auto", "i8", R"("role": "input")") +
                                        tensor("b", "64, 64", "auto", "i8", R"("role": "output")"),
                                    R"({"op": "matmul", "a": "a", "b": "a", "to": "b"})");
  const auto one = on_chips(1, network, "--param=iterations=4");
  const auto three = on_chips(3, network, "--param=iterations=4");
  CHECK(three.at("time_ns") == one.at("time_ns"));
  for (const char* figure : {"macs", "energy_pj", "iterations_per_s"})
    CHECK(three.at(figure) == Approx(3 * one.at(figure).get<double>()));
}

TEST_CASE("parallel: a model that does not fit is told of more chips") {
  const auto error_on = [](const char* chips) {
    return run_program({"run", "generic", "llama-3.1-70b", "--set", chips, "--param", "layers=12"})
        .err;
  };
  CHECK_THAT(error_on("chips=1"), Catch::Contains("). More 'chips' would share the model"));
  CHECK_THAT(error_on("chips=2"), Catch::Contains(") on chip 0. More 'chips'"));
}

TEST_CASE("parallel: a split that does not suit the model or the machine is refused") {
  const auto [chips, type, params, message] =
      GENERATE(table<std::size_t, std::string, std::string, std::string>({
          {3, "llama", "", "4 heads in 2 groups do not fall"},
          {1, "llama", "tensor_parallel=2", "does not divide the 1 chip of the machine"},
          {4, "llama", "tensor_parallel=4 pipeline_parallel=2", "the 2 chips of a stage"},
          {4, "llama", "pipeline_parallel=4", "only 2 layers"},
          {2, "llama", "expert_parallel=2", "no experts"},
          {4, "mixtral", "tensor_parallel=2 expert_parallel=4", "must divide tensor_parallel"},
      }));
  CHECK_THAT(
      try_on_chips(chips, tiny(type, type == "mixtral" ? four_experts : ""), model_params(params))
          .err,
      Catch::Contains(message));
}

}  // namespace
}  // namespace millrace::test
