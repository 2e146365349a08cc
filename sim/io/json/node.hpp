#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sim/io/json/json.hpp"

namespace millrace {

// A value in a user's document, together with its file and path, so that every error can name them.
// A Node keeps its document alive.
class Node {
 public:
  // Names the file, or the flag, that gave the value at a path.
  using Origin = std::function<std::string(const std::string& path)>;

  Node(JsonPtr document, std::string origin);
  Node(JsonPtr document, Origin origin, std::string path = {});

  const Json& json() const { return *value_; }
  const std::string& path() const { return path_; }
  const std::string& key() const { return key_; }
  std::string where() const { return where_at(path_); }
  // Returns a node for another value, whose errors name the same place as this one's.
  Node replaced_by(JsonPtr value) const;

  [[noreturn]] void fail(const std::string& message) const;
  [[noreturn]] void fail_at(std::string_view key, const std::string& message) const;
  // Fails with the message "got VALUE; expected WHAT".
  [[noreturn]] void expected(std::string_view what) const;

  bool is_null() const;
  bool is_flag() const;
  bool is_number() const;
  bool is_text() const;
  bool is_list() const;
  bool is_object() const;

  // Each of these fails on a value of another type.
  bool flag() const;
  long double number() const;
  const std::string& text() const;
  std::size_t size() const;
  Node item(std::size_t index) const;
  std::vector<Node> items() const;
  std::vector<Node> members() const;
  // A null member counts as absent.
  std::optional<Node> find(std::string_view key) const;
  Node at(std::string_view key) const;
  void allow_only(const std::vector<std::string_view>& keys) const;
  // Returns the index of this node's text among `names`, whatever its letter case.
  std::size_t choice(std::string_view what, const std::vector<std::string_view>& names) const;

 private:
  Node child(const Json& value, std::string path, std::string key) const;
  std::string path_of(std::string_view key) const;
  std::string where_at(const std::string& path) const;

  JsonPtr value_;
  std::shared_ptr<const Origin> origin_;
  std::string path_;
  std::string key_;
};

// Fails unless `value`, which `node` gave, is a whole number in the range.
std::uint64_t whole_number(const Node& node, long double value, std::uint64_t min,
                           std::uint64_t max);

// Refuses a document of a format version that this program does not know.
void check_version(const Node& document);

// Returns the index of `text` among `names`, whatever its letter case, or fails at `node`.
std::size_t find_name(const Node& node, std::string_view what, std::string_view text,
                      const std::vector<std::string_view>& names);

}  // namespace millrace
