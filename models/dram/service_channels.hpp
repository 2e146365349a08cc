#pragma once

#include <deque>
#include <vector>

#include "models/dram/lockstep.hpp"
#include "models/dram/service_admission.hpp"

namespace millrace::dram {

// Takes packets through the channels with quality of service. It does the job of Lockstep, whose
// functions say more, but simulates every channel by itself.
class ServiceChannels {
 public:
  explicit ServiceChannels(DramSystem& system);

  // `service` must last until the packet is finished.
  Lockstep::Reception offer(const Lockstep::Packet& packet, const Service& service, Tick at);
  Tick advance(Tick until);
  template <class Take>
  void take_finished(Take take) {
    for (const Served& served : system_.served()) {
      if (packets_[served.tag].add(served)) take(served.tag, packets_[served.tag].data_end);
    }
    system_.served().clear();
  }

 private:
  DramSystem& system_;
  std::deque<ServiceAdmission> admissions_;
  std::vector<std::uint64_t> latest_packets_;  // Each channel was last given a part of this one.
  std::vector<Progress> packets_;              // The index is a packet's tag.
  std::uint64_t serial_ = 0;
};

}  // namespace millrace::dram
