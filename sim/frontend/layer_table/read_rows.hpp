#pragma once

#include "sim/frontend/layer_table/columns.hpp"
#include "sim/io/files/text_file.hpp"

namespace millrace {

struct LayerRow {
  std::string where;
  std::string name;
  std::map<Column, std::uint64_t> numbers;  // all of one form
  bool is_named = true;                     // by the table, and not by its number
  bool starts_section = false;  // it follows a header, a title, a comment or a blank row
};

// What the user says of things that a table leaves open.
struct TableChoices {
  std::optional<bool> runs_totals;     // rows that may be totals
  std::optional<bool> runs_hash_rows;  // rows whose # may start a comment or a name
  bool reads_by_place = false;         // columns with unknown titles
};

// At least one.
std::vector<LayerRow> read_rows(TextFile& file, const TableChoices& choices,
                                std::vector<std::string>& warnings);

}  // namespace millrace
