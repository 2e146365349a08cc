#include "sim/machine/allotment.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "sim/io/errors.hpp"
#include "sim/io/quantity.hpp"
#include "sim/machine/memory_map.hpp"

namespace millrace {
namespace {

using Requests = std::vector<AllotmentRequest>;
using Share = AllotmentRequest::Share;

void check_numbers(const AllotmentRequest::Numbers& numbers, std::size_t count,
                   std::string_view what) {
  if (numbers.values.empty() || numbers.values.back() < count) return;
  numbers.place.fail(fmt::format("there is no {} {}; this machine has {}", what,
                                 numbers.values.back(),
                                 count == 0 ? "none" : fmt::format("0 to {}", count - 1)));
}

// Tenants that name no cores get equal runs of those that are left.
void divide_cores(const Config& machine, const Requests& requests, std::vector<Allotment>& into) {
  std::vector<const std::string*> holders(machine.cores.size());
  std::vector<std::size_t> without;
  for (std::size_t i = 0; i < requests.size(); ++i) {
    const auto& cores = requests[i].cores;
    if (!cores) {
      without.push_back(i);
      continue;
    }
    if (cores->values.empty()) cores->place.fail("a tenant needs a core");
    check_numbers(*cores, holders.size(), "core");
    for (const std::size_t core : into[i].cores = cores->values) {
      if (holders[core] != nullptr) {
        cores->place.fail(fmt::format(
            "core {} belongs to '{}'; tenants that take turns on one core are not modelled", core,
            *holders[core]));
      }
      holders[core] = &requests[i].tenant;
    }
  }
  if (without.empty()) return;
  std::vector<std::size_t> left;
  for (std::size_t core = 0; core < holders.size(); ++core) {
    if (holders[core] == nullptr) left.push_back(core);
  }
  if (left.size() < without.size()) {
    requests[without[left.size()]].place.fail(
        fmt::format("no core is left for it, of the {} that this machine has", holders.size()));
  }
  for (std::size_t i = 0; i < left.size(); ++i)
    into[without[i * without.size() / left.size()]].cores.push_back(left[i]);
}

// The engines that nobody names are dealt out in turn. If they are too few, tenants share them.
void divide_dmas(const Config& machine, const Requests& requests, std::vector<Allotment>& into) {
  std::vector<std::size_t> left(machine.system_dma.count);
  std::iota(left.begin(), left.end(), 0);
  const std::vector<std::size_t> all = left;
  std::vector<std::size_t> without;
  for (std::size_t i = 0; i < requests.size(); ++i) {
    if (const auto& dmas = requests[i].system_dmas) {
      check_numbers(*dmas, all.size(), "system DMA engine");
      for (const std::size_t dma : into[i].system_dmas = dmas->values) std::erase(left, dma);
    } else {
      without.push_back(i);
    }
  }
  if (left.empty()) left = all;
  if (left.empty() || without.empty()) return;
  for (std::size_t i = 0; i < std::max(left.size(), without.size()); ++i)
    into[without[i % without.size()]].system_dmas.push_back(left[i % left.size()]);
}

double bytes_of(const Share& share, Bytes whole) {
  if (share.unit == Share::Unit::ways) share.place.fail("only a cache has ways; give a size");
  return share.unit == Share::Unit::percent ? whole.real() * share.amount / 100 : share.amount;
}

const Share* share_of(const AllotmentRequest& request, const MemoryInfo& memory, bool has_cache) {
  const auto found = request.memories.find(memory.name);
  const Share* const named = found == request.memories.end() ? nullptr : &found->second;
  if (memory.kind != MemoryKind::l2 || has_cache || !request.cache_or_l2) return named;
  if (named != nullptr) named->place.fail("'l2' gives this already");
  return &*request.cache_or_l2;
}

// What nobody asks for goes to the others: on chip by their cores, and elsewhere in equal parts.
void divide_memory(const MemoryInfo& memory, bool has_cache, const Requests& requests,
                   std::vector<Allotment>& into) {
  // Where DRAM's channels are interleaved, each room begins in the first, as the compiler expects.
  const Bytes round = memory.round <= 1_MiB ? memory.round : 1_B;
  const Bytes granule{std::lcm(memory.alignment.count(), round.count())};
  const auto claim_of = [&](std::size_t i) {
    return memory.is_shared_sram() ? into[i].cores.size() : 1;
  };
  std::vector<std::optional<std::uint64_t>> granules(requests.size());
  std::uint64_t left = memory.size.count() / granule.count();
  std::uint64_t claims = 0;
  for (std::size_t i = 0; i < requests.size(); ++i) {
    const Share* const share = share_of(requests[i], memory, has_cache);
    if (share == nullptr) {
      claims += claim_of(i);
      continue;
    }
    granules[i] = static_cast<std::uint64_t>(bytes_of(*share, memory.size)) / granule.count();
    if (*granules[i] > left) {
      share->place.fail(fmt::format("{} has {} for tensors, and the tenants before it leave {}",
                                    memory.name, to_text(memory.size), to_text(granule * left)));
    }
    left -= *granules[i];
  }
  Bytes offset;
  for (std::size_t i = 0; i < requests.size(); ++i) {
    const Bytes size =
        granule * (granules[i] ? *granules[i] : scale_down(left, claim_of(i), claims));
    into[i].rooms[memory.name] = {offset, size};
    offset += size;
  }
}

// Tenants that ask for no ways have those that are left in common.
void divide_ways(const SharedMemoryParams& l2, const Requests& requests,
                 std::vector<Allotment>& into) {
  const auto all = static_cast<std::uint32_t>(l2.cache.ways);
  const Bytes way{l2.cache_size().count() / all};
  std::uint32_t taken = 0;
  for (std::size_t i = 0; i < requests.size(); ++i) {
    const std::optional<Share>& share = requests[i].cache_or_l2;
    if (!share) continue;
    const double ways = std::floor(share->unit == Share::Unit::ways
                                       ? share->amount
                                       : bytes_of(*share, l2.cache_size()) / way.real());
    if (ways < 1 || ways > all - taken) {
      share->place.fail(fmt::format(
          "that is {} ways; a tenant needs one, and those before it leave {} of the cache's {} "
          "ways of {}",
          ways, all - taken, all, to_text(way)));
    }
    into[i].ways = {taken, static_cast<std::uint32_t>(ways)};
    taken += into[i].ways.count;
  }
  for (std::size_t i = 0; i < requests.size() && taken != 0; ++i) {
    if (requests[i].cache_or_l2) continue;
    if (taken == all)
      requests[i].place.fail("the other tenants' 'l2' leave it no way of the cache");
    into[i].ways = {taken, all - taken};
  }
}

template <class Item>
std::vector<Item> only(const std::vector<Item>& all, const std::vector<std::size_t>& numbers) {
  std::vector<Item> chosen;
  for (const std::size_t number : numbers) chosen.push_back(all[number]);
  return chosen;
}

}  // namespace

std::vector<Allotment> divide_machine(const Config& machine, const Requests& requests) {
  const MemoryMap memories(machine);
  std::vector<std::string> names = memories.names();
  names.resize(memories.l1_of(0));
  std::vector<Allotment> allotments;
  for (const AllotmentRequest& request : requests) {
    allotments.push_back({request.tenant});
    if (request.cache_or_l2 && !memories.l2())
      request.cache_or_l2->place.fail("this machine has no L2");
    for (const auto& [name, share] : request.memories) {
      if (std::ranges::count(names, name) == 0)
        share.place.fail("on this machine, " + unknown_name("shared memory", name, names));
    }
  }
  divide_cores(machine, requests, allotments);
  divide_dmas(machine, requests, allotments);
  for (MemoryId id = 0; id < memories.l1_of(0); ++id)
    divide_memory(memories[id], machine.has_cache(), requests, allotments);
  if (machine.has_cache()) divide_ways(*machine.l2(), requests, allotments);
  return allotments;
}

Config config_of(const Config& machine, Allotment allotment) {
  Config own = machine;
  own.cores = only(machine.cores, allotment.cores);
  own.system_dma.count = allotment.system_dmas.size();
  if (machine.fabric.is_network()) {
    own.nodes.cores = only(machine.nodes.cores, allotment.cores);
    own.nodes.system_dmas = only(machine.nodes.system_dmas, allotment.system_dmas);
  }
  // An instance has as many cores as on the whole machine, or all that the tenant has.
  own.compile.instances = std::max<std::uint64_t>(
      1, machine.compile.instances * own.cores.size() / machine.cores.size());
  if (allotment.ways.count != 0) {
    SharedMemoryParams& l2 = own.shared_memories.front();
    l2.sram.size =
        l2.scratchpad + Bytes{l2.cache_size().count() / l2.cache.ways * allotment.ways.count};
    l2.cache.ways = allotment.ways.count;
  }
  own.allotment = std::make_shared<const Allotment>(std::move(allotment));
  return own;
}

}  // namespace millrace
