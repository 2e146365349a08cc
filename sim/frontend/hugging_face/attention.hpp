#pragma once

#include "sim/frontend/hugging_face/layer_builder.hpp"
#include "sim/frontend/hugging_face/transformer.hpp"

namespace millrace {

// What lies between a layer's QKV projection and its output projection. The queries that share a
// KV head are rows of one product, so that head is read once.
class Attention {
 public:
  Attention(LayerBuilder& builder, const Transformer& model, const Inference& run);

  // Each is [batch, tokens, kv_heads, its heads for each of those, head size].
  struct Heads {
    View queries, keys, values;
  };
  // Returns [batch x tokens, heads x head size].
  View add(const std::string& name, const Heads& heads, std::uint64_t window);

 private:
  // Each is [batch, kv_heads, rows, head size].
  struct Operands {
    View queries, keys, values, result;
  };
  // Indices into a pool of pages, which is [pages, kv_heads, page size, head size].
  struct PageTable {
    View pages;  // [batch, kv_heads, pages of a sequence]
    View slots;  // [batch, new tokens, kv_heads]: rows of one head size
  };

  View with_position(const std::string& name, View heads);
  View heads_first(const std::string& name, const View& heads, const View& to = {});
  View append(const std::string& name, const View& fresh);
  View as_cached(const std::string& name, const View& fresh);
  View append_in_line(const std::string& name, const View& stored);
  View append_to_pages(const std::string& name, const View& stored);
  void attend(const Operands& all);
  void attend_to_pages(const Operands& all);

  // Of the cache, in tokens. In decoding, a sliding window makes it a ring.
  std::uint64_t length() const;
  std::uint64_t first_new_slot() const;
  const PageTable& page_table();

  LayerBuilder& builder_;
  const Transformer& model_;
  const Inference& run_;
  std::uint64_t group_;  // query heads for each KV head
  View rotations_;
  std::map<std::uint64_t, PageTable> page_tables_;  // by length
  // Of the layer in hand.
  std::string name_;
  std::uint64_t window_ = 0;
};

}  // namespace millrace
