#pragma once

#include <string>

#include "sim/frontend/address_trace/address_trace.hpp"

namespace millrace {

struct DramParams;

// Says how far a trace reaches whose `line` lies beyond the DRAM, and what would hold it.
std::string advice_for_beyond(const DramParams& dram, const AddressTrace& trace,
                              const AddressLine& line);

}  // namespace millrace
