#pragma once

#include <map>

#include "sim/io/json/node.hpp"

namespace millrace {

// Gives the properties of a model, from its config and from the description of its family.
// families.cpp lists the properties.
class Family {
 public:
  // Fails if no family has the config's `model_type`.
  explicit Family(const Node& config);
  // Reads the config as the entry of this name.
  Family(const Node& config, std::string name);

  const std::string& name() const { return name_; }
  // Messages call the family this.
  std::string title() const;
  // This is the part of the config that has the keys.
  const Node& config() const { return config_; }

  // Returns nothing for a null, whether that is the config's or the default.
  std::optional<Node> find(const std::string& property) const;
  // Of these, only `size_or` and `count` take a null; a null flag or text has its default.
  bool flag(const std::string& property) const;
  std::string text(const std::string& property) const;
  std::uint64_t size(const std::string& property) const;
  std::uint64_t size_or(const std::string& property, std::uint64_t if_null) const;
  // As `size_or` where the family has no default, and so derives the size. Elsewhere as `size`.
  std::uint64_t size_or_derived(const std::string& property, std::uint64_t derived) const;
  // A count may be zero, and a null counts as that.
  std::uint64_t count(const std::string& property) const;

  // Returns "KEY DEFAULT" if the config lacks a size for which the family has a default.
  std::optional<std::string> defaulted(const std::string& property) const;
  bool reads(std::string_view key) const;
  const std::map<std::string, std::string, std::less<>>& module_names() const { return names_; }

  [[noreturn]] void fail(const std::string& property, const std::string& message) const;

 private:
  struct Property {
    std::vector<std::string> keys;
    std::optional<Node> fallback;
  };

  void apply(const Node& entry);
  void check_needs(const Node& needs) const;
  std::optional<Node> member(std::string_view key) const;
  std::optional<Node> given(const std::string& property) const;
  Node given_or_default(const std::string& property) const;

  Node top_;
  Node config_;
  std::string name_;
  std::map<std::string, Property> properties_;
  std::map<std::string, std::string, std::less<>> names_;
  std::vector<Node> conditions_, needs_;
};

// Returns the `model_type` of each family.
std::vector<std::string> model_types();

}  // namespace millrace
