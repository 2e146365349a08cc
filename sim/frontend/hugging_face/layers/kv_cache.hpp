#pragma once

#include <map>

#include "sim/frontend/hugging_face/layers/stack.hpp"

namespace millrace {

// The keys or the values that a group's queries attend to.
struct KvEntries {
  View all;  // The shape is [sequences or pages, KV heads, tokens, size].
  std::uint64_t tokens = 0;
  bool is_token_major = false;  // The tokens come before the heads instead.
  View pages;                   // If it is set, `all` is a pool, and this is [sequences, pages].
};

// Stores a step's new keys or values, and gives those that its queries attend to.
class KvCache {
 public:
  explicit KvCache(Stack& stack) : stack_(stack), builder_(stack.builder), run_(stack.run) {}

  // `fresh` is [sequences, new tokens, KV heads, size].
  KvEntries append(const std::string& name, const SequenceGroup& group, const Block& block,
                   const View& fresh);

 private:
  // Where a layer's tokens lie. A window or a chunk makes the cache a ring buffer.
  struct Ring {
    std::uint64_t length;
    std::uint64_t first_new, kept;  // The last `kept` new tokens are stored, from this slot on.
    std::uint64_t visible;          // The step attends to so many tokens.
  };
  // Holds indices into a pool of pages, which is [pages, KV heads, page size, size].
  struct PageTable {
    View pages;
    View slots;  // The shape is [sequences, kept tokens, KV heads]; a slot is a row of the pool.
  };

  View as_cached(const std::string& name, const View& fresh);
  const PageTable& page_table(const SequenceGroup& group, const Ring& ring, std::uint64_t heads);

  Stack& stack_;
  LayerBuilder& builder_;
  const Inference& run_;
  // The key is a group's first sequence and the ring's length.
  std::map<std::pair<std::uint64_t, std::uint64_t>, PageTable> page_tables_;
};

}  // namespace millrace
