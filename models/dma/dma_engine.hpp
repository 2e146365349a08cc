#pragma once

#include <memory>

#include "models/dma/descriptor_reader.hpp"
#include "models/dma/dma_params.hpp"
#include "models/kit/base/slots.hpp"
#include "models/kit/stats/activity.hpp"
#include "models/kit/stats/completion.hpp"
#include "models/kit/stats/counters.hpp"
#include "models/kit/stats/latency_breakdown.hpp"
#include "models/kit/stats/traffic.hpp"
#include "models/kit/tlm/requester_ports.hpp"

namespace millrace {

// Runs descriptors in order. Each pays the start-up, then issues one read a cycle while a buffer
// is free. Packets cross the data path and are written in the order of their reads. The next
// descriptor starts up while the last one's packets drain.
class DmaEngine : public sc_core::sc_module {
 public:
  // Addresses in `local` leave by the local sockets, as offsets; all others by the fabric's.
  // Without it there are no local sockets.
  DmaEngine(const sc_core::sc_module_name& name, const DmaParams& params,
            std::optional<AddressRange> local = {});
  ~DmaEngine() override;

  InitiatorSocket& socket(Side side, bool writes) { return ports_.socket(side, writes); }
  // Payloads carry real bytes unless this turns it off, which is faster and changes no timing.
  // Millrace's memories then keep their contents, but any other is written with meaningless bytes.
  void carry_data(bool carries = true) { carries_data_ = carries; }
  void submit(Descriptor descriptor, Completion completion);

  const Traffic& traffic() const { return traffic_; }
  const Activity& activity() const { return activity_; }
  // Read, but never written.
  Bytes index_bytes() const { return index_bytes_; }
  static const CounterTable<DmaEngine>& counter_table();
  Counters counters() const { return read_counters(*this); }

 private:
  struct Job {
    Descriptor descriptor;
    Completion completion;
    Time started;
    std::uint64_t unfinished = 1;  // packets in flight, and one for those not yet issued
    double startup = 0;            // that is not yet charged
  };
  struct Buffer {
    DescriptorReader::Read read;
    std::size_t job;
    Time issued;
    bool filled = false;
    Time filled_at;
    bool was_awaited = false;  // its read had to wait for a buffer
  };

  bool is_local(Address address) const { return local_ && local_->contains(address); }
  bool is_full() const;
  Cycles crossing(const PacketWalker::Piece& packet) const;
  void wake();
  void issue();
  void start_next_job(Cycles edge);
  void begin_breakdown(std::size_t buffer);
  void send(std::size_t buffer, bool is_write);
  void take_response(const Payload& response);
  void move_filled_buffers();
  void finish_part_of(std::size_t job);

  DmaParams params_;
  std::optional<AddressRange> local_;
  bool carries_data_ = true;
  PacketPool pool_;
  RequesterPorts ports_;

  Slots<Job> jobs_;
  Fifo<std::size_t> unissued_jobs_;
  std::optional<DescriptorReader> reader_;  // of the first of those
  Cycles next_issue_;
  Slots<Buffer> buffers_;
  Bytes in_flight_;
  std::vector<std::vector<unsigned char>> buffer_data_;
  Fifo<std::size_t> write_order_;
  Cycles data_path_free_;

  Traffic traffic_;
  Activity activity_;
  std::vector<std::unique_ptr<LatencyBreakdown>> breakdowns_;  // by buffer
  StallAccount stalls_;                                        // since a job last ended
  Backlog backlog_;                                            // of the data path
  double period_ = params_.clock.period_ps();
  // Once all buffers were taken, the next round of reads counts as waiting for them.
  std::uint64_t awaiting_reads_ = 0;
  Bytes index_bytes_;
  std::uint64_t descriptors_ = 0;

  TimedEvent issuer_{[this] { issue(); }};
  TimedQueue<std::size_t> moved_{[this](std::size_t buffer) { send(buffer, true); }};
};

}  // namespace millrace
