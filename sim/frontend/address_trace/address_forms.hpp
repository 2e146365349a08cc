#pragma once

#include <string>
#include <string_view>

// These functions normalise address traces that have been through a spreadsheet or a script.
namespace millrace {

// In a trace without a header, any kind of separator divides the words.
inline constexpr char any_separator = '\0';

// Rewrites a line as words between blanks: without quotes or comment, with 12 for 12.0, and 1.5 for
// 1,5. A cell between separators stays one word, so an empty one becomes "-". The caller keeps
// `words` from line to line, so that nothing is allocated.
void write_as_plain_words(std::string_view line, char separator, std::string& words);

// Returns the separator of a request's cells: a comma, a semicolon, a bar, a tab or a blank.
char separator_of_request(std::string_view line);

}  // namespace millrace
