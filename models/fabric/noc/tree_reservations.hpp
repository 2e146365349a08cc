#pragma once

#include <deque>
#include <map>

#include "models/fabric/noc/network.hpp"

namespace millrace::noc {

// Lets multicasts into one network. If they have to reserve their trees, no two that have a link in
// common are sent at once, and each reservation takes time. Unicasts share those links regardless.
class TreeReservations {
 public:
  TreeReservations(const FabricParams& params, Network& network);

  // Sends a multicast as soon as its sender has the tree. Each must have a sender.
  void submit(Message message, Cycle now);
  void note_sent(std::uint32_t sender, Cycle now);
  // A series lasts while its sender has a write that is not yet acknowledged, and wants no other
  // tree.
  void begin_write(std::uint32_t sender) { ++senders_[sender].unanswered; }
  void end_write(std::uint32_t sender, Cycle now);

 private:
  struct Sender {
    std::deque<Message> waiting;
    std::shared_ptr<const MulticastTree> reserved;
    std::size_t unsent = 0, unanswered = 0;
  };

  bool continues_series(const Sender& sender) const;
  void send_first(Sender& sender, Cycle when);
  void send_what_may_go(Sender& sender, Cycle now);
  void release_if_done(std::uint32_t id, Cycle now);

  Network& network_;
  NetworkParams::Reservation mode_;
  Cycle fixed_latency_, hop_latency_;
  std::map<std::uint32_t, Sender> senders_;
};

}  // namespace millrace::noc
