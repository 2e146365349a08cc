#pragma once

#include <string>
#include <string_view>

// These functions deal with what people write in JSON although its grammar does not allow it.
namespace millrace {

// Overwrites with blanks what can mean only one thing: unusual spaces, comments after #, and a
// comma before a closing bracket. Python's Infinity becomes a huge number. Everything else keeps
// its line and column.
std::string to_strict_json(std::string_view text);

// Gives the line, the column and the cause of an error that the parser met after `position` bytes.
std::string describe_syntax_error(std::string_view text, std::size_t position,
                                  std::string_view parsers_message);

}  // namespace millrace
