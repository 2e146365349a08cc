#pragma once

#include <unordered_map>

#include "sim/frontend/given_params.hpp"
#include "sim/ir/kinds/field.hpp"

namespace millrace {

// The parameters and tensors that a trace has declared so far. It reads the values that may
// refer to them.
class Scope : public ValueReader {
 public:
  // Defines the document's `params`, with the command line's NAME=VALUE `overrides`.
  void define_params(const std::optional<Node>& declared,
                     const std::vector<std::string>& overrides);
  void define_params(const std::optional<Node>& declared, GivenParams& given);
  // Returns the parameters that a macro sees: the document's `globals`, and its own `declared` ones
  // with the values that `call` gives.
  ParamValues params_of_call(const Node& call, const std::optional<Node>& declared,
                             const ParamValues& globals) const;
  void declare(const Node& declaration, std::shared_ptr<const Tensor> tensor);

  long double number(const Node& node) const;
  std::uint64_t count(const Node& node, std::uint64_t min,
                      std::uint64_t max = max_elements) const override;
  Bytes size(const Node& node) const override;
  std::string text(const Node& node) const override;
  View view(const Node& node) const override;

  ParamValues params;

 private:
  View::Axis read_axis(const Node& node, std::string_view text, std::uint64_t extent) const;

  std::unordered_map<std::string, std::shared_ptr<const Tensor>> tensors_;
};

// Fails unless `name` can follow a $.
void check_param_name(const Node& node, const std::string& name);

}  // namespace millrace
