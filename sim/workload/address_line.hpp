#pragma once

#include <optional>
#include <stdexcept>
#include <string_view>

#include "models/kit/units.hpp"

namespace millrace {

// A request of an address trace, as its line gives it.
struct AddressLine {
  Address address;
  bool is_write;
  std::optional<Cycles> stamp;  // in DRAM clock cycles
  std::optional<Bytes> length;
};

enum class AddressFormat {
  dramsim3,   // 0x1F40 READ 12
  ramulator,  // LD 0x1F40
  dramsys     // 12: (128) read 0x1F40
};

// What is wrong with a line. The caller knows where it is.
class AddressLineError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Whether it has more than blanks and a comment.
bool holds_a_request(std::string_view line);
AddressFormat format_of(std::string_view line);
AddressLine parse_address_line(std::string_view line, AddressFormat format);

}  // namespace millrace
