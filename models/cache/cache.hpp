#pragma once

#include <deque>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "models/cache/cache_stats.hpp"
#include "models/cache/cached_data.hpp"
#include "models/cache/line_visit.hpp"
#include "models/cache/mshr_file.hpp"
#include "models/cache/tag_array.hpp"
#include "models/kit/base/slots.hpp"
#include "models/kit/tlm/initiator_port.hpp"
#include "models/kit/tlm/rows.hpp"
#include "models/kit/tlm/service_queue.hpp"
#include "models/sram/sram.hpp"

namespace millrace {

// A cache in front of one memory, which keeps its data in the banks of an SRAM. Each requester has
// a lane: sockets 2 * lane and 2 * lane + 1 for its reads and writes, and two towards the memory.
// Its requests may have `Rows`.
class Cache : public Sram {
 public:
  struct Sizes {
    Bytes cache;
    Bytes memory;
  };

  Cache(const sc_core::sc_module_name& name, const CacheParams& params, Sizes sizes,
        const Sram& banks_of, std::size_t lanes);
  ~Cache() override;

  InitiatorSocket& memory_socket(std::size_t lane, bool writes) {
    return memory_port(lane, writes).socket;
  }

  // A lane starts out in partition 0.
  void set_partition(std::size_t lane, std::size_t partition) { partitions_.at(lane) = partition; }

  // By default the cache reads the memory's bytes by debug transport, and its writes carry real
  // bytes. With `false`, its contents() stand for the whole memory's, and any memory but Millrace's
  // own is written with meaningless bytes. Call this before the kernel starts.
  void carry_data(bool carries = true);

  // These three let accesses be passed over. They are made on a copy of the tags, in no time, and
  // that copy then takes the place of the cache's own. The cache must carry no data.
  const TagArray& tags() const { return tags_; }
  void warm(TagArray& tags, std::size_t lane, AddressRange range, bool is_write,
            CacheStats& stats) const;
  void replace_tags(TagArray tags);

  CacheStats stats() const;
  Counters counters(Time /*end*/) const override { return stats().counters(); }
  // When the memory last finished a write. No request waits for a write-back.
  Time last_write_end() const { return last_write_end_; }

 private:
  // A request, from its first look-up until all its lines are there.
  struct Job {
    Request request;
    StridedRange rows;
    std::uint64_t next_line;
    std::uint64_t next_row = 0;
    bool crosses = false;  // Some of it went on to another partition.
    // This counts fetches and writes, plus one until all lines are looked up.
    std::uint64_t awaited = 1;
    Time waits_since = now();
    Owner* owner = owner_of(*request.payload);

    std::size_t lane() const { return request.port / 2; }
  };
  // Neighbouring lines, or parts of them, on their way to the memory.
  struct Write {
    AddressRange range;
    std::uint64_t buffers;
    std::size_t lane;
    std::optional<std::size_t> waiter;  // the job that waits for this write; none for a write-back
  };
  enum class Step { fetched, write_ready, written };
  struct Event {
    Step step;
    std::size_t id;
  };

  InitiatorPort& memory_port(std::size_t lane, bool writes) {
    return memory_ports_.at(2 * lane + (writes ? 1 : 0));
  }
  Cycles edge() const { return clock().edge_from(now()); }
  AddressRange range_of(std::uint64_t line) const { return {tags_.start_of(line), params_.line}; }

  void serve(const Request& request) override;
  // A write with disabled bytes would have to fetch its lines.
  bool masks_writes() const override { return false; }
  void prepare_contents(AddressRange range, bool is_write) override;
  unsigned debug(Payload& payload) override;
  void debug_memory(bool writes, Address address, std::span<unsigned char> bytes);
  bool look_up(std::size_t job, bool may_take_room);
  bool look_up_row(std::size_t job, bool may_take_room);
  void apply(const LineVisit& visit, std::size_t job);

  void write_back(const TagArray::Plan& plan, std::size_t lane);
  void await_fetch(std::size_t fetch, std::size_t job);
  std::size_t add_to_fetch(AddressRange part, std::size_t lane);
  void add_to_write(const Write& part);
  void send_fetch(std::size_t lane);
  void send_write();
  void send_to_memory(std::size_t lane, bool writes, AddressRange range, std::size_t id);

  bool take_response(const Payload& response);
  void handle(const Event& event);
  void finish_fetch(std::size_t id);
  void finish_write(std::size_t id);
  void finish_part_of(std::size_t job, const LatencyBreakdown* awaited = nullptr);
  void resume_blocked();

  CacheParams params_;
  Cycles partition_latency_;
  std::vector<std::size_t> partitions_;  // Each lane has one.
  std::vector<Owner*> owners_;  // What a lane sends to the memory belongs to its latest request's.
  TagArray tags_;
  MshrFile mshrs_;
  std::uint64_t free_buffers_;
  std::unique_ptr<CachedData> data_;  // null if the cache carries no data
  PacketPool pool_;
  std::deque<InitiatorPort> memory_ports_;

  Slots<Job> jobs_;
  Slots<Write> writes_;
  // This fetch and this write are not yet sent, so they can still take more lines.
  std::optional<std::size_t> open_fetch_;
  std::optional<Write> open_write_;
  ServiceQueue<std::size_t> blocked_;
  Time blocked_since_;

  // These are indexed by the id of the fetch or write.
  std::deque<LatencyBreakdown> fetch_breakdowns_, write_breakdowns_;
  // This belongs to the fetch or write that last made room for blocked jobs.
  LatencyBreakdown last_ended_;

  CacheStats stats_;
  Time last_write_end_;
  TimedQueue<Event> events_{[this](const Event& event) { handle(event); },
                            [this] { resume_blocked(); }};
};

}  // namespace millrace
