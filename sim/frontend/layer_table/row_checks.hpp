#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "sim/frontend/layer_table/columns.hpp"

namespace millrace {

// Counts the cells of a layer's row, without those of a comment at its end.
std::size_t cells_before_comment(const Cells& cells, const Columns& columns);

// Throws an InputError if a separator within a cell may have moved the sizes to other columns.
void check_cell_count(const Cells& cells, const Columns& columns, const std::string& where);

// A comma between thousands pushes a row's last size into the column after it, if there is one.
// Only the other rows can show whether a number belongs there.
class SpareColumnCheck {
 public:
  void add(std::string_view record, const Cells& cells, const Columns& columns,
           const std::string& where);
  // Throws an InputError if the rows leave it in doubt.
  void finish() const;

 private:
  struct SplitNumber {
    std::string where, text, column;
  };

  std::optional<SplitNumber> possible_, likely_;
  bool has_row_without_number_ = false;
  bool has_sound_row_ = false;  // A row has a small number there that no comma pushed.
};

// Throws an InputError if a column that is not modelled would change the layer's cost.
void check_neutral_values(const Cells& cells, const Columns& columns, const std::string& where);

}  // namespace millrace
