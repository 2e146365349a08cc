#include "sim/frontend/layer_table/read_rows.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/locale/encoding_utf.hpp>
#include <cctype>
#include <cmath>
#include <set>
#include <utility>

#include "sim/frontend/layer_table/row_checks.hpp"
#include "sim/frontend/layer_table/totals.hpp"
#include "sim/io/errors.hpp"
#include "sim/io/quantity.hpp"

namespace millrace {
namespace {

constexpr std::uint64_t largest_number = (1ULL << 32U) - 1;
constexpr Bytes largest_table = 16_MiB;
constexpr Bytes longest_row = 64_KiB;
// A product has this many sizes, so a row with fewer is neither a header nor a layer.
constexpr std::size_t fewest_numbers = 3;

bool is_comment(std::string_view text) {
  return text.starts_with('#') || text.starts_with("//");
}

bool is_digit_at(std::string_view text, std::size_t place) {
  return place < text.size() && std::isdigit(static_cast<unsigned char>(text[place])) != 0;
}

// "#1" and "#2 proj" match, but "#3x3" does not.
bool is_hash_and_number(std::string_view name) {
  const std::size_t end = name.find_first_not_of("0123456789", 1);
  return is_digit_at(name, 1) && (end == std::string_view::npos ||
                                  std::isalpha(static_cast<unsigned char>(name[end])) == 0);
}

std::size_t numbers_in(const Cells& cells, char separator) {
  return std::ranges::count_if(
      cells, [&](const std::string& cell) { return cell_number(cell, separator).has_value(); });
}

class RowReader {
 public:
  RowReader(TextFile& file, const TableChoices& choices, std::vector<std::string>& warnings)
      : file_(file), choices_(choices), warnings_(warnings) {}

  std::vector<LayerRow> read() {
    for (bool starts_section = true; next_record();) {
      const bool is_layer = read_record();
      if (is_layer) rows_.back().starts_section = starts_section;
      starts_section = !is_layer;
    }
    spare_column_.finish();
    // Among layers named 1 and 3, "#2" may well be a layer that was commented out.
    if (numbered_with_hash_ && has_numbered_name_) refuse_hash(*numbered_with_hash_);
    remove_totals(rows_, choices_.runs_totals, warnings_);
    if (rows_.empty()) {
      throw InputError(file_.name(),
                       "there are no layers; expected a header such as 'Layer, M, N, K', then a "
                       "row for each, with commas, tabs or semicolons between the cells");
    }
    return std::move(rows_);
  }

 private:
  void warn(const std::string& message) { warnings_.push_back(where_ + ": " + message); }
  Cells cells_by(char separator) const { return split_cells(record_, separator).value_or(Cells{}); }

  // Returns whether it added a row.
  bool read_record() {
    if (read_header() || is_comment_row()) return false;
    if (!columns_ && !find_columns_without_header()) return false;
    const Cells cells = cells_by(columns_->separator);
    if (cells.empty()) return false;
    if (is_title(cells)) {
      warn(fmt::format("'{}' has no sizes, and is skipped as a title", trimmed(record_)));
      return false;
    }
    if (is_total_without_sizes(cells)) {
      warn("this row is skipped as a total");
      return false;
    }
    read_layer(cells);
    return true;
  }

  // Splits the record and counts its numbers. Before a header, it takes the separator that gives
  // most.
  std::pair<Cells, std::size_t> cells_and_numbers() const {
    const auto numbers = [this](char each) { return numbers_in(cells_by(each), each); };
    const char separator =
        columns_ ? columns_->separator : std::ranges::max(cell_separators, {}, numbers);
    return {cells_by(separator), numbers(separator)};
  }

  // A # starts a comment, unless sizes follow and it may be the start of a name.
  bool is_comment_row() {
    const std::string text = trimmed(record_);
    const auto [cells, numbers] = cells_and_numbers();
    if (cells.empty() || !is_comment(cells[0])) return is_comment(text);
    const std::string& first = cells[0];
    const bool has_size_first = columns_ && columns_->reads(0) && name_place() != 0U;
    const bool is_prose =
        first.starts_with("//") || first.starts_with("##") ||
        (first.starts_with("# ") && !is_hash_and_number("#" + trimmed(first.substr(1))));
    if (numbers < fewest_numbers - 1 || has_size_first || is_prose) return true;
    if (choices_.runs_hash_rows) return !*choices_.runs_hash_rows;
    if (text.starts_with('"')) return false;
    if (!is_hash_and_number(first)) refuse_hash(where_);
    if (!numbered_with_hash_) numbered_with_hash_ = where_;
    return false;
  }

  [[noreturn]] static void refuse_hash(const std::string& where) {
    throw InputError(where,
                     "the # may comment this layer out, or start its name; add --param "
                     "hash_rows=skip to leave such rows out, or --param hash_rows=run to run them");
  }

  std::optional<std::size_t> name_place() const {
    const auto found = columns_->places.find(Column::name);
    return found == columns_->places.end() ? std::nullopt : std::optional(found->second);
  }

  bool is_total_without_sizes(const Cells& cells) const {
    const auto lacks_size = [&](const auto& each) {
      return each.first != Column::name && each.first != Column::batch &&
             !whole_number_at(cells, each.second);
    };
    const std::size_t name = name_place().value_or(0);
    return (is_named_total(cells[0]) || (name < cells.size() && is_named_total(cells[name]))) &&
           std::ranges::any_of(columns_->places, lacks_size);
  }

  bool has_open_quote() const {
    const auto is_open = [this](char separator) { return !split_cells(record_, separator); };
    return columns_ ? is_open(columns_->separator) : std::ranges::any_of(cell_separators, is_open);
  }

  std::string_view within_limit(std::string_view line) const {
    if (line.size() <= longest_row.count()) return line;
    throw InputError(file_.where(), "this row is longer than the limit of " + to_text(longest_row));
  }

  // Reads a line, and the further lines that a quoted cell runs on into.
  bool next_record() {
    constexpr std::size_t most_lines = 64;
    std::optional<std::string_view> line = file_.next_line();
    if (!line) return false;
    where_ = file_.where();
    record_ = within_limit(*line);
    for (std::size_t lines = 1; !is_comment(trimmed(record_)) && has_open_quote(); ++lines) {
      line = file_.next_line();
      if (!line || lines == most_lines) throw InputError(where_, "a quote is never closed");
      record_.append("\n").append(within_limit(*line));
    }
    return true;
  }

  // A later header starts another table. A commented header replaces only another commented one.
  bool read_header() {
    const bool is_in_comment = is_comment(trimmed(record_));
    if (is_in_comment && columns_ && !has_header_in_comment_) return false;
    const auto separator = std::ranges::find_if(cell_separators, [this](char each) {
      return known_titles(cells_by(each)) >= fewest_numbers;
    });
    if (separator == cell_separators.end()) return false;
    columns_ =
        find_columns(cells_by(*separator), *separator, choices_.reads_by_place, where_, warnings_);
    has_header_in_comment_ = is_in_comment;
    return true;
  }

  // At the first layer, the line above it is the header if it is wide enough.
  bool find_columns_without_header() {
    for (const char separator : cell_separators) {
      const std::size_t numbers = numbers_in(cells_by(separator), separator);
      if (numbers < fewest_numbers) continue;
      Cells titles = split_cells(last_title_, separator).value_or(Cells{});
      if (titles.size() <= fewest_numbers) {
        titles = usual_titles(numbers);
        if (titles.empty()) throw InputError(where_, "a header must name the columns of this row");
        warn(fmt::format("there is no header; taking it to be '{}'", fmt::join(titles, ", ")));
      }
      columns_ = find_columns(titles, separator, choices_.reads_by_place, where_, warnings_);
      return true;
    }
    if (!cells_by(',').empty()) last_title_ = record_;
    return false;
  }

  // A title has few cells and no numbers, even when it is split at another separator.
  bool is_title(const Cells& cells) const {
    const auto has_numbers = [this](char separator) {
      return numbers_in(cells_by(separator), separator) >= fewest_numbers;
    };
    return cells.size() - std::ranges::count(cells, "") < fewest_numbers &&
           numbers_in(cells, columns_->separator) == 0 && !has_numbers(' ') &&
           std::ranges::none_of(cell_separators, has_numbers);
  }

  std::optional<std::uint64_t> whole_number_at(const Cells& cells, std::size_t place) const {
    if (place >= cells.size()) return std::nullopt;
    const std::optional<long double> number =
        cell_number(trimmed(without_comment(cells[place])), columns_->separator);
    if (number && *number >= 1 && *number <= largest_number && *number == std::floor(*number)) {
      return static_cast<std::uint64_t>(*number);
    }
    return std::nullopt;
  }

  std::uint64_t number_at(const Cells& cells, std::size_t place) const {
    if (const std::optional<std::uint64_t> number = whole_number_at(cells, place)) return *number;
    const std::string cell = place < cells.size() ? cells[place] : "";
    throw InputError(
        where_, fmt::format("{} is {}; expected a whole number from 1 to {}, in plain digits",
                            columns_->describe(place), cell.empty() ? "empty" : "'" + cell + "'",
                            largest_number));
  }

  void read_layer(const Cells& cells) {
    check_cell_count(cells, *columns_, where_);
    check_neutral_values(cells, *columns_, where_);
    spare_column_.add(record_, cells, *columns_, where_);
    has_numbered_name_ = has_numbered_name_ || is_digit_at(cells[0], 0);
    LayerRow row{where_};
    for (const auto& [column, place] : columns_->places) {
      if (column == Column::batch && (place >= cells.size() || cells[place].empty())) continue;
      if (column != Column::name) {
        row.numbers[column] = number_at(cells, place);
      } else if (place < cells.size()) {
        row.name = boost::locale::conv::utf_to_utf<char>(cells[place]);
        if (row.name != cells[place]) {
          warn(fmt::format("the name is not UTF-8, and is read as '{}'", row.name));
        }
      }
    }
    if (row.name.find('\n') != std::string::npos) {
      throw InputError(where_, "the layer's name runs over several lines; is a quote missing?");
    }
    row.is_named = !row.name.empty();
    if (!row.is_named) row.name = fmt::format("layer{}", rows_.size() + 1);
    rows_.push_back(std::move(row));
    warn_of_untitled(cells);
  }

  void warn_of_untitled(const Cells& cells) {
    const Cells& titles = columns_->titles;
    for (std::size_t i = 0; i < cells_before_comment(cells, *columns_); ++i) {
      const bool has_title = i < titles.size() && !titles[i].empty();
      if (cells[i].empty() || has_title || columns_->reads(i) || !untitled_.insert(i).second)
        continue;
      warn(fmt::format("{} has no title, and is ignored; here it holds '{}'", columns_->describe(i),
                       cells[i]));
    }
  }

  TextFile& file_;
  const TableChoices& choices_;
  std::vector<std::string>& warnings_;
  std::string record_;
  std::string where_;
  std::string last_title_;
  std::optional<Columns> columns_;
  bool has_header_in_comment_ = false;
  std::optional<std::string> numbered_with_hash_;  // This locates the first row named like "#1".
  bool has_numbered_name_ = false;
  std::set<std::size_t> untitled_;
  SpareColumnCheck spare_column_;
  std::vector<LayerRow> rows_;
};

}  // namespace

std::vector<LayerRow> read_rows(TextFile& file, const TableChoices& choices,
                                std::vector<std::string>& warnings) {
  file.limit_to(largest_table.count());
  return RowReader(file, choices, warnings).read();
}

}  // namespace millrace
