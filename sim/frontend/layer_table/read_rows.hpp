#pragma once

#include "sim/frontend/layer_table/columns.hpp"
#include "sim/io/files/text_file.hpp"

namespace millrace {

struct LayerRow {
  std::string where;
  std::string name;
  std::map<Column, std::uint64_t> numbers;  // The sizes are a convolution's or a product's.
  bool is_named = true;         // It is false if the name was made from the row's number.
  bool starts_section = false;  // The row follows a header, a title, a comment or a blank row.
};

// The user's answers to what a table leaves ambiguous.
struct TableChoices {
  std::optional<bool> runs_totals;  // This decides on rows that may be totals.
  // This decides on rows whose # may start a comment or a name.
  std::optional<bool> runs_hash_rows;
  bool reads_by_place = false;  // Columns with unknown titles are read by their place.
};

// Returns at least one row, or throws an InputError.
std::vector<LayerRow> read_rows(TextFile& file, const TableChoices& choices,
                                std::vector<std::string>& warnings);

}  // namespace millrace
