#pragma once

#include <deque>
#include <functional>
#include <tlm>
#include <typeinfo>
#include <vector>

#include "models/kit/base/units.hpp"

namespace millrace {

using Payload = tlm::tlm_generic_payload;
using InitiatorSocket = tlm::tlm_initiator_socket<>;
using TargetSocket = tlm::tlm_target_socket<>;

// Joins two sockets. A block with internal wiring takes a binder, so that a monitor can be
// inserted.
using Binder = std::function<void(InitiatorSocket&, TargetSocket&)>;
inline void bind_directly(InitiatorSocket& from, TargetSocket& to) {
  from.bind(to);
}

inline Address address_of(const Payload& payload) {
  return Address{payload.get_address()};
}
inline Bytes length_of(const Payload& payload) {
  return Bytes{payload.get_data_length()};
}

// TLM forbids a null data pointer, so payloads that only matter for their timing all point at one
// buffer of this size, which nothing reads or writes.
inline constexpr Bytes longest_timing_payload = 64_KiB;
bool carries_data(const Payload& payload);

class LatencyBreakdown;

// This extension tells the blocks on a payload's path where to record its latency.
struct BreakdownLink : tlm::tlm_extension<BreakdownLink> {
  LatencyBreakdown* breakdown = nullptr;

  tlm_extension_base* clone() const override { return new BreakdownLink(*this); }
  void copy_from(const tlm_extension_base& other) override {
    breakdown = static_cast<const BreakdownLink&>(other).breakdown;
  }
};

struct Owner;

// This extension tells the blocks on a payload's path whose it is.
struct OwnerLink : tlm::tlm_extension<OwnerLink> {
  Owner* owner = nullptr;

  tlm_extension_base* clone() const override { return new OwnerLink(*this); }
  void copy_from(const tlm_extension_base& other) override {
    owner = static_cast<const OwnerLink&>(other).owner;
  }
};

// A pooled payload. Its sender uses `tag` to find its own record of the request.
struct Packet : Payload {
  explicit Packet(tlm::tlm_mm_interface* pool) : Payload(pool) {
    set_extension(&link);
    set_extension(&ownership);
  }
  ~Packet() override {
    clear_extension(&link);
    clear_extension(&ownership);
  }

  // The breakdown must not move until the response arrives.
  Packet& recording(LatencyBreakdown* breakdown) {
    link.breakdown = breakdown;
    return *this;
  }

  Packet& owned_by(Owner* owner) {
    ownership.owner = owner;
    return *this;
  }

  std::size_t tag = 0;
  BreakdownLink link;
  OwnerLink ownership;
  Time issued;  // This is kept only for a packet that has an owner.
};

// Returns null if the sender records no breakdown. A payload's table of extensions lies elsewhere
// in the host's memory, so a packet's is not consulted.
inline LatencyBreakdown* breakdown_of(const Payload& payload) {
  if (typeid(payload) == typeid(Packet)) return static_cast<const Packet&>(payload).link.breakdown;
  const auto* link = payload.get_extension<BreakdownLink>();
  return link != nullptr ? link->breakdown : nullptr;
}

// Returns null if the payload has no owner.
inline Owner* owner_of(const Payload& payload) {
  if (typeid(payload) == typeid(Packet)) return static_cast<const Packet&>(payload).ownership.owner;
  const auto* link = payload.get_extension<OwnerLink>();
  return link != nullptr ? link->owner : nullptr;
}

// Recycles packets. A packet returns to its pool when the last port releases it.
class PacketPool : private tlm::tlm_mm_interface {
 public:
  // Packets that other modules still hold stay valid. The pool's owner must keep their data and
  // breakdowns alive.
  ~PacketPool() override;

  // `data` may be null for a packet that carries none.
  Packet& make(bool is_write, Address address, Bytes length, std::size_t tag,
               unsigned char* data = nullptr);
  std::size_t in_use() const { return packets_.size() - spare_.size(); }

  // The payload must have come from a pool.
  static std::size_t tag_of(const Payload& payload) {
    return static_cast<const Packet&>(payload).tag;
  }

 private:
  void free(Payload* payload) override;

  std::deque<Packet> packets_;
  std::vector<Packet*> spare_;
};

}  // namespace millrace
