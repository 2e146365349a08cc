#pragma once

#include <optional>

#include "sim/io/errors.hpp"
#include "sim/machine/memory_map.hpp"

namespace millrace {

// A tensor or a tile does not fit. The compiler adds to the message what would hold the workload.
class NoRoom : public InputError {
 public:
  // Without a `memory` it is a slot of the pool that is too small. Either needs `missing` more.
  NoRoom(const std::string& place, const std::string& message, std::optional<MemoryId> of,
         Bytes more)
      : InputError(place, message), where(place), problem(message), memory(of), missing(more) {}

  std::string where;
  std::string problem;
  std::optional<MemoryId> memory;
  Bytes missing;
};

}  // namespace millrace
