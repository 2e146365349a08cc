#pragma once

#include <initializer_list>

#include "sim/io/json/node.hpp"

namespace millrace {

inline constexpr std::uint64_t largest_model_size = 1U << 24U;

// The first of `keys` that the object has.
std::optional<Node> find_any(const Node& object, std::initializer_list<std::string_view> keys);

bool flag_or(const Node& object, std::string_view key, bool fallback);
std::uint64_t size_in(const Node& node, std::uint64_t min = 1);

// Whether Python would take the value as true.
bool is_truthy(const Node& node);

// The place of the node's text among `names`. Unlike Node::choice it offers no near name, since in
// a file that a program wrote, a near name means something else.
std::size_t modelled_choice(const Node& node, std::string_view what,
                            const std::vector<std::string_view>& names);

// A key that changes the cost where it is set, and what it stands for.
struct UnmodelledKey {
  std::string_view key;
  std::string_view what;
};
void refuse_keys(const Node& object, std::initializer_list<UnmodelledKey> keys);

// Of a multimodal config, its `text_config`.
Node text_model_of(const Node& config);

}  // namespace millrace
