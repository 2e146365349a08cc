#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string_view>
#include <vector>

#include "sim/io/files/cells.hpp"

namespace millrace {

// Says what is wrong with a line of an address trace. The caller adds the file and line.
class AddressLineError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// A column of an address trace, as its title describes it.
struct TraceColumn {
  enum class Kind { address, operation, write_flag, read_flag, stamp, size, skipped };

  Kind kind;
  unsigned base = 0;         // This is an address's base, or 0 if the title states none.
  std::uint64_t unit = 0;    // This is picoseconds for a stamp (0 for cycles), and bits for a size.
  bool lacks_unit = false;   // The title names a time, but neither cycles nor a unit.
  bool is_relative = false;  // Each stamp counts from the request before.
};
using TraceColumns = std::vector<TraceColumn>;

// Returns nothing for an unknown title.
std::optional<TraceColumn> trace_column_titled(std::string_view title);

// Throws an AddressLineError if a title is unknown or repeated, or address or operation is missing.
TraceColumns trace_columns_titled(const Cells& titles);

}  // namespace millrace
