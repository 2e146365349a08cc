#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string_view>
#include <vector>

#include "sim/io/files/cells.hpp"

namespace millrace {

// What is wrong with a line of an address trace. The caller knows where it is.
class AddressLineError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// A column of an address trace, as its title describes it.
struct TraceColumn {
  enum class Kind { address, operation, write_flag, read_flag, stamp, size, skipped };

  Kind kind;
  unsigned base = 0;         // of an address, if the title states it
  std::uint64_t unit = 0;    // a stamp's picoseconds, or 0 for cycles; a size's bits
  bool lacks_unit = false;   // a time that could be in cycles or in any part of a second
  bool is_relative = false;  // a stamp that counts from the request before
};
using TraceColumns = std::vector<TraceColumn>;

// Null for a title that is not known.
std::optional<TraceColumn> trace_column_titled(std::string_view title);

// Throws an AddressLineError unless every title is known, and they say once what a request needs.
TraceColumns trace_columns_titled(const Cells& titles);

}  // namespace millrace
