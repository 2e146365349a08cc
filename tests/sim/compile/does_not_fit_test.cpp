#include <sstream>

#include "sim/io/errors.hpp"
#include "tests/sim/compile/compiled.hpp"
#include "tests/sim/support/program.hpp"
#include "tests/sim/support/scratch.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

using Catch::Contains;

// Returns the refusal, having checked that the settings which it offers end it.
std::string refusal_with_a_cure(Experiment experiment) {
  std::string message;
  try {
    const Compiled compiled(experiment);
  } catch (const InputError& error) {
    message = error.what();
  }
  INFO(message);
  REQUIRE_THAT(message, Contains("It fits with --set "));
  std::istringstream words(message);
  for (std::string word; words >> word;) {
    if (word != "--set" || !(words >> word)) continue;
    std::erase(word, '\'');
    experiment.settings.push_back(word);
  }
  CHECK_NOTHROW(Compiled(experiment));
  return message;
}

TEST_CASE("does not fit: a model is told its whole footprint, and the rows that hold it") {
  // Eight layers of 4 x 512^2 + 3 x 512 x 1024 weights, two tables of 4000 x 512, and 17 gains.
  // 64 rows are 16.8 MB.
  const std::string message = refusal_with_a_cure(
      {.workload = R"({"model_type": "llama", "num_hidden_layers": 8, "hidden_size": 512,
         "intermediate_size": 1024, "num_attention_heads": 4, "vocab_size": 4000})",
       .settings = {"dram.rows=64"},
       .params = {"context=64"}});
  CHECK_THAT(message, Contains(".weight' (") && Contains("does not fit in dram"));
  CHECK_THAT(message, Contains("take 51.2 MB of the 16.8 MB of dram (weights 50.2 MB, state 1.05"));
  CHECK_THAT(message, Contains("largest: 'embed.weight' 4.1 MB, 'lm_head.weight' 4.1 MB"));
  CHECK_THAT(message, Catch::EndsWith("--set dram.rows=256"));
}

TEST_CASE("does not fit: each memory is offered its own key") {
  using Settings = std::vector<std::string>;
  const auto [in, settings, offer] = GENERATE(table<std::string, Settings, std::string>({
      {"l1:2", {}, "cores.l1.size=8MiB"},
      {"l1:2",
       {R"(cores.overrides={"1-2": {"l1": {"size": "512 KiB"}}})"},
       "cores.overrides.2.l1.size=8MiB"},
      {"l2", {"l2.size=1MiB"}, "l2.size=8MiB"},
      {"l2", {"l2.mode=cache"}, "l2.scratchpad=8MiB --set l2.size=24MiB"},
      {"side", {R"(memories.side={"size": "3 MiB"})"}, "memories.side.size=6MiB"},
      {"host", {"host.size=1MiB"}, "host.size=8MiB"},
      {"dram", {"dram.rows=4"}, "dram.rows=32"},
  }));
  const std::string message = refusal_with_a_cure(
      {trace(tensor("a", "2000, 1000", in) + tensor("b", "3000, 1000", in), ""), settings});
  CHECK_THAT(message, Contains("take 5 MB of the ") && Contains("largest: 'b' 3 MB, 'a' 2 MB"));
  CHECK_THAT(message, Catch::EndsWith("--set " + offer));
}

TEST_CASE("does not fit: the offer covers what the workload has yet to declare") {
  const std::string streamed = write_scratch(
      "later.jsonl", R"({"tensors": {"a": {"shape": [2000000], "dtype": "i8", "in": "l1:0"}}}
        {"tensors": {"b": {"shape": [8], "dtype": "i8", "in": "l2", "address": "100 MiB"}}})");
  CHECK_THAT(refusal_with_a_cure({streamed}),
             Catch::EndsWith("--set cores.l1.size=2MiB --set l2.size=128MiB"));
}

TEST_CASE("does not fit: tiles, stages, mirrors, instances and layer tables find room too") {
  const std::string rows = tensor("y", "2, 614400", "dram");
  CHECK_THAT(refusal_with_a_cure({trace(rows, R"({"op": "softmax", "inputs": "y", "to": "y"})")}),
             Contains("'y' does not fit") && Catch::EndsWith("cores.l1.size=2MiB"));
  refusal_with_a_cure({trace(rows + tensor("ids", "2", "dram", "i32", R"("values": [0, 1])") +
                                 tensor("sum", "1, 614400", "dram"),
                             R"({"op": "gather", "table": "y", "indices": "ids", "pool": 2,
                                 "to": "sum"})")});
  refusal_with_a_cure({"staged-matmul", {"cores.l1.size=1KiB"}});
  refusal_with_a_cure({trace(tensor("m", "40, 1048576", "host", "i8", R"("mirror": "l2")"),
                             R"({"op": "cache", "tensor": "m"})")});
  refusal_with_a_cure({"resnet18", {"dram.rows=8", "compile.instances=2"}, {"iterations=5"}});
  refusal_with_a_cure(
      {write_scratch("wide.csv", "Layer, M, N, K\nfc, 8, 2048, 2048\n"), {"dram.rows=4"}});
}

TEST_CASE("does not fit: a mapping that splits three ranks grows with the rows") {
  CHECK_THAT(refusal_with_a_cure(
                 {.workload = trace(tensor("a", "100000, 1000000", "dram"), ""), .config = "rngd"}),
             Contains(R"("row:14","rank","row"]' --set dram.rows=32768)"));
}

TEST_CASE("does not fit: an address trace is offered the rows for its highest address") {
  const std::string file = write_scratch("far.trace", "LD 0x200000000\nLD 0x7ffffffe0\nLD 0x0\n");
  CHECK_THAT(run_program({"run", "generic", file}).err,
             Contains("reaches 0x7ffffffe0. It fits with --set dram.rows=131072\n"));
  CHECK(run_program({"run", "generic", file, "--set", "dram.rows=131072"}).status == 0);
}

TEST_CASE("does not fit: no setting is offered where none would do") {
  CHECK_THROWS_WITH(Compiled({trace(tensor("a", "2097152, 1048576", "l2"), "")}),
                    Contains("No size that a config allows") && !Contains("--set"));
}

}  // namespace
}  // namespace millrace::test
