#pragma once

#include <string>

#include "sim/ir/op_kind.hpp"

namespace millrace {

// Where an operation or a task comes from: its place in a file, its row of the result, and its
// iteration.
struct Origin {
  std::string where;
  std::string name;
  std::string part_of;           // It is reported in the row of this name.
  std::string_view reported_as;  // If this is empty, it is reported under its kind's name.
  bool joins_last_row = false;
  bool is_later_tile = false;  // An earlier product was a tile of the same operation.
  std::uint64_t iteration = 0;
  // An operation that runs depth-first is cut into pieces, which share the row of the first.
  struct Piece {
    std::uint64_t of = 0;  // This tells apart the operations that are cut. It is 0 for a whole one.
    std::uint64_t number = 0;
  };
  Piece piece;

  std::string_view op_name(const OpKind& kind) const {
    return reported_as.empty() ? kind.name : reported_as;
  }
  // "net.json: ops[3] (conv 'conv1')"
  std::string place(const OpKind& kind) const;
};

}  // namespace millrace
