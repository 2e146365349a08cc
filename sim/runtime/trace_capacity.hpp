#pragma once

#include <string>

#include "sim/frontend/address_trace/address_trace.hpp"

namespace millrace {

struct DramParams;

// For a trace whose `line` lies beyond the DRAM: how far all of it reaches, and what would hold it.
std::string advice_for_beyond(const DramParams& dram, const AddressTrace& trace,
                              const AddressLine& line);

}  // namespace millrace
