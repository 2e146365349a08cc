#include "sim/frontend/address_trace/address_layout.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/predicate.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <ranges>

#include "sim/frontend/address_trace/address_header.hpp"
#include "sim/io/errors.hpp"

namespace millrace {
namespace {

// A trace is streamed, so only this much of it can be held to settle how it is read.
constexpr Bytes most_looked_ahead = 4_MiB;

constexpr std::string_view dramsim3_example = "DRAMsim3's '0x1F40 READ 12'";
constexpr std::string_view dramsys_example = "DRAMSys's '12: read 0x1F40'";
constexpr std::string_view ramulator1_example = "Ramulator 1's '0x1F40 R'";
constexpr std::string_view ramulator2_example = "Ramulator 2's 'LD 0x1F40'";

Cells first_words_of(std::string_view plain) {
  constexpr std::size_t most_words = 256;
  Cells words;
  for (std::string_view word;
       words.size() < most_words && !(word = word_of_request(plain, 0)).empty();) {
    words.emplace_back(word);
    plain.remove_prefix(static_cast<std::size_t>(word.data() - plain.data()) + word.size());
  }
  return words;
}

bool is_trace_number(std::string_view word) {
  return is_in_plain_digits(word) || shows_hexadecimal(word);
}

bool has_a_digit(std::string_view text) {
  return text.find_first_of("0123456789") != std::string_view::npos;
}

bool starts_with_stamp_and_colon(std::string_view word) {
  return has_a_digit(word.substr(0, 1)) && word.find(':') != std::string_view::npos;
}

// What the addresses at the start of a trace show of their base.
struct BaseEvidence {
  bool has_prefix = false;
  bool has_letter = false;
  std::string doubtful;  // This is the first address whose value depends on the base.
  bool all_end_in_zero = true;

  bool is_hexadecimal() const { return has_prefix || has_letter; }
  void add(std::string_view address) {
    if (shows_hexadecimal(address)) (has_hex_prefix(address) ? has_prefix : has_letter) = true;
    if (!is_in_plain_digits(address)) return;
    if (doubtful.empty() && depends_on_base(address)) doubtful = address;
    all_end_in_zero = all_end_in_zero && address.ends_with('0');
  }
};

class LayoutFinder {
 public:
  LayoutFinder(LookAheadFile& lines, const AddressParams& params)
      : lines_(lines), params_(params) {}

  AddressLayout find() {
    read_to_first_request();
    try {
      const std::optional<Cells> titles = params_.columns.empty() ? find_header() : params_.columns;
      if (titles) {
        take_titles(*titles);
      } else {
        take_known_format();
      }
      where_ = where_first_;
      find_base(titles.has_value());
    } catch (const AddressLineError& error) {
      throw InputError(where_, error.what());
    }
    return std::move(layout_);
  }

 private:
  struct LineAbove {
    std::string text, where;
    bool is_comment;
  };

  bool is_like_a_request(bool follows_header) const {
    if (follows_header && has_a_digit(plain_)) return true;
    if (is_in_plain_digits(words_[0]) || has_hex_prefix(words_[0]) ||
        starts_with_stamp_and_colon(words_[0]))
      return true;
    return std::ranges::any_of(words_, is_operation_name) &&
           (has_a_digit(plain_) ||
            (words_.size() == 2 && std::ranges::any_of(words_, is_trace_number)));
  }

  void read_to_first_request() {
    // A heading with a digit may be a misspelt request, unless a header follows it.
    std::optional<LineAbove> doubtful;
    bool follows_header = false;
    std::size_t bytes_above = 0;
    while (const std::optional<std::string_view> line = lines_.next_line()) {
      where_ = where_first_ = lines_.where();
      write_as_plain_words(*line, any_separator, plain_);
      words_ = first_words_of(plain_);
      if (!words_.empty() && is_like_a_request(follows_header)) {
        if (doubtful) throw InputError(doubtful->where, unknown_form(doubtful->text));
        first_ = *line;
        return lines_.put_back(first_);
      }
      if (!words_.empty() && header_titles(*line, words_.size(), any_separator)) {
        follows_header = true;
        doubtful.reset();
      } else if (!doubtful && has_a_digit(plain_)) {
        doubtful = {words_[0], where_, false};
      }
      bytes_above += line->size() + sizeof(LineAbove);
      if (Bytes{bytes_above} < most_looked_ahead)
        above_.push_back({std::string(*line), where_, words_.empty()});
    }
    if (doubtful) throw InputError(doubtful->where, unknown_form(doubtful->text));
    throw InputError(lines_.file().name(), "the trace holds no requests");
  }

  static std::string unknown_form(std::string_view word) {
    return fmt::format(
        "'{:.40}' does not start a request; lines may be like {}, {}, {} or {}, and a header or "
        "--param columns=A,B,C names other columns",
        word, dramsim3_example, ramulator1_example, ramulator2_example, dramsys_example);
  }

  std::size_t cells_of_first() {
    write_as_plain_words(first_, separator_of_request(first_), plain_);
    return first_words_of(plain_).size();
  }

  // Returns the header nearest to the first request. A commented one counts only if there is no
  // other.
  std::optional<Cells> find_header() {
    const std::size_t cells = cells_of_first();
    const char separator = separator_of_request(first_);
    for (const bool is_comment : {false, true}) {
      for (const auto& line : std::views::reverse(above_)) {
        if (line.is_comment != is_comment) continue;
        if (std::optional<Cells> titles = header_titles(line.text, cells, separator)) {
          where_ = line.where;
          return titles;
        }
      }
    }
    // Only DRAMsim3's format has a column whose meaning its values do not show.
    if (cells < 3 || starts_with_stamp_and_colon(words_[0])) return std::nullopt;
    for (const auto& line : std::views::reverse(above_)) {
      if (std::optional<Cells> titles = doubtful_header_titles(line.text, cells)) {
        where_ = line.where;
        return titles;
      }
    }
    return std::nullopt;
  }

  void take_titles(const Cells& titles) {
    using enum TraceColumn::Kind;
    layout_.columns = trace_columns_titled(titles);
    layout_.description = fmt::format("the columns are {}", fmt::join(titles, ", "));
    layout_.separator = separator_of_request(first_);
    std::vector<TraceColumn::Kind> order;
    for (std::size_t place = 0; place < titles.size(); ++place) {
      const TraceColumn& column = layout_.columns[place];
      if (column.kind != skipped && (column.kind != size || column.unit != 8))
        order.push_back(column.kind);
      if (column.kind == address) layout_.base = column.base;
    }
    layout_.is_dramsys =
        starts_with_stamp_and_colon(words_[0]) && order == std::vector{stamp, operation, address};
    if (layout_.is_dramsys) layout_.separator = any_separator;
    for (std::size_t place = 0; place < titles.size(); ++place) {
      if (layout_.columns[place].kind == stamp) take_stamps(layout_.columns[place], titles[place]);
    }
  }

  void take_stamps(const TraceColumn& column, const std::string& title) {
    // DRAMSys's format counts cycles.
    if (column.lacks_unit && !params_.clock && !layout_.is_dramsys) {
      const std::string bare = boost::trim_copy_if(title, boost::is_any_of(":<>[]()"));
      throw AddressLineError(fmt::format(
          "the column '{}' has no unit; give it one, as in '{}_ns' or '{}_cycles', or say what it "
          "counts with --param clock=PERIOD or --param clock=FREQUENCY",
          title, bare, bare));
    }
    layout_.has_stamps = true;
    layout_.stamp_unit = Time{column.unit};
    layout_.is_relative = column.is_relative;
  }

  void take_format(const Cells& titles, std::string_view example) {
    layout_.columns = trace_columns_titled(titles);
    layout_.has_stamps = std::ranges::count(titles, "cycle") != 0;
    layout_.description = fmt::format("lines here are like {}", example);
  }

  void take_known_format() {
    const std::size_t count = words_.size();
    if (starts_with_stamp_and_colon(words_[0])) {
      layout_.is_dramsys = true;
      take_format({"cycle", "op", "address"}, dramsys_example);
    } else if (count == 2 && is_operation_name(words_[0])) {
      take_format({"op", "address"}, ramulator2_example);
    } else if (count < 2 || !is_trace_number(words_[0]) || is_trace_number(words_[1])) {
      refuse_other_format();
    } else if (count == 2) {
      take_format({"address", "op"}, ramulator1_example);
    } else if (count == 3) {
      take_format({"address", "op", "cycle"}, dramsim3_example);
    } else {
      throw AddressLineError(fmt::format(
          "expected the end of the line, found '{:.40}'; a header or --param columns=A,B,C,D must "
          "name the columns of a line that is longer than {}",
          words_[3], dramsim3_example));
    }
  }

  [[noreturn]] void refuse_other_format() const {
    const std::size_t count = words_.size();
    if ((count == 2 || count == 3) && is_in_plain_digits(words_[0]) && is_trace_number(words_[1])) {
      throw AddressLineError(
          "this is like a CPU trace of Ramulator, whose first column counts instructions; they "
          "need a model of the CPU and its caches, so only memory traces are read. If this is a "
          "memory trace, "
          "name its columns in a header or with --param columns=A,B,C");
    }
    if (count > 3 && words_[0].size() == 1 && is_operation_name(words_[0]) &&
        std::all_of(words_.begin() + 1, words_.end(), is_in_plain_digits)) {
      throw AddressLineError(fmt::format(
          "this is like a read-write trace of Ramulator 2, which gives banks, rows and columns; "
          "only traces of addresses are read, such as {}",
          ramulator2_example));
    }
    if (!is_trace_number(words_[0])) throw AddressLineError(unknown_form(words_[0]));
    throw AddressLineError(unknown_form(fmt::to_string(fmt::join(words_, " "))));
  }

  // Calls `visit` with each request, from the first on, until it returns true.
  void look_at_requests(auto visit) {
    for (std::optional<std::string_view> line = first_; line; line = lines_.look_ahead()) {
      write_as_plain_words(*line, layout_.separator, plain_);
      if (!plain_.empty() && visit(plain_)) return;
      if (Bytes{lines_.bytes_ahead()} > most_looked_ahead) return;
    }
  }

  void find_base(bool has_titles) {
    // Only a 0x or a letter tells DRAMsim3's address from its cycle.
    const bool order_is_open = !has_titles && !layout_.is_dramsys && layout_.has_stamps;
    const bool is_ramulator2 =
        words_.size() == 2 && (boost::iequals(words_[0], "LD") || boost::iequals(words_[0], "ST"));
    if (params_.address_base != 0) layout_.base = params_.address_base;
    if (layout_.base == 0 && is_ramulator2) layout_.base = 10;
    if (layout_.base != 0 && !order_is_open) return;

    BaseEvidence evidence;
    bool order_matters = false;
    look_at_requests([&](std::string_view plain) {
      const std::string_view address = address_of_request(plain, layout_);
      evidence.add(address);
      if (!order_is_open) return evidence.is_hexadecimal();
      const std::string_view last = word_of_request(plain, 2);
      if (shows_hexadecimal(last)) refuse_order("the address seems to come last");
      order_matters = order_matters || address != last || depends_on_base(address);
      return evidence.is_hexadecimal();
    });
    if (order_matters && !evidence.is_hexadecimal()) {
      refuse_order("no 0x and no letter shows which column is the address");
    }
    if (layout_.base == 0)
      layout_.base = base_shown_by(evidence, has_titles && !layout_.is_dramsys);
  }

  [[noreturn]] static void refuse_order(std::string_view cause) {
    throw AddressLineError(fmt::format(
        "this trace is ambiguous: {}, and no header names the columns. Name them in their order, "
        "as in --param columns=cycle,op,address or, for DRAMsim3's hexadecimal addresses, --param "
        "columns=hex_address,op,cycle",
        cause));
  }

  // The simulators' formats are hexadecimal throughout. In a table, plain digits are decimal like
  // its other numbers, unless they all end in 0 as aligned hexadecimal addresses do.
  static unsigned base_shown_by(const BaseEvidence& evidence, bool is_table) {
    if (evidence.has_letter || (evidence.has_prefix && !is_table)) return 16;
    if (evidence.has_prefix || evidence.doubtful.empty()) return 0;
    if (is_table && !evidence.all_end_in_zero) return 10;
    throw AddressLineError(fmt::format(
        "this trace is ambiguous: no 0x and no letter shows whether addresses such as {:.40} are "
        "decimal or hexadecimal; add --param address_base=10 or --param address_base=16",
        evidence.doubtful));
  }

  LookAheadFile& lines_;
  const AddressParams& params_;
  AddressLayout layout_;
  std::vector<LineAbove> above_;
  std::string first_, where_first_;  // These are the first request's line and its location.
  Cells words_;                      // These are the first request's words.
  std::string where_;                // An error is reported at this location.
  std::string plain_;
};

}  // namespace

AddressLayout find_address_layout(LookAheadFile& lines, const AddressParams& params) {
  return LayoutFinder(lines, params).find();
}

}  // namespace millrace
