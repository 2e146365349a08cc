#pragma once

#include <map>
#include <optional>

#include "models/kit/tlm/service.hpp"
#include "sim/machine/config.hpp"

namespace millrace {

// What a tenant asks for of a machine. Each part keeps its place in the file, for errors.
struct AllotmentRequest {
  struct Numbers {
    Node place;
    std::vector<std::size_t> values;  // They are sorted, and none is there twice.
  };
  struct Share {
    enum class Unit { bytes, percent, ways };

    Node place;
    Unit unit;
    double amount;
  };

  std::string tenant;
  Node place;
  std::optional<Numbers> cores, system_dmas;
  std::optional<Share> cache_or_l2;  // It applies to L2's cache, or without one to its room.
  std::map<std::string, Share> memories;
};

// The part of a machine that one tenant has.
struct Allotment {
  struct Room {
    Bytes offset, size;
  };

  std::string tenant;
  // The tenant's core or system DMA engine N is the machine's that stands at N here.
  std::vector<std::size_t> cores, system_dmas;
  std::map<std::string, Room> rooms;  // It has one in each memory but the L1s.
  WayRange ways;
};

// Gives each tenant what it asks for, and shares out the rest. Throws InputError if that cannot be.
std::vector<Allotment> divide_machine(const Config& machine,
                                      const std::vector<AllotmentRequest>& requests);

// The machine as a tenant's compiler sees it: it has only the tenant's cores, engines and room. Its
// addresses are those of the whole machine.
Config config_of(const Config& machine, Allotment allotment);

}  // namespace millrace
