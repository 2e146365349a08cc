#include "sim/frontend/hugging_face/family.hpp"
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
  for (const Cells& row : expected_rows(folder)) {
    INFO(row[0]);
    const ModelInfo model = *open_workload(folder / row[0], {"context=128"})->info().model;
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
