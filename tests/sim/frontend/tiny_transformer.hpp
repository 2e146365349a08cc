#pragma once

#include <cstdint>
#include <string>

namespace millrace::test {

// A Hugging Face config of two layers, with four heads of 16 that share two KV heads.
inline std::string tiny(const std::string& type, const std::string& more = "") {
  return R"({"model_type": ")" + type + R"(", "num_hidden_layers": 2, "hidden_size": 64,
    "intermediate_size": 96, "num_attention_heads": 4, "num_key_value_heads": 2,
    "vocab_size": 100)" +
         more + "}";
}
// Its weights in a layer's matrices, and in its head.
inline constexpr std::uint64_t tiny_layer = 64ULL * (64 + 32 + 32 + 64 + 3 * 96);
inline constexpr std::uint64_t tiny_head = 6400;

}  // namespace millrace::test
