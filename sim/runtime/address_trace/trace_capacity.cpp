#include "sim/runtime/address_trace/trace_capacity.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "sim/machine/capacity.hpp"

namespace millrace {
namespace {

std::uint64_t last_byte_of(const AddressLine& line) {
  const std::uint64_t more = std::max(line.length.value_or(1_B), 1_B).count() - 1;
  return line.address.value() + std::min(more, UINT64_MAX - line.address.value());
}

}  // namespace

std::string advice_for_beyond(const DramParams& dram, const AddressTrace& trace,
                              const AddressLine& line) {
  if (!trace.open_for) return "The trace is no file that can be read again to find its footprint";
  std::uint64_t last = last_byte_of(line);
  const std::unique_ptr<Workload> again = trace.reopen();
  while (const auto each = dynamic_cast<AddressTrace&>(*again).next_request()) {
    last = std::max(last, last_byte_of(*each));
  }
  const CapacitySettings settings =
      settings_to_hold(dram, Bytes{std::min(last, MemoryMap::largest_memory.count()) + 1});
  // Addresses that no number of rows holds are most likely virtual.
  const bool has_rows = !settings.empty() && !settings.contains("dram.channels");
  return fmt::format("The whole trace reaches {:#x}. {}", last,
                     has_rows ? offer_of(settings)
                              : "No number of rows holds that; translate it to physical addresses");
}

}  // namespace millrace
