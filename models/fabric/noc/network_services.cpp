// These functions give the network's links quality of service.

#include <algorithm>

#include "models/fabric/noc/network.hpp"

namespace millrace::noc {

Network::Channel*& Network::entry_for(ChannelsByService& table, std::size_t size, std::size_t index,
                                      const Service& service) {
  // An owner's next piece is often a cycle or two from being ready, so it may make up a few turns.
  if (arbiters_.empty())
    arbiters_.resize(links_.size(), ServiceArbiter(std::uint64_t{buffer_} * virtual_channels_));
  if (service.id >= table.size()) table.resize(service.id + 1);
  table[service.id].resize(size);
  return table[service.id][index];
}

Claim Network::claim_of(const Bid& bid) {
  const Piece& piece = bid.from->first;
  return {piece.packet->message.service, std::min(piece.flits, piece.packet->piece)};
}

// The bids of one owner keep the order of their turns.
void Network::order_by_service(Link& link) {
  const auto place = [&](const Bid& bid) { return arbiter_of(link).place_of(claim_of(bid)); };
  for (auto next = link.bids.begin(); next != link.bids.end(); ++next) {
    std::rotate(std::ranges::upper_bound(link.bids.begin(), next, place(*next), {}, place), next,
                next + 1);
  }
}

void Network::charge_service(const Link& link, const Claim& granted) {
  ServiceArbiter& arbiter = arbiter_of(link);
  arbiter.begin_turn(granted);
  arbiter.charge(granted);
  for (const Bid& bid : link.bids) arbiter.pass_over(claim_of(bid));
}

}  // namespace millrace::noc
