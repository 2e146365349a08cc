#pragma once

#include "sim/frontend/address_trace/address_line.hpp"
#include "sim/frontend/address_trace/address_params.hpp"
#include "sim/frontend/address_trace/look_ahead_file.hpp"

namespace millrace {

// Works out how a trace is read, from its parameters, its header and its first requests, and
// leaves the file before the first request. Throws an InputError where two readings remain.
AddressLayout find_address_layout(LookAheadFile& lines, const AddressParams& params);

}  // namespace millrace
