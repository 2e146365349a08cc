#pragma once

#include <map>
#include <ostream>

#include "sim/compile/lower/lowering.hpp"

namespace millrace {

// Reports the compiler's choices, with a row for each operation. One that runs depth-first shows
// those of its largest piece.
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
    Shape piece;
    std::uint64_t pieces = 0;

    std::vector<std::string> notes() const;
  };

  const MemoryMap& memories_;
  std::vector<Row> rows_;
  std::map<std::uint64_t, std::size_t> cut_rows_;  // The key is Origin::Piece::of.
};

}  // namespace millrace
