#include "sim/frontend/layer_table/row_checks.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "sim/io/errors.hpp"
#include "sim/io/files/text_file.hpp"

namespace millrace {
namespace {

// Returns whether two cells may be one number that was split at a thousands separator.
bool may_be_one_number(const std::string& high, const std::string& low) {
  return !high.empty() && high.size() <= 3 && low.size() == 3 &&
         (high + low).find_first_not_of("0123456789") == std::string::npos;
}

bool holds_a_size(const Columns& columns, std::size_t place) {
  const auto name = columns.places.find(Column::name);
  return columns.reads(place) && (name == columns.places.end() || name->second != place);
}

std::size_t last_place_read(const Columns& columns) {
  std::size_t last = 0;
  for (const auto& [column, place] : columns.places) last = std::max(last, place);
  return last;
}

std::size_t last_place_of_size(const Columns& columns) {
  std::size_t last = 0;
  for (const auto& [column, place] : columns.places) {
    if (column != Column::name && column != Column::batch) last = std::max(last, place);
  }
  return last;
}

// Shifted sizes would push a number out of the last column, so any other extra cell is a note.
// SCALE-Sim also takes one more number as the horizontal stride, which is harmless if it is the
// same.
bool are_extra_cells_harmless(const Cells& cells, const Columns& columns) {
  const std::size_t last = columns.titles.size() - 1;
  if (!holds_a_size(columns, last)) return false;
  const std::string& extra = cells[last + 1];
  if (!cell_number(extra, ',') && !extra.ends_with("000")) return true;
  const auto stride = columns.places.find(Column::stride);
  return stride != columns.places.end() && stride->second == last && cells.size() == last + 2 &&
         cells[last + 1] == cells[last] &&
         std::ranges::adjacent_find(cells, may_be_one_number) == cells.end();
}

}  // namespace

std::size_t cells_before_comment(const Cells& cells, const Columns& columns) {
  const std::size_t last = last_place_read(columns);
  for (std::size_t place = holds_a_size(columns, last) ? last : last + 1; place < cells.size();
       ++place) {
    const std::string_view text = without_comment(cells[place]);
    if (text.size() != cells[place].size()) return text.empty() ? place : place + 1;
  }
  return cells.size();
}

void check_cell_count(const Cells& cells, const Columns& columns, const std::string& where) {
  Cells row(cells.begin(),
            cells.begin() + static_cast<std::ptrdiff_t>(cells_before_comment(cells, columns)));
  if (!row.empty() && row.size() > last_place_read(columns) + 1)
    row.back() = trimmed(without_comment(row.back()));
  while (!row.empty() && row.back().empty()) row.pop_back();
  constexpr std::string_view advice =
      "write numbers without a comma between the thousands, quote a cell that holds the separator, "
      "and give every column a title";
  if (row.size() > columns.titles.size() && !are_extra_cells_harmless(row, columns)) {
    throw InputError(where, fmt::format("the row has more cells than the header, {} against {}; {}",
                                        row.size(), columns.titles.size(), advice));
  }
  // A further column that other rows leave empty may have taken up the cell that was pushed out.
  const std::size_t last_size = last_place_of_size(columns);
  if (columns.separator != ',' || row.size() <= last_size + 1) return;
  for (std::size_t place = 0; place <= last_size; ++place) {
    if (holds_a_size(columns, place) && may_be_one_number(row[place], row[place + 1]) &&
        row[place + 1].starts_with('0') && !row[place].starts_with('0')) {
      throw InputError(where, fmt::format("'{},{}' is in two cells, but looks like one number; {}",
                                          row[place], row[place + 1], advice));
    }
  }
}

void SpareColumnCheck::add(std::string_view record, const Cells& cells, const Columns& columns,
                           const std::string& where) {
  constexpr std::size_t most_digits_of_size = 6;
  const std::size_t spare = last_place_of_size(columns) + 1;
  if (columns.separator != ',' || spare >= columns.titles.size()) return;
  const std::string cell = spare < cells.size() ? trimmed(without_comment(cells[spare])) : "";
  if (!cell_number(cell, ',')) {
    has_row_without_number_ = true;
    return;
  }
  if (cell.size() > most_digits_of_size ||
      cell.find_first_not_of("0123456789") != std::string::npos)
    return;

  std::optional<SplitNumber> likely;
  bool has_plain_thousands = cell.size() > 3;
  for (std::size_t place = 0; place < spare; ++place) {
    if (!holds_a_size(columns, place)) continue;
    has_plain_thousands = has_plain_thousands || cells[place].size() > 3;
    const std::string& low = place + 1 == spare ? cell : cells[place + 1];
    const SplitNumber split{where, cells[place] + ',' + low, columns.describe(spare)};
    if (!may_be_one_number(cells[place], low) || record.find(split.text) == std::string_view::npos)
      continue;
    // Few sizes reach 100,000, while sizes of three digits often stand side by side.
    if (cells[place].size() < 3 && !likely) likely = split;
    if (!possible_) possible_ = split;
  }
  const bool is_checked = columns.reads(spare) || columns.neutral_values.contains(spare);
  if (!likely || has_plain_thousands || is_checked) {
    has_sound_row_ = true;
  } else if (!likely_) {
    likely_ = likely;
  }
}

void SpareColumnCheck::finish() const {
  if (has_sound_row_ && !has_row_without_number_) return;
  const std::optional<SplitNumber>& split =
      likely_ || !has_row_without_number_ ? likely_ : possible_;
  if (!split) return;
  throw InputError(
      split->where,
      fmt::format(
          "'{}' is in two cells, but this row may have a comma between thousands that pushed "
          "a size into {}; write numbers without such commas or, if there is none, put a "
          "blank after each comma of the row",
          split->text, split->column));
}

void check_neutral_values(const Cells& cells, const Columns& columns, const std::string& where) {
  for (const auto& [place, neutral] : columns.neutral_values) {
    const std::string cell = place < cells.size() ? trimmed(without_comment(cells[place])) : "";
    if (cell.empty() || cell_number(cell, columns.separator) == neutral) continue;
    throw InputError(
        where,
        fmt::format("{} is '{}', which changes the layer's cost and is not modelled; only {} is "
                    "allowed. Write the layers with the sizes that they come to, or as a trace",
                    columns.describe(place), cell, static_cast<int>(neutral)));
  }
}

}  // namespace millrace
