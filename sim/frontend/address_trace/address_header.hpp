#pragma once

#include <optional>
#include <string_view>

#include "sim/io/files/cells.hpp"

namespace millrace {

// The titles in a line above the first request of an address trace, which may be a comment. Null
// if the line is a heading or prose. The request has `cells` cells, with `separator` between them.
std::optional<Cells> header_titles(std::string_view line, std::size_t cells, char separator);

// The titles in a line that is no clear header, but casts doubt on reading the last of a request's
// `cells` cells as its cycle. Null if it casts none.
std::optional<Cells> doubtful_header_titles(std::string_view line, std::size_t cells);

// The titles in "address,op,cycle" or "address op cycle".
Cells listed_titles(std::string_view list);

}  // namespace millrace
