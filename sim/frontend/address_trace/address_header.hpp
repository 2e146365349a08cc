#pragma once

#include <optional>
#include <string_view>

#include "sim/io/files/cells.hpp"

namespace millrace {

// Returns the column titles in a line above the first request, which may be a comment, or nothing
// if the line is a heading or prose. The request has `cells` cells, with `separator` between them.
std::optional<Cells> header_titles(std::string_view line, std::size_t cells, char separator);

// Returns the titles in a line that is no clear header, but suggests that the last of a request's
// `cells` cells is not its cycle. Returns nothing for any other line.
std::optional<Cells> doubtful_header_titles(std::string_view line, std::size_t cells);

// Splits a list such as "address,op,cycle" or "address op cycle" into titles.
Cells listed_titles(std::string_view list);

}  // namespace millrace
