#include "sim/frontend/trace/values_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <cmath>

#include "sim/frontend/trace/npy_file.hpp"
#include "sim/io/errors.hpp"
#include "sim/io/files/cells.hpp"
#include "sim/io/files/text_file.hpp"
#include "sim/io/quantity.hpp"

namespace millrace {
namespace {

constexpr std::string_view separators = " \t,;\"[]";

bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

// A title starts with a word, and none of its cells is a number.
bool is_title(std::string_view line) {
  const std::size_t first = line.find_first_not_of(separators);
  if (first == std::string_view::npos || is_digit(line[first]) ||
      std::string_view("+-.").find(line[first]) != std::string_view::npos) {
    return false;
  }
  return std::ranges::none_of(cell_separators, [line](char separator) {
    return std::ranges::any_of(
        split_cells(line, separator).value_or(Cells{}),
        [](const std::string& cell) { return parse_number(cell).has_value(); });
  });
}

class TextValues {
 public:
  explicit TextValues(const std::filesystem::path& path) : file_(path) {
    file_.limit_to(largest_document);
  }

  std::vector<std::int64_t> read() {
    while (const auto line = file_.next_line()) {
      const std::string content = trimmed(without_comment(*line));
      if (values_.empty() && is_title(content)) continue;
      for (std::string_view rest = content; !rest.empty();) take_from(rest);
    }
    if (has_plain_digits_ && !doubtful_.empty()) {
      throw InputError(doubtful_where_,
                       fmt::format("'{}' among plain digits may be in thousands or have decimals; "
                                   "write it in plain digits too",
                                   doubtful_));
    }
    return std::move(values_);
  }

 private:
  // Takes one separator or one value off the front of `rest`.
  void take_from(std::string_view& rest) {
    // A spreadsheet quotes a number that has a comma in it.
    if (rest.starts_with('"') && rest.size() > 1 && is_digit(rest[1])) {
      const std::string_view start = rest.substr(1, longest_cell);
      const std::string cell(start.substr(0, start.find('"')));
      const std::optional<long double> number = cell_number(cell, ',');
      if (cell.size() < start.size() && is_whole(number)) {
        add(cell, number);
        rest.remove_prefix(cell.size() + 2);
        return;
      }
    }
    const std::string_view word = rest.substr(0, rest.find_first_of(separators));
    if (!word.empty()) add(word, parse_number(word));
    rest.remove_prefix(std::min(word.size() + 1, rest.size()));
  }

  static bool is_whole(const std::optional<long double>& number) {
    return number && *number == std::floor(*number) && std::abs(*number) < 0x1p63L;
  }

  void add(std::string_view word, const std::optional<long double>& number) {
    if (!is_whole(number)) {
      throw InputError(
          file_.where(),
          fmt::format("got '{}'; expected whole numbers below 2^63, or a comment after #",
                      word.substr(0, 40)));
    }
    values_.push_back(static_cast<std::int64_t>(*number));
    if (word.find('.') == std::string_view::npos) {
      has_plain_digits_ = true;
    } else if (doubtful_.empty() && *number != 0 && !cell_number(std::string(word), ',')) {
      doubtful_ = word;
      doubtful_where_ = file_.where();
    }
  }

  static constexpr std::size_t longest_cell = 40;

  TextFile file_;
  std::vector<std::int64_t> values_;
  bool has_plain_digits_ = false;
  std::string doubtful_;  // This is the first ambiguous number, such as 1.000.
  std::string doubtful_where_;
};

}  // namespace

std::vector<std::int64_t> read_values_file(const std::filesystem::path& path) {
  const bool is_npy = boost::iequals(unpacked_name(path).extension().string(), ".npy");
  return is_npy ? read_npy(path) : TextValues(path).read();
}

}  // namespace millrace
