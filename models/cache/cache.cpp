#include "models/cache/cache.hpp"

#include <algorithm>
#include <stdexcept>
#include <string>

#include "models/kit/base/immortal.hpp"
#include "models/kit/tlm/owner.hpp"
#include "models/sram/sram_causes.hpp"

namespace millrace {
Cache::Cache(const sc_core::sc_module_name& name, const CacheParams& params, Sizes sizes,
             const Sram& banks_of, std::size_t lanes)
    : Sram(name, banks_of, sizes.memory, 2 * lanes),
      params_(params),
      partition_latency_(to_cycles(params.partition_latency, clock())),
      partitions_(lanes),
      owners_(lanes),
      tags_(params, sizes.cache),
      mshrs_(params.miss_registers),
      free_buffers_(params.write_buffers) {
  if (params.hash) banks().rotate_stripes();
  for (std::size_t port = 0; port < 2 * lanes; ++port) {
    memory_ports_.emplace_back(
        sc_core::sc_gen_unique_name(port % 2 == 0 ? "fills" : "write_backs"),
        InitiatorPort::Handlers{std::bind_front(&Cache::take_response, this)});
  }
  carry_data();
}

Cache::~Cache() {
  if (pool_.in_use() == 0) return;
  keep_until_exit(std::move(data_));
  keep_until_exit(std::move(fetch_breakdowns_));
  keep_until_exit(std::move(write_breakdowns_));
}

void Cache::carry_data(bool carries) {
  data_ = carries ? std::make_unique<CachedData>(contents(), params_.line,
                                                 std::bind_front(&Cache::debug_memory, this, false))
                  : nullptr;
}

void Cache::prepare_contents(AddressRange range, bool is_write) {
  if (data_) data_->prepare(range, is_write);
}

// A debug write dirties no line, so the memory has to get it at once.
unsigned Cache::debug(Payload& payload) {
  const unsigned count = Sram::debug(payload);
  if (data_ && payload.is_write() && count != 0) {
    debug_memory(true, address_of(payload), {payload.get_data_ptr(), count});
    data_->settle({address_of(payload), Bytes{count}});
  }
  return count;
}

void Cache::debug_memory(bool writes, Address address, std::span<unsigned char> bytes) {
  Payload payload;
  payload.set_command(writes ? tlm::TLM_WRITE_COMMAND : tlm::TLM_READ_COMMAND);
  payload.set_address(address.value());
  payload.set_data_ptr(bytes.data());
  payload.set_data_length(static_cast<unsigned>(bytes.size()));
  if (memory_socket(0, writes)->transport_dbg(payload) == bytes.size()) return;
  throw std::runtime_error(std::string(name()) + ": its memory does not answer transport_dbg at " +
                           std::to_string(address.value()) + ", so the cache cannot carry data");
}

CacheStats Cache::stats() const {
  CacheStats stats = stats_;
  stats.dirty_lines = tags_.dirty_lines();
  return stats;
}

void Cache::serve(const Request& request) {
  const std::size_t job =
      jobs_.add({request, rows_of(*request.payload), tags_.line_of(request.address())});
  if (look_up(job, blocked_.empty())) return;
  if (blocked_.empty()) blocked_since_ = now();
  blocked_.push(job, {service_of(jobs_[job].owner), request.length().count()});
}

[[gnu::flatten]] void Cache::warm(TagArray& tags, std::size_t lane, AddressRange range,
                                  bool is_write, CacheStats& stats) const {
  for (std::uint64_t line = tags.line_of(range.begin); tags.start_of(line) < range.end(); ++line) {
    const LineVisit visit(tags, tags.access(line, range, is_write), partitions_[lane]);
    visit.count(tags, false, stats);
    visit.apply(tags);
  }
}

// The lines that are dirty now count as dirtied here, so that none seems to be lost.
void Cache::replace_tags(TagArray tags) {
  stats_.dirtied += tags.dirty_lines() - tags_.dirty_lines();
  tags_ = std::move(tags);
}

// Looks up a job's lines. Returns false at the first that cannot get an MSHR or a write buffer.
bool Cache::look_up(std::size_t job, bool may_take_room) {
  Job& looking = jobs_[job];
  owners_[looking.lane()] = looking.owner;
  while (look_up_row(job, may_take_room) && ++looking.next_row < looking.rows.count)
    looking.next_line = tags_.line_of(looking.rows[looking.next_row].begin);
  send_fetch(looking.lane());
  send_write();
  if (looking.next_row < looking.rows.count) return false;
  finish_part_of(job);
  return true;
}

[[gnu::flatten]] bool Cache::look_up_row(std::size_t job, bool may_take_room) {
  Job& looking = jobs_[job];
  const AddressRange row = looking.rows[looking.next_row];
  const bool is_write = looking.request.is_write();
  const WayRange ways = looking.owner != nullptr ? looking.owner->ways : WayRange{};
  for (std::uint64_t& line = looking.next_line; tags_.start_of(line) < row.end(); ++line) {
    const LineVisit visit(tags_, tags_.access(line, row, is_write, ways),
                          partitions_[looking.lane()]);
    if (visit.answer.fetches != 0 && (!may_take_room || mshrs_.full())) return false;
    if (visit.write_buffers() > (may_take_room ? free_buffers_ : 0)) return false;
    free_buffers_ -= visit.write_buffers();
    apply(visit, job);
  }
  return true;
}

void Cache::apply(const LineVisit& visit, std::size_t job) {
  const TagArray::Plan& plan = visit.answer;
  const std::size_t lane = jobs_[job].lane();
  // An access waits for the latest fetch into its line, whichever sectors that brings.
  const bool is_coming =
      plan.hit && mshrs_.is_fetching(tags_.fetch_at(*plan.place), range_of(plan.line));
  visit.count(tags_, is_coming, stats_);
  write_back(plan, lane);
  if (visit.copy) write_back(*visit.copy, lane);
  visit.apply(tags_);

  if (plan.fetches != 0) {
    tags_.fetch_at(*plan.place) =
        static_cast<std::uint32_t>(add_to_fetch(tags_.span_of(plan.line, plan.fetches), lane));
  }
  if (plan.fetches != 0 || is_coming) await_fetch(tags_.fetch_at(*plan.place), job);
  if (plan.writes_through) add_to_write({visit.access.bytes, 1, lane, job});
  if (visit.crosses) jobs_[job].crosses = true;
  if (visit.copy) tags_.fetch_at(*visit.copy->place) = tags_.fetch_at(*plan.place);
}

void Cache::write_back(const TagArray::Plan& plan, std::size_t lane) {
  if (plan.writes_back == 0) return;
  const std::size_t fetch = tags_.fetch_at(*plan.place);
  const AddressRange dirty = tags_.span_of(*plan.evicts, plan.writes_back);
  if (mshrs_.is_fetching(fetch, range_of(*plan.evicts))) {
    mshrs_[fetch].evicted_dirty.push_back(dirty);
  } else {
    add_to_write({dirty, 1, lane});
  }
}

void Cache::await_fetch(std::size_t fetch, std::size_t job) {
  std::vector<std::size_t>& waiters = mshrs_[fetch].waiters;
  if (!waiters.empty() && waiters.back() == job) return;
  waiters.push_back(job);
  ++jobs_[job].awaited;
}

std::size_t Cache::add_to_fetch(AddressRange part, std::size_t lane) {
  if (open_fetch_) {
    const AddressRange fetched = mshrs_[*open_fetch_].range;
    if (fetched.size + part.size > longest_timing_payload || fetched.end() != part.begin)
      send_fetch(lane);
  }
  if (!open_fetch_) open_fetch_ = mshrs_.open(part.begin);
  mshrs_.add_line(*open_fetch_, part.size);
  return *open_fetch_;
}

void Cache::add_to_write(const Write& part) {
  const bool continues = open_write_ && open_write_->waiter == part.waiter &&
                         open_write_->range.end() == part.range.begin &&
                         open_write_->range.size + part.range.size <= longest_timing_payload;
  if (continues) {
    open_write_->range.size += part.range.size;
    open_write_->buffers += part.buffers;
  } else {
    send_write();
    open_write_ = part;
  }
}

void Cache::send_fetch(std::size_t lane) {
  if (!open_fetch_) return;
  const std::size_t id = *std::exchange(open_fetch_, std::nullopt);
  send_to_memory(lane, false, mshrs_[id].range, id);
}

void Cache::send_to_memory(std::size_t lane, bool writes, AddressRange range, std::size_t id) {
  std::deque<LatencyBreakdown>& breakdowns = writes ? write_breakdowns_ : fetch_breakdowns_;
  if (id >= breakdowns.size()) breakdowns.resize(id + 1);
  breakdowns[id].begin(now());
  unsigned char* data = writes && data_ ? data_->begin_write(id, range) : nullptr;
  memory_port(lane, writes)
      .send(pool_.make(writes, range.begin, range.size, id, data)
                .recording(&breakdowns[id])
                .owned_by(owners_[lane]));
}

// A write-back has to be read from the banks first.
void Cache::send_write() {
  if (!open_write_) return;
  const Write write = *std::exchange(open_write_, std::nullopt);
  Cycles ready = edge();
  if (write.waiter) {
    ++jobs_[*write.waiter].awaited;
  } else {
    ready = banks().reserve({write.range}, ready) + 1_cycles;
  }
  events_.push(clock().time_of(ready), {Step::write_ready, writes_.add(write)});
}

// An MSHR or a write buffer was reserved before the request left, so no response has to wait.
bool Cache::take_response(const Payload& response) {
  if (!response.is_response_ok()) {
    throw std::runtime_error(std::string(name()) + " got " + response.get_response_string());
  }
  if (response.is_write()) last_write_end_ = now();
  events_.push(clock().time_of(edge()),
               {response.is_write() ? Step::written : Step::fetched, PacketPool::tag_of(response)});
  return true;
}

void Cache::handle(const Event& event) {
  if (event.step == Step::fetched) {
    finish_fetch(event.id);
  } else if (event.step == Step::write_ready) {
    send_to_memory(writes_[event.id].lane, true, writes_[event.id].range, event.id);
  } else {
    finish_write(event.id);
  }
}

void Cache::finish_write(std::size_t id) {
  const Write write = writes_.remove(id);
  if (data_) data_->end_write(id);
  free_buffers_ += write.buffers;
  if (!blocked_.empty()) last_ended_ = write_breakdowns_[id];
  if (write.waiter) finish_part_of(*write.waiter, &write_breakdowns_[id]);
}

void Cache::finish_fetch(std::size_t id) {
  const MshrFile::Fetch& fetch = mshrs_[id];
  const std::size_t lane = jobs_[fetch.waiters.front()].lane();
  banks().reserve({fetch.range}, edge());
  if (!blocked_.empty()) last_ended_ = fetch_breakdowns_[id];
  for (const std::size_t job : fetch.waiters) finish_part_of(job, &fetch_breakdowns_[id]);
  for (const AddressRange dirty : fetch.evicted_dirty) add_to_write({dirty, 1, lane});
  send_write();
  mshrs_.close(id);
}

void Cache::finish_part_of(std::size_t job, const LatencyBreakdown* awaited) {
  if (--jobs_[job].awaited != 0) return;
  const Job done = jobs_.remove(job);
  if (done.request.breakdown != nullptr && awaited != nullptr) {
    done.request.breakdown->inherit(*awaited, (now() - done.waits_since).real(), now());
  }
  respond_from_banks(done.request, done.rows, done.crosses ? partition_latency_ : Cycles{});
}

void Cache::resume_blocked() {
  while (!blocked_.empty()) {
    blocked_.choose();
    Job& job = jobs_[blocked_.front()];
    if (LatencyBreakdown* breakdown = job.request.breakdown) {
      breakdown->enter_slot(cause::l2_in_flight);
      breakdown->inherit(last_ended_, (now() - std::exchange(job.waits_since, now())).real(),
                         now());
    }
    if (!look_up(blocked_.front(), true)) return;
    blocked_.pop();
    if (blocked_.empty()) stats_.blocked += now() - blocked_since_;
  }
}

}  // namespace millrace
