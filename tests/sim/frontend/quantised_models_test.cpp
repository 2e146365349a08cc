#include "tests/sim/frontend/census.hpp"
#include "tests/sim/frontend/tiny_transformer.hpp"
#include "tests/sim/support/lab.hpp"
#include "tests/sim/support/scratch.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

using Catch::Contains;

// The tiny model's weights in all layers' matrices, and the outputs that those have.
constexpr std::uint64_t layer_weights = 2 * tiny_layer;
constexpr std::uint64_t layer_outputs = 2ULL * (128 + 64 + 96 + 96 + 64);
// The bytes of its embeddings, its head and its five gains, in 16 bits.
constexpr std::uint64_t unquantised_rest = 2 * (2 * tiny_head + 5ULL * 64);
// For each group of 32 weights: 16 B, a scale of 2 B, and a zero point of half a byte.
constexpr std::uint64_t tiny_awq_bytes = layer_weights / 32 * 37 / 2 + unquantised_rest;
const std::string tiny_awq = R"({"quant_method": "awq", "bits": 4, "group_size": 32})";

Census under_scheme(const std::string& scheme, const std::vector<std::string>& params = {}) {
  return Census(scratch_json(tiny("llama", R"(, "quantization_config": )" + scheme)), params);
}

std::uint64_t bytes_under(const std::string& scheme, const std::vector<std::string>& params = {}) {
  return under_scheme(scheme, params).bytes(Role::weights);
}

std::string type_in(const Census& census, const std::string& name) {
  const auto found = std::ranges::find(census.tensors, name, &Tensor::name);
  return found == census.tensors.end() ? "none" : std::string(info((*found)->dtype).name);
}

// Writes a checkpoint's config and one more file into a folder, and returns the config's path.
std::string checkpoint_with(const std::string& name, const std::string& content,
                            const std::string& config = tiny("llama")) {
  static int count = 0;
  const std::string folder = "checkpoint" + std::to_string(count++);
  std::filesystem::create_directory(scratch_folder() / folder);
  write_scratch(folder + "/" + name, content);
  return write_scratch(folder + "/config.json", config);
}

TEST_CASE("quantised models: each method's scales and zero points are weights") {
  const auto layers = [](const std::string& scheme) {
    return bytes_under(scheme) - unquantised_rest;
  };
  const std::uint64_t groups = layer_weights / 32;
  CHECK(bytes_under(tiny_awq) == tiny_awq_bytes);
  CHECK(layers(R"({"quant_method": "gptq", "bits": 8, "group_size": -1})") ==
        layer_weights + 2 * layer_outputs);
  // Reordering adds 4 B for each input of the five products of a layer.
  CHECK(layers(R"({"quant_method": "gptq", "bits": 4, "group_size": 32, "sym": false,
                   "desc_act": true})") == groups * 37 / 2 + 2UL * 4 * (4 * 64 + 96));
  CHECK(layers(R"({"quant_method": "bitsandbytes", "load_in_8bit": true})") ==
        layer_weights + 4 * layer_outputs);
  // A row of 96 has two blocks of 64.
  CHECK(layers(R"({"load_in_4bit": true})") == layer_weights / 2 + 4 * (layer_outputs + 2UL * 64));
  CHECK(layers(R"({"quant_method": "fbgemm_fp8"})") == layer_weights + 4 * layer_outputs);
  CHECK(layers(R"({"quant_method": "fp8", "weight_block_size": [16, 32]})") ==
        layer_weights + 4 * layer_weights / (16UL * 32));
  // A scale for each of the five products, and for each of their four inputs.
  CHECK(layers(R"({"quant_algo": "FP8"})") == layer_weights + 2UL * 4 * (5 + 4));
  CHECK(layers(R"({"quant_method": "compressed-tensors", "ignore": ["lm_head"], "config_groups":
    {"g": {"targets": ["Linear"], "weights": {"num_bits": 4, "group_size": 32}}}})") ==
        groups * 18);
}

TEST_CASE("quantised models: FP4 and the MX types have a byte of scale for each block") {
  const std::uint64_t mxfp4 = layer_weights / 32 * 17 + unquantised_rest;
  // Each of the five products of a layer also has a scale of 4 B.
  const std::uint64_t nvfp4 = layer_weights / 16 * 9 + 2UL * 5 * 4 + unquantised_rest;
  CHECK(bytes_under(R"({"quant_method": "mxfp4"})") == mxfp4);
  CHECK(bytes_under("null", {"weight_dtype=mxfp4"}) == mxfp4);
  CHECK(bytes_under(tiny_awq, {"weight_dtype=nvfp4"}) == nvfp4);
  CHECK(bytes_under(R"({"quant_algo": "NVFP4"})") == nvfp4);
  CHECK(bytes_under(R"({"quant_algo": "MXFP8"})") == layer_weights / 32 * 33 + unquantised_rest);
  CHECK(bytes_under(R"({"quant_method": "compressed-tensors", "format": "nvfp4-pack-quantized",
    "config_groups": {"g": {"weights":
      {"num_bits": 4, "type": "float", "strategy": "tensor_group", "group_size": 16}}}})") ==
        nvfp4);
}

TEST_CASE("quantised models: patterns may have Python's flags, anchors and look-behinds") {
  const Census census = under_scheme(R"({"quant_method": "gptq", "bits": 4, "group_size": 32,
    "dynamic": {"-:(?i)\\A.*\\.0\\.MLP\\..*(?<!down_)proj\\Z": {}, "-:layers": {}}})");
  CHECK(type_in(census, "layers.0.mlp.up.weight") == "bf16");
  CHECK(type_in(census, "layers.0.mlp.down.weight") == "i4");
  CHECK(type_in(census, "layers.1.mlp.up.weight") == "i4");
}

TEST_CASE("quantised models: entries that concern no matrix change nothing") {
  CHECK(bytes_under(R"({"quant_method": "compressed-tensors",
    "ignore": ["lm_head", "SiglipEncoderLayer", "MistralRotaryEmbedding"], "config_groups":
    {"g": {"targets": ["Linear"], "weights": {"num_bits": 4, "group_size": 32}}}})") ==
        layer_weights / 32 * 18 + unquantised_rest);
  CHECK(bytes_under(R"({"quant_method": "fp8", "weight_block_size": [16, 32], "fmt": "e4m3",
    "scale_fmt": "ue8m0", "store_dtype": null})") ==
        layer_weights + 4 * layer_weights / (16UL * 32) + unquantised_rest);
}

TEST_CASE("quantised models: the scheme is found wherever the loaders look") {
  const auto bytes = [](const std::string& path) { return Census(path).bytes(Role::weights); };
  const std::string own = tiny("llama", R"(, "quantization_config": )" + tiny_awq);
  CHECK(bytes(scratch_json(R"({"model_type": "llava", "text_config": )" + own + "}")) ==
        tiny_awq_bytes);
  CHECK(bytes(scratch_json(tiny("llama", R"(, "compression_config": )" + tiny_awq))) ==
        tiny_awq_bytes);
  CHECK(bytes(checkpoint_with("quant_config.json", R"({"w_bit": 4, "q_group_size": 32})")) ==
        tiny_awq_bytes);
  const std::string gptq = R"({"bits": 8, "group_size": -1})";
  CHECK(bytes(checkpoint_with("quantize_config.json", gptq)) ==
        layer_weights + 2 * layer_outputs + unquantised_rest);
  CHECK(bytes(checkpoint_with("quantize_config.json", gptq, own)) == tiny_awq_bytes);

  const Census modelopt(checkpoint_with("hf_quant_config.json", R"({"quantization": {
    "quant_algo": "FP8", "kv_cache_quant_algo": "FP8", "exclude_modules": ["model.layers.1*"]}})"));
  CHECK(type_in(modelopt, "layers.0.mlp.up.weight") == "f8");
  CHECK(type_in(modelopt, "layers.1.mlp.up.weight") == "bf16");
  CHECK(type_in(modelopt, "lm_head.weight") == "bf16");
  CHECK(type_in(modelopt, "layers.1.attn.k_cache") == "f8");
}

TEST_CASE("quantised models: a scheme beside a config of another name is ambiguous") {
  const std::string scheme = write_scratch("quant_config.json", tiny_awq);
  const std::string config = write_scratch("mine.json", tiny("llama"));
  const std::uint64_t plain = 2 * layer_weights + unquantised_rest;
  CHECK_THROWS_WITH(Census(config), Contains("--param quantization=" + scheme));
  CHECK(Census(config, {"quantization=" + scheme}).bytes(Role::weights) == tiny_awq_bytes);
  CHECK(Census(config, {"quantization=none"}).bytes(Role::weights) == plain);
  write_scratch("config.json", tiny("llama"));
  CHECK(Census(config).bytes(Role::weights) == plain);
}

TEST_CASE("quantised models: MLX quantises what its checkpoint has scales for") {
  const std::string config = tiny("llama", R"(, "tie_word_embeddings": true, "quantization":
    {"bits": 4, "group_size": 32, "model.layers.1.mlp.down_proj": {"bits": 8, "group_size": 32}})");
  const std::uint64_t layers = layer_weights / 32 * 20 + 64UL * 96 / 2;
  const std::uint64_t gains = 2UL * 5 * 64;
  CHECK(Census(scratch_json(config)).bytes(Role::weights) == layers + 2 * tiny_head + gains);

  const Census indexed(checkpoint_with("model.safetensors.index.json", R"({"weight_map": {
    "model.embed_tokens.scales": "a", "model.layers.0.mlp.up_proj.scales": "a"}})",
                                       config));
  CHECK(type_in(indexed, "embed.weight") == "i4");
  CHECK(type_in(indexed, "lm_head.weight") == "none");
  CHECK(type_in(indexed, "layers.0.mlp.up.weight") == "i4");
  CHECK(type_in(indexed, "layers.0.mlp.gate.weight") == "bf16");
  CHECK(indexed.ops.back().inputs.at(2).tensor().name == "embed.scales");
}

TEST_CASE("quantised models: exceptions and schemes for some modules are honoured") {
  const Census awq = under_scheme(R"({"quant_method": "awq",
    "modules_to_not_convert": ["v_proj", "layers.1.mlp", "up_proj"]})");
  CHECK(type_in(awq, "layers.0.attn.q_proj.weight") == "i4");
  CHECK(type_in(awq, "layers.0.attn.v_proj.weight") == "bf16");
  CHECK(type_in(awq, "layers.0.mlp.gate.weight") == "i4");
  CHECK(type_in(awq, "layers.0.mlp.up.weight") == "bf16");
  CHECK(type_in(awq, "layers.1.mlp.down.weight") == "bf16");
  CHECK(awq.macs == Census(scratch_json(tiny("llama"))).macs);

  const Census gptq = under_scheme(R"({"quant_method": "gptq", "bits": 4, "lm_head": true,
    "dynamic": {"-:.*\\.0\\..*qkv_proj": {}, "+:.*down_proj": {"bits": 8}},
    "modules_in_block_to_quantize": [["self_attn"], ["mlp.down_proj"]]})");
  CHECK(type_in(gptq, "layers.0.attn.qkv.weight") == "bf16");
  CHECK(type_in(gptq, "layers.1.attn.qkv.weight") == "i4");
  CHECK(type_in(gptq, "layers.1.mlp.up.weight") == "bf16");
  CHECK(type_in(gptq, "layers.1.mlp.down.weight") == "i8");
  CHECK(type_in(gptq, "lm_head.weight") == "i4");
  CHECK(type_in(gptq, "embed.weight") == "bf16");

  const Census groups = under_scheme(R"({"quant_method": "compressed-tensors",
    "ignore": ["re:.*o_proj$", "model.layers.0.mlp.up_proj"], "config_groups": {
      "all": {"targets": ["Linear", "Embedding"], "weights": {"strategy": "channel"}},
      "mlp": {"targets": ["re:.*mlp"], "weights": {"num_bits": 4, "group_size": 32}}}})");
  CHECK(type_in(groups, "layers.0.attn.qkv.weight") == "i8");
  CHECK(type_in(groups, "layers.0.attn.out.weight") == "bf16");
  CHECK(type_in(groups, "layers.0.mlp.up.weight") == "bf16");
  CHECK(type_in(groups, "layers.1.mlp.up.weight") == "i4");
  CHECK(type_in(groups, "lm_head.weight") == "i8");
  CHECK(type_in(groups, "embed.weight") == "i8");

  const Census wrapped(scratch_json(R"({"model_type": "llava", "quantization_config": {
    "quant_method": "fp8", "ignored_layers": ["language_model.model.layers.1.mlp.up_proj"]},
    "text_config": )" + tiny("llama") +
                                    "}"));
  CHECK(type_in(wrapped, "layers.0.mlp.up.weight") == "f8");
  CHECK(type_in(wrapped, "layers.1.mlp.up.weight") == "bf16");
}

TEST_CASE("quantised models: activations and the KV cache have the stated types") {
  const std::string scheme =
      R"({"quant_method": "fp8", "kv_cache_scheme": {"num_bits": 8, "type": "float"}})";
  const Census fp8 = under_scheme(scheme);
  const Operation& up = *std::ranges::find(fp8.ops, "layers.0.mlp.up",
                                           [](const Operation& op) { return op.origin.name; });
  CHECK(up.inputs[0].dtype() == DataType::f8);
  CHECK(up.output.dtype() == DataType::bf16);
  CHECK(type_in(fp8, "layers.0.attn.v_cache") == "f8");
  CHECK(type_in(under_scheme(scheme, {"kv_dtype=f16"}), "layers.0.attn.v_cache") == "f16");
}

TEST_CASE("quantised models: a given type changes only what the scheme quantises") {
  CHECK(bytes_under(tiny_awq, {"weight_dtype=i4"}) == tiny_awq_bytes);
  CHECK(bytes_under(tiny_awq, {"weight_dtype=i8"}) == tiny_awq_bytes + layer_weights / 2);
  CHECK(bytes_under(tiny_awq, {"weight_dtype=bf16"}) == 2 * layer_weights + unquantised_rest);
}

TEST_CASE("quantised models: what is not modelled is refused by name, with no way around") {
  const std::string tensors = R"({"quant_method": "compressed-tensors", )";
  const auto [scheme, message] = GENERATE_COPY(table<std::string, std::string>({
      {R"({"quant_method": "hqq", "bits": 4})", "the method 'hqq' is not modelled"},
      {R"({"quant_algo": "W4A8_AWQ"})", "'W4A8_AWQ' is not modelled"},
      {R"({"quant_algo": "FP8", "kv_cache_quant_algo": "NVFP4"})", "KV cache 'NVFP4'"},
      {R"({"quant_method": "gptq", "bits": 3})", "integers of 3 bits"},
      {R"({"quant_method": "gptq", "bits": 4, "dynamic": {"-:(": {}}})", "regular expression"},
      {R"({"quant_method": "gptq", "bits": 4, "dynamic": {"-:(.+)+\\.router\\.": {}}})",
       "takes too many steps"},
      {R"({"quant_method": "fp8", "store_dtype": "mxfp4"})", "'mxfp4' is not modelled"},
      {R"({"quant_method": "fbgemm_fp8", "weight_fmt": "e2m1"})", "'e2m1' is not modelled"},
      {R"({"quant_method": "fp8", "use_mxfp8": true})", "the MX types are not modelled"},
      {tensors + R"("ignore": ["RowParallelLinear"]})", "the class 'RowParallelLinear'"},
      {R"({"bits": 4})", "'quant_method' is missing"},
      {tensors + R"("sparsity_config": {"format": "sparse-24-bitmask"}})", "sparse-24-bitmask"},
      {tensors + R"("transform_config": {"config_groups": {"u": {}}}})", "a transform"},
      {tensors + R"("config_groups": {"g": {"weights": {"num_bits": 6, "type": "float"}}}})",
       "FP6 is not modelled"},
      {tensors + R"("kv_cache_scheme": {"dynamic": true}})", "scales for each token"},
  }));
  CHECK_THROWS_WITH(under_scheme(scheme, {"weight_dtype=i4"}),
                    Contains(message) && !Contains("--param") && !Contains("did you mean"));
}

TEST_CASE("quantised models: a token reads the scales and zero points with the weights") {
  const std::string config = R"({"model_type": "llama", "num_hidden_layers": 1, "hidden_size": 1024,
    "intermediate_size": 2048, "num_attention_heads": 8, "vocab_size": 8)";
  const std::vector<Result> results =
      run_all({{.workload = config + "}", .params = {"context=1", "weight_dtype=i4"}},
               {.workload = config + R"(, "quantization_config": {"quant_method": "awq"}})",
                .params = {"context=1", "embedding_dtype=i4"}}});
  const auto read = [&](std::size_t run) {
    return memory(results[run], "dram").traffic.reads.bytes.real();
  };
  // 2.5 B for each 64 B of weights.
  CHECK(read(1) / read(0) == Approx(1 + 2.5 / 64).margin(0.003));
}

}  // namespace
}  // namespace millrace::test
