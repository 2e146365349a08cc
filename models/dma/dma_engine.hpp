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
#include "models/kit/tlm/multicast.hpp"
#include "models/kit/tlm/requester_ports.hpp"
#include "models/kit/tlm/service_queue.hpp"

namespace millrace {

// Runs descriptors in order. Each pays the start-up, then issues one read a cycle while a buffer is
// free. Packets cross the data path and are written in the order of their reads. The next
// descriptor starts up while the previous one's packets drain. Each packet of a multicast is
// written once, to the fabric, which makes the copies, even one for the local memory. Between
// the descriptors of owners that have services, it arbitrates.
class DmaEngine : public sc_core::sc_module {
 public:
  // Addresses in `local` leave by the local sockets, as offsets; all others leave by the fabric's.
  // Without `local` there are no local sockets.
  DmaEngine(const sc_core::sc_module_name& name, const DmaParams& params,
            std::optional<AddressRange> local = {});
  ~DmaEngine() override;

  InitiatorSocket& socket(Side side, bool writes) { return ports_.socket(side, writes); }
  // Payloads carry real bytes by default. `false` is faster and changes no timing. Millrace's
  // memories then keep their contents, but any other is written with meaningless bytes.
  void carry_data(bool carries = true) { carries_data_ = carries; }
  // Makes a move within the local memory read across the fabric, which must lead back to it.
  void loop_back() { loops_back_ = true; }
  // The memory at these addresses takes `Rows`, so `packet_rows` counts for it.
  void send_rows_to(AddressRange memory) { takes_rows_ = memory; }
  void submit(Descriptor descriptor, Completion completion);

  // Returns how far it has read the current descriptor, if that is a copy to one place. Packets
  // that the caller skips there are never sent.
  PacketWalker* current_copy() {
    return reader_ && !jobs_[unissued_jobs_.front()].copies ? reader_->plain_walker() : nullptr;
  }
  // What it has waited for since its last descriptor ended.
  const TimeByCause& waits() const { return stalls_.waits(); }

  const DmaParams& params() const { return params_; }
  const Traffic& traffic() const { return traffic_; }
  const Activity& activity() const { return activity_; }
  // The bytes of indices, which the engine reads but never writes.
  Bytes index_bytes() const { return index_bytes_; }
  static const CounterTable<DmaEngine>& counter_table();
  Counters counters() const { return read_counters(*this); }

 private:
  struct Job {
    Descriptor descriptor;
    Completion completion;
    Multicast::Offsets copies;  // It is null unless the job is a multicast.
    std::size_t network;
    Owner* owner;
    Time started;
    std::uint64_t unfinished = 1;  // This counts packets in flight, plus one until all are issued.
    double startup = 0;            // start-up time that is not yet charged
    TransferLoop rows{};           // The rows of a packet are turns of this loop.
  };
  struct Buffer {
    DescriptorReader::Read read;
    std::size_t job;
    Time issued;
    bool filled = false;
    Time filled_at;
    bool was_awaited = false;  // The read had to wait for a free buffer.
  };

  bool is_local(Address address) const { return local_ && local_->contains(address); }
  std::uint64_t most_rows_of(const Job& job) const;
  bool is_full() const;
  Cycles crossing(const Buffer& buffer) const;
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
  std::optional<AddressRange> takes_rows_;
  bool carries_data_ = true;
  bool loops_back_ = false;
  PacketPool pool_;
  RequesterPorts ports_;

  Slots<Job> jobs_;
  ServiceQueue<std::size_t> unissued_jobs_;
  std::optional<DescriptorReader> reader_;  // This reads the first unissued job.
  Cycles next_issue_;
  Slots<Buffer> buffers_;
  Bytes in_flight_;
  std::vector<std::vector<unsigned char>> buffer_data_;
  Fifo<std::size_t> write_order_;
  Cycles data_path_free_;

  Traffic traffic_;
  Activity activity_;
  std::vector<std::unique_ptr<LatencyBreakdown>> breakdowns_;  // indexed by buffer
  StallAccount stalls_;                                        // This restarts whenever a job ends.
  Backlog backlog_;                                            // This tracks the data path.
  double period_ = params_.clock.period_ps();
  // Once all buffers are taken, this many further reads count as having waited for one.
  std::uint64_t awaiting_reads_ = 0;
  Bytes index_bytes_;
  Bytes multicast_bytes_;
  std::uint64_t descriptors_ = 0;

  TimedEvent issuer_{[this] { issue(); }};
  TimedQueue<std::size_t> moved_{[this](std::size_t buffer) { send(buffer, true); }};
};

}  // namespace millrace
