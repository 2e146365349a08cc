#include "sim/frontend/hugging_face/family.hpp"
#include "sim/frontend/inspect.hpp"
#include "sim/ir/model_info.hpp"
#include "tests/sim/frontend/census.hpp"
#include "tests/sim/frontend/expected_rows.hpp"
#include "tests/sim/frontend/tiny_transformer.hpp"
#include "tests/sim/support/lab.hpp"
#include "tests/sim/support/scratch.hpp"
#include "tests/support/places.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

using Catch::Contains;

ModelInfo figures_of(const std::string& config, const std::vector<std::string>& params = {}) {
  return *open_workload(scratch_json(config), params)->info().model;
}

std::string typed(const std::string& type, const std::string& more = "") {
  return R"({"model_type": ")" + type + '"' + more + "}";
}

const std::string tiny_latent = tiny("deepseek_v3", R"(, "kv_lora_rank": 32, "q_lora_rank": 24,
  "qk_nope_head_dim": 16, "qk_rope_head_dim": 8, "v_head_dim": 12, "first_k_dense_replace": 2)");
const std::string tiny_mamba = typed("mamba2", R"(, "num_hidden_layers": 2, "hidden_size": 32,
  "head_dim": 8, "state_size": 16, "n_groups": 2, "chunk_size": 8, "vocab_size": 100,
  "time_step_limit": [0.0, Infinity])");
const std::string tiny_delta = tiny("qwen3_5", R"(, "head_dim": 16, "full_attention_interval": 2,
  "linear_num_key_heads": 2, "linear_num_value_heads": 4, "linear_key_head_dim": 8,
  "linear_value_head_dim": 12)");
const std::string tiny_t5 = typed("t5", R"(, "num_layers": 1, "d_model": 32, "d_ff": 48, "d_kv": 8,
  "num_heads": 2, "vocab_size": 100)");

TEST_CASE("families: every description can be read with its defaults") {
  for (const std::string& type : model_types()) {
    INFO(type);
    CHECK(figures_of(typed(type, R"(, "num_experts_per_tok": 2, "head_dim": 64)"), {"layers=4"})
              .macs > 0);
  }
}

TEST_CASE("families: the parameters are the published counts") {
  const auto count = [](const std::string& type, const std::string& more = "") {
    return figures_of(typed(type, more)).parameters;
  };
  CHECK(count("t5") == 60'506'624);
  // Flan-T5 small.
  CHECK(count("t5", R"(, "d_ff": 1024, "num_layers": 8, "num_heads": 6,
    "feed_forward_proj": "gated-gelu", "tie_word_embeddings": false)") == 76'961'152);
  CHECK(count("whisper") == 37'760'640);
  CHECK(figures_of(typed("whisper"), {"phase=decode"}).parameters == 37'760'640);
  CHECK(count("opt") == 125'239'296);
  CHECK(count("opt", R"(, "hidden_size": 1024, "num_hidden_layers": 24, "ffn_dim": 4096,
    "num_attention_heads": 16, "word_embed_proj_dim": 512, "do_layer_norm_before": false)") ==
        331'196'416);
  CHECK(count("falcon") == 6'921'720'704);
  CHECK(count("falcon", R"(, "hidden_size": 8192, "num_hidden_layers": 60, "num_kv_heads": 8,
    "num_attention_heads": 128, "new_decoder_architecture": true)") == 41'303'293'952);
  CHECK(count("vit") == 86'389'248);
  CHECK(count("vit", R"(, "architectures": ["ViTForImageClassification"], "num_labels": 1000)") ==
        86'567'656);
  CHECK(count("clip") == 151'277'313);
  CHECK(count("gemma2") == 2'614'341'888);
  CHECK(count("mixtral") == 46'702'792'704);
  CHECK(count("qwen2_moe") == 14'315'784'192);
  CHECK(count("mamba2") == 7'285'403'648);
  CHECK(Census("olmoe-1b-7b").info.model->parameters == 6'919'161'856);
}

TEST_CASE("families: real configs have the figures that were counted for them") {
  const std::filesystem::path folder = source_path("../shared/reference/hf");
  // The table leaves these blank. Their parameters and MACs were worked out from the configs.
  const std::map<std::string, std::pair<std::uint64_t, std::uint64_t>> worked_out{
      {"qwen3-next-80B-A3B.json", {79'674'391'296, 3'631'579'136}},
      {"Qwen3.5-27B.json", {26'895'998'464, 25'760'366'592}},
      {"Nemotron-H-56B-Base-8K.json", {56'324'350'464, 55'717'134'336}},
      {"mamba2_1B.json", {1'371'839'488, 1'355'284'480}}};
  for (const Cells& row : expected_rows(folder)) {
    INFO(row[0]);
    const ModelInfo model = *open_workload(folder / row[0], {"context=128"})->info().model;
    if (const auto found = worked_out.find(row[0]); found != worked_out.end()) {
      CHECK(model.parameters == found->second.first);
      CHECK(model.macs == found->second.second);
    }
    if (row[1].empty()) continue;
    CHECK(static_cast<double>(model.parameters) == Approx(std::stod(row[1])).epsilon(0.005));
    CHECK(static_cast<double>(model.active_parameters()) ==
          Approx(std::stod(row[2])).epsilon(0.005));
    CHECK(static_cast<double>(model.macs) == Approx(std::stod(row[3])).epsilon(0.03));
  }
}

TEST_CASE("families: an unknown type of DeepSeek's class is read as that") {
  const std::string more = R"(, "architectures": ["DeepseekV3ForCausalLM"])";
  CHECK(figures_of(typed("someones_own", more), {"layers=1"}).parameters ==
        figures_of(typed("deepseek_v3"), {"layers=1"}).parameters);
  CHECK_THROWS_WITH(figures_of(typed("someones_own", more + R"(, "index_topk": 2048)")),
                    Contains("sparse attention is not modelled"));
  CHECK_THROWS_WITH(figures_of(typed("deepseek_v3", R"(, "moe_layer_freq": 2)")),
                    Contains("moe_layer_freq: '2' is not modelled"));
  CHECK_THROWS_WITH(figures_of(typed("nemotron_h", R"(, "hybrid_override_pattern": "MX")")),
                    Contains("only the letters"));
}

TEST_CASE("families: latent attention caches one short row for each token") {
  constexpr std::uint64_t projections =
      64 * 24 + 24 * 4 * 24 + 64 * 40 + 32 * 4 * (16 + 12) + 4 * 12 * 64 + 3 * 64 * 96;
  const ModelInfo decode = figures_of(tiny_latent, {"context=50", "batch=3"});
  CHECK(decode.kv_bytes == Bytes{2ULL * 3 * 50 * 40 * 2});
  CHECK(decode.macs == 3 * (2 * (projections + 4ULL * 50 * (40 + 32)) + tiny_head));
  CHECK(figures_of(tiny_latent, {"phase=prefill", "context=10"}).macs ==
        2 * (10 * projections + 4ULL * 55 * (24 + 12)) + tiny_head);
}

TEST_CASE("families: sliding, chunked and full layers each keep what they need") {
  constexpr Bytes token{2ULL * 2 * 16 * 2};
  const std::string gemma = tiny("gemma2", R"(, "head_dim": 16, "sliding_window": 10)");
  CHECK(figures_of(gemma, {"context=100"}).kv_bytes == token * (10 + 100));
  CHECK(figures_of(gemma, {"context=100", "phase=prefill"}).kv_bytes == token * (10 + 100));

  const std::string chunked = tiny("llama4_text", R"(, "head_dim": 16, "moe_layers": [],
    "intermediate_size_mlp": 96, "attention_chunk_size": 8, "no_rope_layers": [1, 0])");
  const auto pairs = [&](const char* phase, std::uint64_t tokens) {
    return (figures_of(chunked, {phase, "context=20"}).macs - 2 * tokens * tiny_layer - tiny_head) /
           128;
  };
  CHECK(pairs("phase=decode", 1) == 4 + 20);
  CHECK(pairs("phase=prefill", 20) == (36 + 36 + 10) + 210);
}

TEST_CASE("families: a recurrent layer's state and work do not grow with the context") {
  // The inner width is 64, in 8 heads, and the convolution has 64 + 2 x 2 x 16 channels.
  constexpr std::uint64_t matrices = 32 * (64 + 128 + 8) + 64 * 32;
  for (const char* context : {"context=5", "context=5000"}) {
    const ModelInfo mamba = figures_of(tiny_mamba, {context});
    CHECK(mamba.parameters == 2 * (matrices + 128ULL * 5 + 3ULL * 8 + 64 + 32) + 2ULL * 3200 + 32);
    CHECK(mamba.kv_bytes == Bytes{2ULL * 2 * (64 * 16 + 3 * 128)});
    CHECK(mamba.macs == 2 * (matrices + 2ULL * 64 * 16) + 3200);
  }
  // One layer has the delta rule, with a state in f32. The other has gated attention.
  const ModelInfo delta = figures_of(tiny_delta, {"context=7"});
  constexpr std::uint64_t linear = 64 * (16 + 16 + 48 + 48 + 8) + 48 * 64 + 3 * 64 * 96;
  CHECK(delta.macs == linear + 3ULL * 48 * 8 + tiny_layer + 64ULL * 64 + 128ULL * 7 + tiny_head);
  CHECK(delta.kv_bytes == Bytes{4 * 48 * 8 + 2 * 3 * 80 + 2 * 2 * 32 * 7});
}

TEST_CASE(
    "families: a decoder projects its encoder's result once, and attends to it in each step") {
  constexpr std::uint64_t attention = 4ULL * 32 * 16;
  constexpr std::uint64_t mlp = 2ULL * 32 * 48;
  constexpr std::uint64_t step = attention + attention / 2 + mlp + 3200;
  const ModelInfo decode = figures_of(tiny_t5, {"phase=decode", "context=5", "source=20"});
  CHECK(decode.macs == step + 32ULL * (5 + 20));
  CHECK(decode.kv_bytes == Bytes{2ULL * 2 * 16 * (5 + 20)});
  CHECK(figures_of(tiny_t5, {"context=1", "source=20"}).macs ==
        20 * (attention + mlp + 32ULL * 20) + 20 * attention / 2 + step + 32ULL * (1 + 20));
}

TEST_CASE("families: a request's prompt goes to the encoder") {
  CHECK(figures_of(tiny_t5, {"output_tokens=3"}).macs ==
        figures_of(tiny_t5, {"output_tokens=3", "context=1", "source=128"}).macs);
  const auto warnings = [](const std::vector<std::string>& params) {
    return open_workload(scratch_json(tiny_t5), params)->info().warnings;
  };
  CHECK_THAT(warnings({"context=9", "output_tokens=3"}).at(0), Contains("the encoder takes 128"));
  CHECK_THAT(warnings({"lengths=4,9", "output_tokens=3"}).at(0), Contains("the encoder takes 9"));
  CHECK(warnings({"context=9", "source=4"}).empty());

  const auto whisper = open_to_inspect(scratch_json(typed("whisper")), {"output_tokens=400"});
  CHECK(inspect(*whisper).kv_bytes == Bytes{4ULL * 2 * 384 * 2 * (400 + 1500)});
  CHECK_THAT(whisper->info().warnings.at(1), Contains("defaults of the encoder of 'whisper'"));
}

TEST_CASE("families: the other names of keys and classes count") {
  const auto count = [](const std::string& type, const std::string& more) {
    return figures_of(typed(type, more)).parameters;
  };
  CHECK(count("clip", R"(, "projection_dim": 768, "text_config": {"num_hidden_layers": 1},
    "text_config_dict": {"hidden_size": 768, "intermediate_size": 3072, "num_attention_heads": 12},
    "vision_config_dict": {"hidden_size": 1024, "intermediate_size": 4096, "patch_size": 14,
      "num_attention_heads": 16, "num_hidden_layers": 24})") == 427'616'513);
  CHECK(count("clip", R"(, "architectures": ["CLIPVisionModel"])") == 87'456'000);
  CHECK(count("clip", R"(, "architectures": ["CLIPTextModel"])") == 63'165'952);
  CHECK(count("clip", R"(, "architectures": ["CLIPTextModelWithProjection"])") ==
        63'165'952 + 512 * 512);

  // The convolution of the one Mamba layer has 128 x 64 + 2 x 8 x 128 channels.
  CHECK(count("nemotron_h", "") - count("nemotron_h", R"(, "mamba_conv_bias": false)") == 10'240);
  const auto prefill = [](const std::string& more) {
    return figures_of(typed("nemotron_h", more), {"phase=prefill", "layers=1"}).macs;
  };
  CHECK(prefill(R"(, "mamba_chunk_size": 32)") == prefill(R"(, "chunk_size": 32)"));
  CHECK(prefill(R"(, "mamba_chunk_size": 32)") < prefill(""));

  CHECK_THROWS_WITH(count("qwen3_5", R"(, "attn_output_gate": false)"),
                    Contains("attn_output_gate: 'false' is not modelled"));
  for (const char* type : {"llama", "mixtral", "llama4_text"}) {
    CHECK_THROWS_WITH(count(type, R"(, "intermediate_size": null)"), Contains("intermediate_size"));
  }
  CHECK_THROWS_WITH(figures_of(tiny_delta, {"dtype=f4"}), Contains("do not fill whole bytes"));
}

TEST_CASE("families: counting gives the figures of the whole workload") {
  const std::string experts = tiny("mixtral", R"(, "sliding_window": 13, "quantization_config":
    {"quant_method": "fp8", "activation_scheme": "static"})");
  const std::string chunked = tiny("llama4_text", R"(, "head_dim": 16, "attention_chunk_size": 4,
    "intermediate_size_mlp": 96, "no_rope_layers": [1, 0], "num_local_experts": 2)");
  const std::vector<std::vector<std::string>> settings{
      {"lengths=11,3,11", "output_tokens=7"},
      {"context=5", "output_tokens=6", "phase=decode", "page_size=4", "layers=1"},
      {"context=137", "batch=2", "phase=prefill", "iterations=3", "page_size=4"}};
  for (const std::string& config :
       {tiny_latent, tiny_mamba, tiny_delta, tiny_t5, experts, chunked}) {
    for (const std::vector<std::string>& params : settings) {
      INFO(config << params[0]);
      const ModelInfo built = figures_of(config, params);
      const auto workload = open_to_inspect(scratch_json(config), params);
      CHECK_FALSE(workload->next().has_value());
      const ModelInfo counted = inspect(*workload);
      CHECK(counted.macs == built.macs);
      CHECK(counted.parameters == built.parameters);
      CHECK(counted.idle_parameters == built.idle_parameters);
      CHECK(counted.weight_bytes == built.weight_bytes);
      CHECK(counted.kv_bytes == built.kv_bytes);
    }
  }
  CHECK_THROWS_WITH(figures_of(tiny_mamba, {"phase=prefill", "context=8000000"}),
                    Contains("lower 'batch', 'context'"));
}

TEST_CASE("families: every kind of layer runs, with its bytes verified") {
  const std::string image = R"("image_size": 16, "patch_size": 8, "num_hidden_layers": 1,
    "hidden_size": 32, "intermediate_size": 48, "num_attention_heads": 2)";
  std::vector<Experiment> experiments;
  const auto add = [&](const std::string& config, std::vector<std::string> params) {
    experiments.push_back({.workload = scratch_json(config), .params = params, .verify = true});
  };
  const std::vector<std::string> request{"lengths=11,3,11", "output_tokens=2"};
  for (const std::string& config :
       {tiny_latent, tiny_mamba, tiny_delta, tiny_t5,
        tiny("gemma2", R"(, "head_dim": 16, "sliding_window": 4)"),
        tiny("falcon", R"(, "alibi": true)"),
        tiny("llama4_text",
             R"(, "head_dim": 16, "attention_chunk_size": 4, "intermediate_size_mlp": 96,
          "interleave_moe_layer_step": 2, "num_local_experts": 2)")}) {
    add(config, request);
  }
  add(tiny_latent, {"context=9", "page_size=4", "weight_dtype=mxfp4"});
  add(typed("whisper",
            R"(, "d_model": 24, "encoder_layers": 1, "decoder_layers": 1, "vocab_size": 9,
    "encoder_ffn_dim": 8, "decoder_ffn_dim": 8, "max_source_positions": 6)"),
      {"context=2"});
  add(typed("clip", R"(, "projection_dim": 8, "vision_config": {)" + image +
                        R"(}, "text_config": {"vocab_size": 9, )" + image + "}"),
      {"batch=2", "context=5"});
  const std::vector<Result> results = run_all(experiments);
  for (const Result& result : results) CHECK(result.macs == result.workload.model->macs);
}

}  // namespace
}  // namespace millrace::test
