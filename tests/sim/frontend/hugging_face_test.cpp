#include <set>

#include "tests/sim/frontend/census.hpp"
#include "tests/sim/frontend/tiny_transformer.hpp"
#include "tests/sim/support/lab.hpp"
#include "tests/sim/support/program.hpp"
#include "tests/sim/support/scratch.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

using Catch::Contains;

// Of both products of both layers, for each query and key that meet.
constexpr std::uint64_t tiny_pair = 2ULL * 2 * 64;

const std::string gpt2 = R"({"model_type": "gpt2", "n_layer": 12, "n_embd": 768, "n_head": 12,
  "n_inner": null, "n_positions": 1024, "vocab_size": 50257, "activation_function": "gelu_new"})";

Census census(const std::string& config, const std::vector<std::string>& params = {}) {
  return Census(scratch_json(config), params);
}

std::uint64_t parameters(const std::string& config) {
  return census(config).elements(Role::weights);
}

TEST_CASE("hugging face: the weights are the published parameter counts") {
  CHECK(Census("llama-3.2-1b").bytes(Role::weights) == 2 * 1'235'814'400ULL);
  CHECK(Census("llama-3.1-8b").elements(Role::weights) == 8'030'261'248);
  CHECK(Census("bert-base").elements(Role::weights) == 109'482'240);
  CHECK(parameters(gpt2) == 124'439'808);
  CHECK(parameters(R"({"model_type": "mistral", "num_hidden_layers": 32, "hidden_size": 4096,
    "intermediate_size": 14336, "num_attention_heads": 32, "num_key_value_heads": 8,
    "vocab_size": 32000, "sliding_window": null})") == 7'241'732'096);
  CHECK(parameters(R"({"model_type": "qwen2", "num_hidden_layers": 24, "hidden_size": 896,
    "intermediate_size": 4864, "num_attention_heads": 14, "num_key_value_heads": 2,
    "vocab_size": 151936, "tie_word_embeddings": true})") == 494'032'768);
  CHECK(parameters(R"({"model_type": "qwen3", "num_hidden_layers": 28, "hidden_size": 1024,
    "intermediate_size": 3072, "num_attention_heads": 16, "num_key_value_heads": 8, "head_dim": 128,
    "vocab_size": 151936, "tie_word_embeddings": true})") == 596'049'920);
  CHECK(parameters(R"({"model_type": "distilbert", "n_layers": 6, "dim": 768, "hidden_dim": 3072,
    "n_heads": 12, "vocab_size": 30522})") == 66'362'880);
  CHECK(parameters(R"({"model_type": "roberta", "num_hidden_layers": 12, "hidden_size": 768,
    "intermediate_size": 3072, "num_attention_heads": 12, "vocab_size": 50265,
    "max_position_embeddings": 514, "type_vocab_size": 1})") == 124'645'632);
  // Llama 2 7B, which has every default.
  CHECK(parameters(R"({"model_type": "llava", "text_config": {"model_type": "llama"}})") ==
        6'738'415'616);
}

TEST_CASE("hugging face: absent keys take the defaults of their own model type") {
  const auto of_type = [](const std::string& type) {
    return parameters(R"({"model_type": ")" + type + R"("})");
  };
  // The published counts of Mistral 7B, Gemma 7B, Phi-3 mini, GPT-2 and BERT-base.
  CHECK(of_type("mistral") == 7'241'732'096);
  CHECK(of_type("gemma") == 8'537'680'896);
  CHECK(of_type("phi3") == 3'821'079'552);
  CHECK(of_type("gpt2") == 124'439'808);
  CHECK(of_type("bert") == 109'482'240);
  CHECK(parameters(R"({"model_type": "idefics2", "text_config": {}})") == 7'241'732'096);

  const auto keys_seen = [](const std::string& config) {
    return (census(config, {"context=5000"}).macs - 2 * tiny_layer - tiny_head) / tiny_pair;
  };
  CHECK(keys_seen(tiny("mistral")) == 4096);
  CHECK(keys_seen(tiny("mistral", R"(, "sliding_window": null)")) == 5000);
  CHECK(keys_seen(tiny("phi3")) == 5000);
  CHECK(keys_seen(tiny("qwen2", R"(, "use_sliding_window": true, "max_window_layers": 0)")) ==
        4096);
}

TEST_CASE("hugging face: the architecture decides what follows the last layer") {
  const auto head_macs = [](const std::string& name, const std::string& more = "") {
    const std::string config = tiny("llama", R"(, "architectures": [")" + name + R"("])" + more);
    return census(config, {"phase=prefill", "context=10"}).macs - 20 * tiny_layer - 55 * tiny_pair;
  };
  CHECK(head_macs("LlamaForCausalLM") == tiny_head);
  CHECK(head_macs("LlamaModel") == 0);
  CHECK(head_macs("LlamaForSequenceClassification", R"(, "id2label": {"0": "good"})") == 64);
  CHECK(head_macs("LlamaForTokenClassification") == 10UL * 2 * 64);
}

TEST_CASE("hugging face: only the stated share of a head is rotated") {
  std::uint64_t rotated = 0;
  for (const Operation& op : census(tiny("phi3", R"(, "partial_rotary_factor": 0.75)")).ops) {
    if (op.op_name() == "rope") rotated += op.output.elements();
  }
  // Layers x query and key heads x three quarters of 16.
  CHECK(rotated == 2UL * (4 + 2) * 12);
}

TEST_CASE("hugging face: MACs follow the formulas") {
  const std::uint64_t layer = 2048ULL * (2048 + 512 + 512 + 2048 + 3 * 8192);
  const std::uint64_t head = 2048ULL * 128256;
  CHECK(Census("llama-3.2-1b", {"phase=decode", "context=777", "batch=3"}).macs ==
        3 * (16 * (layer + 2ULL * 777 * 2048) + head));
  CHECK(Census("llama-3.2-1b", {"phase=prefill", "context=100", "batch=2", "layers=5"}).macs ==
        2 * (5ULL * 100 * (layer + 101ULL * 2048) + head));
  const std::uint64_t square = 768ULL * 768;
  CHECK(Census("bert-base", {"context=384"}).macs ==
        12ULL * 384 * (12 * square + 2ULL * 384 * 768) + square);
  CHECK(census(gpt2).macs == 12 * (12 * square + 2ULL * 1024 * 768) + 768ULL * 50257);
}

TEST_CASE("hugging face: attention counts only the keys that a query sees") {
  const auto pairs = [](const std::string& config, std::uint64_t tokens) {
    const Census all =
        census(config, {tokens == 1 ? "phase=decode" : "phase=prefill", "context=40"});
    return (all.macs - 2 * tokens * tiny_layer - tiny_head) / tiny_pair;
  };
  const std::string window = R"(, "sliding_window": 10)";
  CHECK(pairs(tiny("llama"), 40) == 40 * 41 / 2);
  CHECK(pairs(tiny("mistral", window), 40) == 40 * 10 - 45);
  CHECK(pairs(tiny("mistral", window), 1) == 10);
  const std::string both_ways = R"(, "is_causal": false)";
  CHECK(pairs(tiny("llama", both_ways), 40) == 40UL * 40);
  CHECK(pairs(tiny("mistral", window + both_ways), 40) == 40 * 19 - 2 * 45);
  CHECK(pairs(tiny("qwen2", window), 1) == 40);
  CHECK(pairs(tiny("qwen2", window + R"(, "use_sliding_window": true, "max_window_layers": 1)"),
              1) == (40 + 10) / 2);
  CHECK(
      pairs(tiny("mistral", window + R"(, "layer_types": ["sliding_attention", "full_attention"])"),
            1) == (10 + 40) / 2);
}

TEST_CASE("hugging face: a decode step reads each KV head once, and writes one token") {
  for (const char* kind : {"kv_cache=contiguous", "kv_cache=paged"}) {
    std::uint64_t read = 0;
    std::uint64_t written = 0;
    for (const Operation& op :
         census(tiny("llama"), {"context=64", "batch=3", "kv_dtype=f8", kind}).ops) {
      const auto is_cache = [](const View& view) {
        return view.tensor().name.find("_cache") != std::string::npos;
      };
      if (is_cache(op.output)) written += op.moved_bytes().count();
      op.for_each_read([&](const View& view) {
        if (is_cache(view)) read += view.bytes().count();
      });
    }
    // Layers x keys and values x sequences x KV heads x head size.
    CHECK(written == 2ULL * 2 * 3 * 2 * 16);
    CHECK(read == written * 64);
  }
}

TEST_CASE("hugging face: a new token goes into the last of its sequence's scattered pages") {
  const Census all = census(tiny("llama"), {"context=35", "batch=2", "page_size=8"});
  const auto values = [&](const std::string& name) {
    return (*std::ranges::find(all.tensors, name, &Tensor::name))->values->list;
  };
  const std::vector<std::int64_t> pages = values("pages");
  REQUIRE(std::set(pages.begin(), pages.end()).size() == 2UL * 5);
  CHECK_FALSE(std::is_sorted(pages.begin(), pages.begin() + 5));
  // Each of two sequences has two KV heads in a page.
  for (std::int64_t i = 0; i < 4; ++i)
    CHECK(values("slots")[i] == (pages[i / 2 * 5 + 4] * 2 + i % 2) * 8 + 34 % 8);
}

TEST_CASE("hugging face: types come from the config, unless they are given") {
  const auto bytes = [](const std::string& more, const std::vector<std::string>& params) {
    return census(tiny("llama", more), params).bytes(Role::weights);
  };
  const std::uint64_t gains = 5ULL * 64;
  const std::uint64_t matrices = 2 * (tiny_layer + tiny_head);
  CHECK(bytes(R"(, "torch_dtype": "float32")", {}) == 4 * (matrices + gains));
  CHECK(bytes(R"(, "dtype": "float32")", {"dtype=i8"}) == matrices + gains);
  CHECK(bytes("", {"weight_dtype=i4"}) == matrices / 2 + 2 * gains);
}

TEST_CASE("hugging face: what is not modelled is refused by name") {
  CHECK_THROWS_WITH(census(tiny("llama", R"(, "num_local_experts": 8)")),
                    Contains("num_local_experts: a mixture of experts"));
  CHECK_THROWS_WITH(census(tiny("mamba")), Contains("model type 'mamba' is not modelled"));
  CHECK_THROWS_WITH(
      census(tiny("llama", R"(, "attention_chunk_size": 8)")),
      Contains("attention_chunk_size: chunked attention in this family is not modelled"));
  CHECK_THROWS_WITH(census(tiny("llama", R"(, "architectures": ["LlamaForCausalLMEagle3"])")),
                    Contains("the head of 'LlamaForCausalLMEagle3'"));
  CHECK_THROWS_WITH(census(tiny("llama", R"(, "is_causal": false)"), {"phase=decode"}),
                    Contains("does not decode"));
  CHECK_THROWS_WITH(census(tiny("llama", R"(, "hidden_act": "xielu")")), Contains("xielu"));
  CHECK_THROWS_WITH(census(tiny("bert", R"(, "position_embedding_type": "relative_key")")),
                    Contains("'relative_key' is not modelled"));
  CHECK_THROWS_WITH(census(R"({"model_type": "llama", "Hidden_Size": 64})"),
                    Contains("write this key as 'hidden_size'"));
  CHECK_THROWS_WITH(Census("bert-base", {"phase=decode"}), Contains("does not decode"));
  CHECK_THROWS_WITH(Census("bert-base", {"context=513"}), Contains("only 512 positions"));
  CHECK_THROWS_WITH(Census("bert-base", {"contxt=5"}), Contains("did you mean 'context'?"));
}

TEST_CASE("hugging face: warnings go to standard error") {
  const Outcome outcome = run_program(
      {"run", "generic", scratch_json(tiny("bert", R"(, "architectures": ["BertForMaskedLM"])"))});
  CHECK(outcome.status == 0);
  CHECK_THAT(outcome.err, Contains("warning") && Contains("task head of 'BertForMaskedLM'"));
}

TEST_CASE("hugging face: every form runs, with its bytes verified") {
  std::vector<Experiment> experiments;
  const auto add = [&](const std::string& config, std::vector<std::string> params) {
    params.insert(params.end(), {"context=21", "batch=2", "query_block=8"});
    experiments.push_back({.workload = scratch_json(config), .params = params, .verify = true});
  };
  for (const char* phase : {"phase=prefill", "phase=decode"}) {
    add(tiny("qwen3"), {phase, "weight_dtype=i4", "kv_dtype=i8"});
    add(tiny("mistral", R"(, "sliding_window": 10)"), {phase, "page_size=4"});
    add(tiny("phi3", R"(, "partial_rotary_factor": 0.5, "quantization_config": {
      "quant_method": "fp8", "weight_block_size": [32, 32], "kv_cache_scheme": "fp8"})"),
        {phase});
    add(tiny("llama", R"(, "tie_word_embeddings": true, "quantization": {"bits": 4,
      "group_size": 32, "model.embed_tokens": true, "model.layers.0.self_attn.v_proj": false})"),
        {phase});
    add(R"({"model_type": "gpt_bigcode", "n_layer": 1, "n_embd": 32, "n_head": 2, "vocab_size": 9})",
        {phase, "dtype=i4"});
  }
  add(tiny("bert"), {});
  const std::vector<Result> results = run_all(experiments);
  for (std::size_t i = 0; i < results.size(); ++i) {
    CHECK(results[i].macs == Census(experiments[i].workload, experiments[i].params).macs);
  }
}

}  // namespace
}  // namespace millrace::test
