#pragma once

#include "sim/frontend/hugging_face/layer_builder.hpp"
#include "sim/frontend/hugging_face/transformer.hpp"

namespace millrace {

// Builds the operations between a layer's QKV projection and its output projection.
class Attention {
 public:
  Attention(LayerBuilder& builder, const Transformer& model, const Inference& run);

  // Each view is [batch, tokens, heads, head size].
  struct Heads {
    View queries, keys, values;
  };
  // Returns [batch x tokens, heads x head size].
  View add(const std::string& name, const Heads& heads, std::uint64_t window);

 private:
  // Holds indices into a pool of pages, which is [pages, kv_heads, page size, head size].
  struct PageTable {
    View pages;  // The shape is [batch, pages per sequence].
    View slots;  // The shape is [batch, new tokens, kv_heads]; a slot is one row of the pool.
  };

  View with_norm_and_rope(const std::string& name, View heads);
  View append(const std::string& name, const View& fresh);
  View as_cached(const std::string& name, const View& fresh);
  View append_contiguous(const std::string& name, const View& stored);
  View append_to_pages(const std::string& name, const View& stored);

  // Returns the cache's length in tokens. In decoding, a sliding window makes it a ring buffer.
  std::uint64_t length() const;
  std::uint64_t first_new_slot() const;
  const PageTable& page_table();

  LayerBuilder& builder_;
  const Transformer& model_;
  const Inference& run_;
  View rotations_;
  std::map<std::uint64_t, PageTable> page_tables_;  // The key is the cache's length.
  std::uint64_t window_ = 0;                        // It belongs to the layer that is being built.
};

}  // namespace millrace
