#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "models/kit/base/units.hpp"
#include "sim/frontend/address_trace/address_columns.hpp"
#include "sim/frontend/address_trace/address_forms.hpp"

namespace millrace {

inline constexpr Bytes longest_request = 64_KiB;

// A request of an address trace, as its line gives it.
struct AddressLine {
  Address address;
  bool is_write;
  std::optional<Cycles> stamp;  // It counts cycles, or picoseconds if the stamps have a unit.
  std::optional<Bytes> length;
};

// Says how the lines of a trace are read.
struct AddressLayout {
  TraceColumns columns;
  bool is_dramsys = false;  // Lines are like "12: (128) read 0x1F40"; size and data are optional.
  char separator = any_separator;
  unsigned base = 0;  // The base applies without 0x. If it is 0, an ambiguous address is refused.
  Time stamp_unit;    // It is zero if stamps count cycles.
  bool has_stamps = false;
  bool is_relative = false;  // Each stamp counts from the request before.
  std::string description;   // Error messages quote this.
};

// Returns whether the line has more than blanks and a comment.
inline bool holds_a_request(std::string_view line) {
  for (const char letter : line) {
    if (letter != ' ' && letter != '\t') return letter != '#';
  }
  return false;
}

// Parses a line of blank-separated words. Throws an AddressLineError if it is malformed.
AddressLine parse_address_line(std::string_view line, const AddressLayout& layout);

// These return one word of a blank-separated line, or an empty word beyond its end.
std::string_view word_of_request(std::string_view line, std::size_t place);
std::string_view address_of_request(std::string_view line, const AddressLayout& layout);

bool is_operation_name(std::string_view word);
bool is_in_plain_digits(std::string_view word);
bool has_hex_prefix(std::string_view word);
// Returns whether the word starts with 0x, or is a hexadecimal number with a letter.
bool shows_hexadecimal(std::string_view word);
// Returns whether the word is one number in decimal and another in hexadecimal.
bool depends_on_base(std::string_view word);

}  // namespace millrace
