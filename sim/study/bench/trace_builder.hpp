#pragma once

#include <string>
#include <variant>
#include <vector>

#include "models/kit/base/units.hpp"

namespace millrace {

// Writes a readable trace, with one tensor or operation a line. It escapes nothing, so names must
// be plain.
class TraceBuilder {
 public:
  struct Field {
    std::string key;
    std::variant<std::uint64_t, std::string, Bytes, std::vector<std::string>> value;
  };
  using Fields = std::vector<Field>;

  // These two declare a tensor and return its name.
  std::string tensor(const std::string& name, const std::string& memory,
                     const std::vector<std::uint64_t>& shape, std::string_view dtype = "i8",
                     const std::string& values = "");
  std::string bytes(const std::string& name, const std::string& memory, Bytes size) {
    return tensor(name, memory, {size.count()});
  }

  void op(std::string_view kind, const Fields& fields);
  // Adds an operation that repeats `count` times, with the index $i.
  void repeat(std::uint64_t count, std::string_view kind, const Fields& fields);

  // Makes the trace begin with reads, named "warm", of all its tensors so far, to fill a cache.
  void warm_up();

  std::string text(const std::string& description) const;

 private:
  std::vector<std::string> tensors_;
  std::vector<std::string> warming_ops_;
  std::vector<std::string> ops_;
};

}  // namespace millrace
