#include "sim/machine/memory_map.hpp"

#include <algorithm>

#include "models/dram/address_map.hpp"
#include "sim/machine/allotment.hpp"
#include "sim/machine/config.hpp"

namespace millrace {
namespace {

constexpr Bytes page_alignment = 4_KiB;

MemoryInfo describe_sram(std::string name, MemoryKind kind, std::size_t index,
                         const SramParams& sram) {
  // An "ideal" memory with huge words should not lose its room to alignment.
  const Bytes alignment = sram.bank_width <= 512_B ? sram.bank_width : 64_B;
  return {std::move(name),
          kind,
          index,
          sram.size,
          alignment,
          sram.bank_width,
          sram.peak_gb_s(),
          to_time(sram.latency, sram.clock)};
}

}  // namespace

MemoryMap::MemoryMap(const Config& config) {
  for (std::size_t i = 0; i < config.shared_memories.size(); ++i) {
    const SharedMemoryParams& memory = config.shared_memories[i];
    const MemoryKind kind = memory.is_l2 ? MemoryKind::l2 : MemoryKind::sram;
    MemoryInfo info = describe_sram(memory.name, kind, i, memory.sram);
    info.size = memory.scratchpad_size();
    // On a crossbar, each requester has a lane of its own to a cache.
    if (info.size != 0_B || config.fabric.is_network())
      info.ports_gb_s = config.fabric.port_gb_s() * static_cast<double>(memory.ports);
    const MemoryId id = add(std::move(info));
    if (memory.is_l2) l2_ = id;
  }
  if (const auto& dram = config.dram) {
    // A contiguous run has to open a row, and keeps one channel waiting meanwhile.
    const Time latency = dram->idle_read_latency();
    const Bytes stripe = dram->hash.empty() ? dram->burst_size() * AddressMap(*dram).stripe() : 1_B;
    dram_ = add({"dram", MemoryKind::dram, 0, dram->capacity(), page_alignment, dram->access_size(),
                 dram->peak_gb_s(), latency, Time{latency.count() / dram->channels}, stripe,
                 dram->hash.empty() ? stripe * dram->channels : 1_B});
  }
  if (config.host_side) {
    const HostParams& host = config.host_side->host;
    host_ = add({"host", MemoryKind::host, 0, host.size, page_alignment, 1_B, host.peak_gb_s(),
                 to_time(host.latency, host.clock)});
  }
  if (config.links) {
    const LinkParams& wires = config.links->wires;
    link_ = add({"interconnect", MemoryKind::link, 0, LinkWindow::size_of_all, 1_B, 1_B,
                 2 * wires.peak_gb_s(), wires.latency});
  }
  first_l1_ = memories_.size();
  for (std::size_t core = 0; core < config.cores.size(); ++core) {
    add(describe_sram("l1:" + std::to_string(core), MemoryKind::l1, core, config.cores[core].l1));
  }
  if (config.allotment) confine_to(*config.allotment);
}

void MemoryMap::confine_to(const Allotment& allotment) {
  for (MemoryInfo& memory : memories_) {
    if (memory.kind == MemoryKind::l1) {
      memory.base = Address{} + largest_memory * l1_of(allotment.cores[memory.index]);
    } else {
      const Allotment::Room room = allotment.rooms.at(memory.name);
      memory.base = memory.base + room.offset;
      memory.size = room.size;
    }
  }
}

MemoryId MemoryMap::add(MemoryInfo memory) {
  memory.base = Address{} + largest_memory * memories_.size();
  memories_.push_back(std::move(memory));
  return memories_.size() - 1;
}

std::optional<MemoryId> MemoryMap::find(const std::string& name) const {
  const auto found = std::ranges::find(memories_, name, &MemoryInfo::name);
  if (found == memories_.end()) return std::nullopt;
  return found - memories_.begin();
}

std::vector<MemoryId> MemoryMap::resolve(const std::vector<std::string>& names,
                                         std::size_t first_core,
                                         std::optional<std::size_t> cores) const {
  const MemoryId l1s_end = cores ? l1_of(first_core + *cores) : size();
  std::vector<MemoryId> ids;
  for (const std::string& name : names) {
    if (name == "l1") {
      for (MemoryId id = l1_of(first_core); id < l1s_end; ++id) ids.push_back(id);
    } else if (const std::optional<MemoryId> id = find(name)) {
      ids.push_back(*id);
    }
  }
  return ids;
}

std::vector<std::string> MemoryMap::names() const {
  std::vector<std::string> all(memories_.size());
  std::ranges::transform(memories_, all.begin(), &MemoryInfo::name);
  return all;
}

}  // namespace millrace
