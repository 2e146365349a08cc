#include "sim/frontend/address_trace/address_line.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <numeric>

namespace millrace {
namespace {

// Up to eight letters are packed into one number, ignoring case, so a word takes one comparison.
constexpr std::size_t most_packed_letters = 8;
constexpr std::uint64_t with_letter_packed(std::uint64_t packed, char letter) {
  return packed << 8U | (static_cast<unsigned char>(letter) & 0xDFU);
}
constexpr std::uint64_t packed_letters(std::string_view word) {
  if (word.size() > most_packed_letters) return 0;
  return std::accumulate(word.begin(), word.end(), std::uint64_t{0}, with_letter_packed);
}

struct OperationName {
  std::string_view name;
  bool is_write;
  std::uint64_t packed = packed_letters(name);
};
// The last five are those that DRAMsim3 inherits from DRAMSim2.
constexpr auto request_operations = std::to_array<OperationName>({{"READ", false},
                                                                  {"WRITE", true},
                                                                  {"LD", false},
                                                                  {"ST", true},
                                                                  {"R", false},
                                                                  {"W", true},
                                                                  {"RD", false},
                                                                  {"WR", true},
                                                                  {"LOAD", false},
                                                                  {"STORE", true},
                                                                  {"IFETCH", false},
                                                                  {"P_FETCH", false},
                                                                  {"P_MEM_RD", false},
                                                                  {"P_MEM_WR", true},
                                                                  {"BOFF", true}});

const OperationName* operation_packed_as(std::uint64_t packed) {
  for (const OperationName& operation : request_operations) {
    if (operation.packed == packed) return &operation;
  }
  return nullptr;
}

const OperationName* operation_named(std::string_view word) {
  return operation_packed_as(packed_letters(word));
}

bool is_blank(char letter) {
  return letter == ' ' || letter == '\t';
}

// A character that is no digit maps to a value above 15.
constexpr std::array<std::uint8_t, 256> digit_values = [] {
  std::array<std::uint8_t, 256> values{};
  values.fill(0xFF);
  for (std::uint8_t digit = 0; digit < 16; ++digit) {
    values["0123456789abcdef"[digit]] = values["0123456789ABCDEF"[digit]] = digit;
  }
  return values;
}();

constexpr std::string_view a_cycle = "a whole number of cycles";

// Reads the words of a line, from left to right.
class RequestWords {
 public:
  RequestWords(std::string_view line, const AddressLayout& layout) : rest_(line), layout_(layout) {}

  // Returns an empty word at the end of the line, or at a comment.
  std::string_view next() {
    return next([](char) { return false; });
  }
  // Returns the next word, which a colon ends and belongs to.
  std::string_view next_to_colon() {
    return next([](char letter) { return letter == ':'; });
  }

  // Skips blanks, and returns whether the next word starts with `letter`.
  bool comes_to(char letter) {
    while (!rest_.empty() && is_blank(rest_.front())) rest_.remove_prefix(1);
    return rest_.starts_with(letter);
  }

  [[noreturn, gnu::noinline]] void fail(std::string_view word, std::string_view expected) const {
    throw AddressLineError(fmt::format(
        "expected {}, found {}; {}", expected,
        word.empty() ? "the end of the line" : fmt::format("'{:.40}'", word), layout_.description));
  }

  // A word with "0x" is hexadecimal whatever `base` is.
  [[gnu::noinline]] std::uint64_t number(std::string_view word, int base,
                                         std::string_view expected) const {
    const bool is_hex = has_hex_prefix(word);
    const char* const first = word.data() + (is_hex ? 2 : 0);
    const char* const last = word.data() + word.size();
    std::uint64_t value = 0;
    const auto [end, error] = is_hex || base == 16 ? std::from_chars(first, last, value, 16)
                                                   : std::from_chars(first, last, value, 10);
    if (error != std::errc{} || end != last) fail(word, expected);
    return value;
  }

  // This is a fast number(next()): a number too short to overflow is read in one pass.
  template <unsigned base>
  std::uint64_t next_number(std::string_view expected) {
    const char* at = rest_.data();
    const char* const last = at + rest_.size();
    while (at != last && is_blank(*at)) ++at;
    const bool is_hex = last - at > 2 && at[0] == '0' && (at[1] == 'x' || at[1] == 'X');
    const char* const first = at + (is_hex ? 2 : 0);
    const auto [end, value] =
        is_hex ? read_digits<16>(first, last) : read_digits<base>(first, last);
    if (end == first || end - first > 16 || (end != last && !is_blank(*end))) {
      return number(next(), base, expected);
    }
    rest_ = {end, last};
    return value;
  }

  Address next_address() {
    if (layout_.base == 16)
      return Address{next_number<16>("a hexadecimal address of up to 64 bits")};
    if (layout_.base == 10) return Address{next_number<10>("an address, decimal or with 0x")};
    const std::string_view word = RequestWords(*this).next();
    if (!has_hex_prefix(word) && depends_on_base(word)) {
      fail(word, "an address with 0x, unless --param address_base is 10 or 16");
    }
    return Address{next_number<16>("a hexadecimal address of up to 64 bits")};
  }

  // This is a fast is_write(next()): a valid word is read in one pass.
  bool next_is_write() {
    const char* first = rest_.data();
    const char* const last = first + rest_.size();
    while (first != last && is_blank(*first)) ++first;
    const char* end = first;
    std::uint64_t packed = 0;
    for (; end != last && *end >= 'A'; ++end) packed = with_letter_packed(packed, *end);
    const OperationName* operation = operation_packed_as(packed);
    if (operation == nullptr || static_cast<std::size_t>(end - first) > most_packed_letters ||
        (end != last && !is_blank(*end))) {
      return is_write(next());
    }
    rest_ = {end, last};
    return operation->is_write;
  }

  [[gnu::noinline]] bool is_write(std::string_view word) const {
    const OperationName* operation = operation_named(word);
    if (operation == nullptr) fail_as_operation(word);
    return operation->is_write;
  }

  // Reads a flag column, in which true means a write if `means_write`, and otherwise a read.
  [[gnu::noinline]] bool is_write_by_flag(std::string_view word, bool means_write) const {
    if (word == "1" || packed_letters(word) == packed_letters("true")) return means_write;
    if (word == "0" || packed_letters(word) == packed_letters("false")) return !means_write;
    if (operation_named(word) == nullptr) fail(word, "0, 1, true or false");
    return is_write(word);
  }

  // Returns cycles or, if the stamps have a unit, picoseconds.
  Cycles stamp(std::string_view word) const {
    return layout_.stamp_unit == Time{} ? Cycles{number(word, 10, a_cycle)} : time(word);
  }
  Cycles next_stamp() {
    return layout_.stamp_unit == Time{} ? Cycles{next_number<10>(a_cycle)} : time(next());
  }

  Bytes size(std::string_view word, std::uint64_t unit_bits) const {
    constexpr std::string_view a_size = "a size of whole bytes, from 1 to 65536";
    const std::uint64_t bits =
        std::min<std::uint64_t>(number(word, 10, a_size), UINT32_MAX) * unit_bits;
    if (bits == 0 || bits % 8 != 0 || Bytes{bits / 8} > longest_request) fail(word, a_size);
    return Bytes{bits / 8};
  }

  void expect_end() {
    if (!rest_.empty()) expect_end(next());
  }
  void expect_end(std::string_view word) const {
    if (!word.empty()) fail(word, "the end of the line");
  }

 private:
  std::string_view next(auto is_last) {
    std::size_t begin = 0;
    while (begin < rest_.size() && is_blank(rest_[begin])) ++begin;
    std::size_t end = begin;
    while (end < rest_.size() && !is_blank(rest_[end]) && rest_[end] != '#') {
      if (is_last(rest_[end++])) break;
    }
    const std::string_view word = rest_.substr(begin, end - begin);
    rest_.remove_prefix(end);
    return word;
  }

  template <unsigned base>
  static std::pair<const char*, std::uint64_t> read_digits(const char* at, const char* last) {
    std::uint64_t value = 0;
    for (; at != last && digit_values[static_cast<unsigned char>(*at)] < base; ++at) {
      value = value * base + digit_values[static_cast<unsigned char>(*at)];
    }
    return {at, value};
  }

  [[gnu::noinline]] Cycles time(std::string_view word) const {
    // Where semicolons separate the cells, a point may be a thousands separator.
    const std::size_t point = word.find('.');
    if (layout_.separator == ';' && point <= 3 && word.size() == point + 4 && word[0] != '0') {
      fail(word, "a time whose point cannot be taken for thousands, or commas between the cells");
    }
    double value = 0;
    const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
    const double picoseconds = std::round(value * layout_.stamp_unit.real());
    const bool is_in_range = picoseconds >= 0 && picoseconds < 0x1p63;
    if (error != std::errc{} || end != word.data() + word.size() || !is_in_range) {
      fail(word, "a time from the start of the run, such as 12 or 12.5");
    }
    return Cycles{static_cast<std::uint64_t>(picoseconds)};
  }

  [[noreturn, gnu::noinline]] void fail_as_operation(std::string_view word) const {
    std::array<std::string_view, request_operations.size()> names;
    std::ranges::transform(request_operations, names.begin(), &OperationName::name);
    fail(word, fmt::format("an operation ({})", fmt::join(names, ", ")));
  }

  std::string_view rest_;
  const AddressLayout& layout_;
};

AddressLine parse_columns(RequestWords& words, const TraceColumns& columns) {
  using enum TraceColumn::Kind;
  AddressLine line{};
  // A chain of ifs is predicted better than the indirect jump of a switch.
  for (const TraceColumn& column : columns) {
    if (column.kind == address) {
      line.address = words.next_address();
    } else if (column.kind == stamp) {
      line.stamp = words.next_stamp();
    } else if (column.kind == operation) {
      line.is_write = words.next_is_write();
    } else if (const std::string_view word = words.next(); column.kind == size) {
      line.length = words.size(word, column.unit);
    } else if (column.kind != skipped) {
      line.is_write = words.is_write_by_flag(word, column.kind == write_flag);
    }
  }
  words.expect_end();
  return line;
}

AddressLine parse_dramsys(RequestWords& words) {
  AddressLine line{};
  std::string_view word = words.next_to_colon();
  if (!word.ends_with(':')) words.fail(word, "a cycle and a colon");
  line.stamp = words.stamp(word.substr(0, word.size() - 1));
  if (words.comes_to('(')) {
    word = words.next();
    if (!word.ends_with(')')) words.fail(word, "a size in brackets");
    line.length = words.size(word.substr(1, word.size() - 2), 8);
  }
  line.is_write = words.next_is_write();
  line.address = words.next_address();
  // A write may give its data, which has no bearing on time.
  word = words.next();
  words.expect_end(line.is_write && has_hex_prefix(word) ? words.next() : word);
  return line;
}

}  // namespace

bool has_hex_prefix(std::string_view word) {
  return word.size() >= 2 && word[0] == '0' && (word[1] == 'x' || word[1] == 'X');
}

bool shows_hexadecimal(std::string_view word) {
  const auto value = [](char letter) { return digit_values[static_cast<unsigned char>(letter)]; };
  return has_hex_prefix(word) || (!word.empty() && std::ranges::all_of(word, [&](char letter) {
           return value(letter) < 16;
         }) && std::ranges::any_of(word, [&](char letter) { return value(letter) > 9; }));
}

bool is_in_plain_digits(std::string_view word) {
  return !word.empty() && std::ranges::all_of(word, [](char c) { return c >= '0' && c <= '9'; });
}

bool depends_on_base(std::string_view word) {
  return is_in_plain_digits(word) && word.find_first_not_of('0') < word.size() - 1;
}

bool is_operation_name(std::string_view word) {
  return operation_named(word) != nullptr;
}

std::string_view word_of_request(std::string_view line, std::size_t place) {
  const AddressLayout any;
  RequestWords words(line, any);
  for (; place > 0; --place) words.next();
  return words.next();
}

std::string_view address_of_request(std::string_view line, const AddressLayout& layout) {
  if (!layout.is_dramsys) {
    const auto column =
        std::ranges::find(layout.columns, TraceColumn::Kind::address, &TraceColumn::kind);
    return word_of_request(line, static_cast<std::size_t>(column - layout.columns.begin()));
  }
  RequestWords words(line, layout);
  words.next_to_colon();
  if (words.next().starts_with('(')) words.next();
  return words.next();
}

[[gnu::flatten]] AddressLine parse_address_line(std::string_view line,
                                                const AddressLayout& layout) {
  RequestWords words(line, layout);
  return layout.is_dramsys ? parse_dramsys(words) : parse_columns(words, layout.columns);
}

}  // namespace millrace
