#pragma once

#include <string>
#include <string_view>

// What people write in JSON that its grammar does not allow.
namespace millrace {

// With blanks for the slips that can mean only one thing: unusual spaces, comments after #, and a
// comma before a closing bracket. Everything else keeps its place.
std::string without_slips(std::string_view text);

// The line, the column and the cause of an error that the parser met after `position` bytes.
std::string describe_syntax_error(std::string_view text, std::size_t position,
                                  std::string_view parsers_message);

}  // namespace millrace
