#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "sim/io/files/cells.hpp"

namespace millrace {

// A CSV file with a header and numbers below it, as a script or a spreadsheet saves one. Titles
// above the header, comments, empty lines and repeats of the header are left out.
class TableFile {
 public:
  struct Line {
    std::string where;  // "FILE:LINE"
    Cells cells;        // There is one for each column.
  };

  explicit TableFile(const std::filesystem::path& path);

  const Line& header() const { return header_; }
  const std::vector<Line>& lines() const { return lines_; }

  // Returns the cell with the number that starts it written plainly: "1.234,5 us" gives
  // "1234.5 us". Any other cell comes back as it is. Throws if the file does not tell whether the
  // number's mark is a decimal one.
  std::string plain(const Line& line, std::size_t column) const;

 private:
  void find_decimal_mark();

  char separator_ = ',';
  std::optional<char> decimal_mark_;
  Line header_;
  std::vector<Line> lines_;
};

// A number with the unit that follows it, which may be empty.
struct NumberAndUnit {
  std::string number;
  std::string unit;
};
// Returns nothing unless the text starts with a number, which may have marks between its digits.
std::optional<NumberAndUnit> split_number(const std::string& text);

}  // namespace millrace
