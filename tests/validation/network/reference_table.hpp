#pragma once

#include <map>
#include <string>
#include <vector>

namespace millrace::test {

// The cells of one line, by the titles of their columns.
using ReferenceRow = std::map<std::string, std::string>;

// Reads a file of tests/validation/network.
std::vector<ReferenceRow> read_reference(const std::string& name);
// The numbers in a text, between which stand blanks, "..", ":" or "@".
std::vector<double> numbers_in(const std::string& text);

}  // namespace millrace::test
