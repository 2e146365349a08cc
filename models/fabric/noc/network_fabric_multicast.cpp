// The part of NetworkFabric that sends multicasts and hands their copies to the memories.

#include <algorithm>
#include <utility>

#include "models/fabric/fabric_causes.hpp"
#include "models/fabric/noc/network_fabric.hpp"
#include "models/kit/tlm/attributes.hpp"
#include "models/kit/tlm/multicast.hpp"
#include "models/kit/tlm/network_choice.hpp"
#include "models/kit/tlm/owner.hpp"

namespace millrace {

// A series of multicasts to the same nodes shares one tree.
std::shared_ptr<const noc::MulticastTree> NetworkFabric::tree_for(const Transaction& multicast) {
  std::vector<noc::NodeId> nodes;
  for (const auto& [node, copy] : multicast.copies) {
    if (nodes.empty() || nodes.back() != node) nodes.push_back(node);
  }
  auto& trees = requesters_[multicast.entry / 2].last_trees;
  trees.resize(planes_.size());
  std::shared_ptr<const noc::MulticastTree>& tree = trees[multicast.network];
  if (!tree || tree->destinations() != nodes) {
    tree = std::make_shared<noc::MulticastTree>(sites_.grid(),
                                                planes_[multicast.network].network.routing(),
                                                multicast.origin, std::move(nodes));
  }
  return tree;
}

tlm::tlm_response_status NetworkFabric::send_multicast(std::size_t entry, Payload& payload,
                                                       Time offered) {
  if (!params_.multicast || !payload.is_write() || !is_plain(payload) ||
      sites_.is_cache_lane(entry / 2))
    return tlm::TLM_COMMAND_ERROR_RESPONSE;
  const Multicast& multicast = *multicast_of(payload);
  const Bytes length = length_of(payload);
  bool is_mapped = true;
  multicast.for_each_address(payload, [&](Address address) {
    is_mapped = is_mapped && sites_.locate(entry / 2, address, length);
  });
  if (!is_mapped) return tlm::TLM_ADDRESS_ERROR_RESPONSE;

  std::size_t packets = 0;
  for_each_packet(length,
                  [&](std::uint32_t /*flits*/, Bytes /*bytes*/, bool /*is_last*/) { ++packets; });
  const std::size_t network = network_of(payload);
  const std::size_t id = transactions_.add(
      {&payload, entry, network, offered, sites_.origin_of(entry / 2, address_of(payload))});
  multicast.for_each_address(payload, [&](Address address) {
    Packet& packet = copies_.make(true, address, length, 0, payload.get_data_ptr());
    packet.owned_by(owner_of(payload));
    packet.acquire();
    const std::size_t copy_id =
        open(entry, packet, *sites_.locate(entry / 2, address, length), network, offered);
    Transaction& copy = transactions_[copy_id];
    copy.copy_of = id;
    copy.awaited = packets * copy.parts.size();
    for (const noc::SiteMap::Part& part : copy.parts)
      transactions_[id].copies.emplace_back(sites_.of(copy.endpoint).nodes[part.site], copy_id);
  });

  Transaction& whole = transactions_[id];
  whole.awaited = whole.unanswered = multicast.offsets->size() + 1;
  whole.arrived = params_.clock.time_of(Cycles{cycle()});
  std::ranges::sort(whole.copies);
  const auto sender = static_cast<std::uint32_t>(entry);
  noc::Message message{.source = whole.origin,
                       .kind = noc::MessageClass::multicast,
                       .tag = id,
                       .sender = sender,
                       .tree = tree_for(whole),
                       .service = service_of(payload)};
  planes_[network].reservations.begin_write(sender);
  for_each_packet(length, [&](std::uint32_t flits, Bytes bytes, bool /*is_last*/) {
    message.flits = flits;
    message.bytes = bytes.count();
    ++entries_[entry]->unsent;
    planes_[network].reservations.submit(message, cycle());
  });
  return tlm::TLM_OK_RESPONSE;
}

// Before its packet was made, a multicast may have waited to reserve its tree.
void NetworkFabric::record_multicast(std::size_t id, const noc::Delivery& delivery) const {
  record(id, delivery);
  const Transaction& whole = transactions_[id];
  if (LatencyBreakdown* breakdown = breakdown_of(*whole.payload)) {
    const Time wait = params_.clock.time_of(Cycles{delivery.created}) - whole.arrived;
    breakdown->queue(cause::fabric_hops, wait.real(), Time{});
  }
}

void NetworkFabric::take_copies(std::size_t id, const noc::Delivery& delivery) {
  const auto& copies = transactions_[id].copies;
  const auto here = std::ranges::equal_range(copies, delivery.node, {},
                                             [](const auto& copy) { return copy.first; });
  for (const auto& [node, copy] : here) {
    if (--transactions_[copy].awaited != 0) continue;
    if (--transactions_[id].awaited == 0) {
      record_multicast(id, delivery);
      static_cast<Packet*>(transactions_[copy].payload)
          ->recording(breakdown_of(*transactions_[id].payload));
    }
    arrive(copy, node);
  }
}

}  // namespace millrace
