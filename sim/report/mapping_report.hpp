#pragma once

#include <ostream>

#include "sim/compile/lower/lowering.hpp"

namespace millrace {

// Reports the compiler's choices, with a row for each operation.
class MappingReport {
 public:
  explicit MappingReport(const MemoryMap& memories) : memories_(memories) {}

  void add(const Task& open, std::optional<Mapping> mapping);
  std::string text() const;
  void write_json(std::ostream& out) const;

 private:
  struct Row {
    std::string name;
    std::string_view op;
    std::vector<std::string_view> then;
    std::vector<std::string> from;
    std::string to;
    Mapping mapping;
  };

  const MemoryMap& memories_;
  std::vector<Row> rows_;
};

}  // namespace millrace
