#include "tests/validation/network/reference_table.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <boost/algorithm/string/split.hpp>
#include <iterator>
#include <sstream>

#include "sim/io/files/text_file.hpp"
#include "tests/support/places.hpp"

namespace millrace::test {

std::vector<ReferenceRow> read_reference(const std::string& name) {
  TextFile file(source_path("tests/validation/network/" + name));
  std::vector<std::string> titles;
  std::vector<ReferenceRow> rows;
  while (const std::optional<std::string_view> line = file.next_line()) {
    if (line->starts_with('#')) continue;
    std::vector<std::string> cells;
    boost::split(cells, *line, [](char c) { return c == ','; });
    if (titles.empty()) {
      titles = cells;
      continue;
    }
    ReferenceRow& row = rows.emplace_back();
    for (std::size_t i = 0; i < titles.size(); ++i) row[titles[i]] = cells.at(i);
  }
  return rows;
}

std::vector<double> numbers_in(const std::string& text) {
  std::string spaced = text;
  for (const char* mark : {"..", ":", "@"}) boost::replace_all(spaced, mark, " ");
  std::istringstream words(spaced);
  return {std::istream_iterator<double>(words), {}};
}

}  // namespace millrace::test
