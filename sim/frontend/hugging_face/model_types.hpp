#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace millrace {

// A `model_type`, with the values that its class in transformers 4.57 gives to absent keys.
struct ModelType {
  enum class Family { llama, phi3, gemma, qwen2, qwen3, gpt2, bigcode, bert, roberta, distilbert };

  std::string_view name;
  Family family;
  std::uint64_t layers, hidden;
  std::uint64_t inner;  // 0 means four times `hidden`.
  std::uint64_t heads, vocabulary, positions;
  std::uint64_t kv_heads = 0;   // 0 means as many as `heads`.
  std::uint64_t head_size = 0;  // 0 means `hidden` / `heads`.
  std::uint64_t window = 0;     // 0 means no sliding window.
  std::uint64_t first_sliding_layer = 0;
};

inline constexpr auto model_types = [] {
  using enum ModelType::Family;
  return std::to_array<ModelType>({
      {"llama", llama, 32, 4096, 11008, 32, 32000, 2048},
      {"mistral", llama, 32, 4096, 14336, 32, 32000, 131072, 8, 0, 4096},
      {"ministral", llama, 32, 4096, 14336, 32, 32000, 131072, 8, 0, 4096},
      {"phi3", phi3, 32, 3072, 8192, 32, 32064, 4096},
      {"gemma", gemma, 28, 3072, 24576, 16, 256000, 8192, 16, 256},
      {"qwen2", qwen2, 32, 4096, 22016, 32, 151936, 32768, 32, 0, 4096, 28},
      {"qwen2_vl", qwen2, 80, 8192, 29568, 64, 152064, 32768, 8, 0, 4096, 80},
      {"qwen2_5_vl", qwen2, 80, 8192, 29568, 64, 152064, 32768, 8, 0, 4096, 80},
      {"qwen3", qwen3, 32, 4096, 22016, 32, 151936, 32768, 32, 128, 4096, 28},
      {"qwen3_vl", qwen3, 32, 4096, 22016, 32, 151936, 128000, 32, 128},
      {"gpt2", gpt2, 12, 768, 0, 12, 50257, 1024},
      {"gpt_bigcode", bigcode, 12, 768, 0, 12, 50257, 1024},
      {"bert", bert, 12, 768, 3072, 12, 30522, 512},
      {"roberta", roberta, 12, 768, 3072, 12, 50265, 512},
      {"xlm-roberta", roberta, 12, 768, 3072, 12, 30522, 512},
      {"camembert", roberta, 12, 768, 3072, 12, 30522, 512},
      {"distilbert", distilbert, 6, 768, 3072, 12, 30522, 512},
  });
}();

// Maps another name to one of `model_types`. The name is the text model's own or, where the
// `text_config` has none, its multimodal wrapper's.
struct ModelTypeAlias {
  std::string_view name, stands_for;
};
inline constexpr auto text_type_aliases =
    std::to_array<ModelTypeAlias>({{"qwen2_vl_text", "qwen2_vl"},
                                   {"qwen2_5_vl_text", "qwen2_5_vl"},
                                   {"qwen3_vl_text", "qwen3_vl"}});
inline constexpr auto wrapper_text_types =
    std::to_array<ModelTypeAlias>({{"llava", "llama"},
                                   {"llava_next", "llama"},
                                   {"llava_onevision", "qwen2"},
                                   {"idefics2", "mistral"},
                                   {"idefics3", "llama"},
                                   {"mistral3", "mistral"},
                                   {"paligemma", "gemma"}});

}  // namespace millrace
