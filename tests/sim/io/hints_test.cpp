#include "sim/machine/config.hpp"
#include "tests/sim/compile/compiled.hpp"
#include "tests/sim/frontend/tiny_transformer.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

using Catch::Contains;

TEST_CASE("hints: a name that means something else is not offered") {
  const auto with_type = [](const std::string& type) {
    return trace(tensor("a", "8", "l2", type), "");
  };
  const auto applying = [](const std::string& function) {
    return trace(tensor("a", "8", "l2"),
                 R"({"inputs": "a", "to": "a", "op": ")" + function + "\"}");
  };
  const std::vector<std::pair<Experiment, std::string>> cases{
      {{"resnet34"}, "resnet34"},
      {{"yolov8n"}, "yolov8n"},
      {{"llama-3.1-405b"}, "llama-3.1-405b"},
      {{.workload = "dlrm", .config = "tpuv4"}, "tpuv4"},
      {{"dlrm", {"dram.device=ddr4-2400"}}, "ddr4-2400"},
      {{"dlrm", {"dram.device=lpddr5x-6400"}}, "lpddr5x-6400"},
      {{"dlrm", {"dram.timing.RCD=14"}}, "RCD"},
      {{"dlrm", {"l2.bandwidth=64"}}, "bandwidth"},
      {{with_type("f6")}, "f6"},
      {{with_type("f64")}, "f64"},
      {{trace(tensor("a", "8", "l3"), "")}, "l3"},
      {{applying("rsqrt")}, "rsqrt"},
      {{applying("reduce_min")}, "reduce_min"},
      {{tiny("gemma4")}, "gemma4"},
      {{tiny("mistral4")}, "mistral4"},
      {{tiny("llama", R"(, "hidden_act": "relu6")")}, "relu6"},
      {{tiny("llama", R"(, "torch_dtype": "float64")")}, "float64"},
  };
  for (const auto& [experiment, name] : cases) {
    CHECK_THROWS_WITH(Compiled(experiment),
                      Contains("'" + name + "'") && !Contains("did you mean"));
  }
}

TEST_CASE("hints: a slip of the fingers is offered its name") {
  CHECK_THROWS_WITH(load_config("tpu-v3"), Contains("did you mean 'tpuv3'?"));
  CHECK_THROWS_WITH(load_config("generic", {"dram.chanenls=2"}),
                    Contains("did you mean 'channels'?"));
}

}  // namespace
}  // namespace millrace::test
