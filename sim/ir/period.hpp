#pragma once

#include <cstdint>

namespace millrace {

// A stretch is a part of a run that repeats: its periods make the same tasks on other data. The
// compiler marks the start of each period and the end of the last. A period may hold stretches of
// its own, and a mark that begins none is about the innermost one.
struct PeriodMark {
  bool begins_stretch = false;
  // This many periods are known to start here or later. It is zero at the end of the stretch.
  std::uint64_t left = 0;
  // Stretches of one run with the same pattern have equal periods. Zero stands for none.
  std::uint64_t pattern = 0;
  // The periods are whole operations, as layers are. Otherwise they are tiles of the open one.
  bool spans_operations = false;
  // Work that comes after the stretch may run beside it.
  bool has_neighbours = false;
  // The periods wait for neither the host nor a time, and all of the second waits for the last
  // operation of the first. Only a first mark says so.
  bool is_serial = false;
};

}  // namespace millrace
