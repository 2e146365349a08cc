#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace millrace {

using Cells = std::vector<std::string>;

inline constexpr std::string_view cell_separators = ",\t;|";

// Splits a row into trimmed and unquoted cells, and drops the empty ones at its end. Returns
// nothing if a quote is still open.
std::optional<Cells> split_cells(std::string_view row, char separator);

// Cuts the text off at a # or a //.
std::string_view without_comment(std::string_view text);

// Reads a number as a spreadsheet may write it: 1024, 1024.0, 1024,0, 1,024 or 1.024E+03. It
// refuses 1.000 and, unless commas separate the cells, 1,000, which may mean one or a thousand.
std::optional<long double> cell_number(std::string cell, char separator);

}  // namespace millrace
