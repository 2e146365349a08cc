#pragma once

#include <initializer_list>

#include "models/core/data_type.hpp"
#include "sim/io/json/node.hpp"

namespace millrace {

inline constexpr std::uint64_t largest_model_size = 1U << 24U;

// Returns the value of the first of `keys` that the object has.
std::optional<Node> find_any(const Node& object, std::initializer_list<std::string_view> keys);

bool flag_or(const Node& object, std::string_view key, bool fallback);
std::uint64_t size_in(const Node& node, std::uint64_t min = 1);

// Returns whether Python would take the value as true, except that the text "false" is false.
bool is_truthy(const Node& node);

// Returns the index of the node's text in `names`. Unlike Node::choice it suggests no similar name,
// since in a generated file a similar name means something else.
std::size_t modelled_choice(const Node& node, std::string_view what,
                            const std::vector<std::string_view>& names);

// Reads the name of a type in PyTorch.
DataType torch_dtype(const Node& name);

// A key that would change the cost if it were set, and the feature that it stands for.
struct UnmodelledKey {
  std::string_view key;
  std::string_view what;
};
void refuse_keys(const Node& object, std::initializer_list<UnmodelledKey> keys);

// Returns a multimodal config's `text_config`, or else the config itself.
Node text_model_of(const Node& config);

}  // namespace millrace
