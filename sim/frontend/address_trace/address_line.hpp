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
  std::optional<Cycles> stamp;  // picoseconds, if the trace's stamps have a unit
  std::optional<Bytes> length;
};

// How the lines of a trace are read.
struct AddressLayout {
  TraceColumns columns;
  bool is_dramsys = false;  // "12: (128) read 0x1F40", whose size and data may be left out
  char separator = any_separator;
  unsigned base = 0;  // of an address without 0x; 0 refuses one that depends on it
  Time stamp_unit;    // zero if stamps count cycles
  bool has_stamps = false;
  bool is_relative = false;  // each stamp counts from the request before
  std::string description;   // for messages
};

// Whether it has more than blanks and a comment.
inline bool holds_a_request(std::string_view line) {
  for (const char letter : line) {
    if (letter != ' ' && letter != '\t') return letter != '#';
  }
  return false;
}

// The line is of words between blanks. Throws an AddressLineError.
AddressLine parse_address_line(std::string_view line, const AddressLayout& layout);

// These give single words of such a line, or an empty one beyond its end.
std::string_view word_of_request(std::string_view line, std::size_t place);
std::string_view address_of_request(std::string_view line, const AddressLayout& layout);

bool is_operation_name(std::string_view word);
bool is_in_plain_digits(std::string_view word);
bool has_hex_prefix(std::string_view word);
// Whether it has 0x, or is a hexadecimal number with a letter.
bool shows_hexadecimal(std::string_view word);
// Whether it is one number in decimal and another in hexadecimal.
bool depends_on_base(std::string_view word);

}  // namespace millrace
