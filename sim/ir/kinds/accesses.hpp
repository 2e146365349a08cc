#pragma once

#include "sim/ir/kinds/field.hpp"

namespace millrace {

// The limits of a core's own accesses, which a copy by a core has too.
inline constexpr Bytes largest_access = 64_KiB;
inline constexpr std::uint64_t most_accesses_in_flight = 65536;

// Fails unless the size is from 1 B to `most`.
Bytes read_size_within(const FieldValue& value, Bytes most);

}  // namespace millrace
