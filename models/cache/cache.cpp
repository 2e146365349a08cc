#include "models/cache/cache.hpp"

#include <algorithm>
#include <stdexcept>
#include <string>

#include "models/kit/base/immortal.hpp"
#include "models/sram/sram_causes.hpp"

namespace millrace {
namespace {

// `is_coming` says that the line which the access hits is still being fetched.
void count_access(const TagArray::Plan& plan, Bytes touched, bool is_write, bool is_coming,
                  CacheStats& stats) {
  CacheStats::Lookups& lookups = is_write ? stats.writes : stats.reads;
  ++(is_coming ? lookups.merged : plan.hit ? lookups.hits : lookups.misses);
  if (plan.fetches) ++stats.fills;
  if (plan.dirties) ++stats.dirtied;
  if (plan.evicts) ++stats.evictions;
  if (plan.writes_back) ++stats.write_backs;
  if (plan.writes_through) stats.written_through += touched;
}

}  // namespace

Cache::Cache(const sc_core::sc_module_name& name, const CacheParams& params, Sizes sizes,
             const Sram& banks_of, std::size_t lanes)
    : Sram(name, banks_of, sizes.memory, 2 * lanes),
      params_(params),
      tags_(params, sizes.cache),
      mshrs_(params.miss_registers),
      free_buffers_(params.write_buffers),
      stats_{.line = params.line} {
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
  const std::size_t job = jobs_.add({request, request.address().value() / params_.line.count()});
  if (look_up(job, blocked_.empty())) return;
  if (blocked_.empty()) blocked_since_ = now();
  blocked_.push(job);
}

inline std::pair<AddressRange, TagArray::Plan> Cache::plan_for(const TagArray& tags,
                                                               std::uint64_t line,
                                                               AddressRange range,
                                                               bool is_write) const {
  const Address from = std::max(range.begin, range_of(line).begin);
  const AddressRange touched{from, std::min(range.end(), range_of(line).end()) - from};
  return {touched,
          tags.plan(line, !is_write                      ? TagArray::Access::read
                          : touched.size == params_.line ? TagArray::Access::whole_write
                                                         : TagArray::Access::partial_write)};
}

[[gnu::flatten]] void Cache::warm(TagArray& tags, AddressRange range, bool is_write,
                                  CacheStats& stats) const {
  for (std::uint64_t line = range.begin.value() / params_.line.count();
       range_of(line).begin < range.end(); ++line) {
    const auto [touched, plan] = plan_for(tags, line, range, is_write);
    count_access(plan, touched.size, is_write, false, stats);
    tags.apply(plan);
  }
}

// The lines that are dirty now count as dirtied here, so that none seems to be lost.
void Cache::replace_tags(TagArray tags) {
  stats_.dirtied += tags.dirty_lines() - tags_.dirty_lines();
  tags_ = std::move(tags);
}

// Looks up a job's lines. Returns false at the first that cannot get an MSHR or a write buffer.
bool Cache::look_up(std::size_t job, bool may_take_room) {
  const Request request = jobs_[job].request;
  const Address end = request.address() + request.length();
  std::uint64_t& line = jobs_[job].next_line;
  for (; range_of(line).begin < end; ++line) {
    const auto [touched, plan] =
        plan_for(tags_, line, {request.address(), request.length()}, request.is_write());
    const bool needs_buffer = plan.writes_back || plan.writes_through;
    if (plan.fetches && (!may_take_room || mshrs_.full())) break;
    if (needs_buffer && (!may_take_room || free_buffers_ == 0)) break;
    if (needs_buffer) --free_buffers_;
    apply(plan, job, touched);
  }
  send_fetch(jobs_[job].lane());
  send_write();
  if (range_of(line).begin < end) return false;
  finish_part_of(job);
  return true;
}

void Cache::apply(const TagArray::Plan& plan, std::size_t job, AddressRange touched) {
  const std::size_t lane = jobs_[job].lane();
  const bool is_coming = plan.hit && mshrs_.is_fetching(tags_.fetch_at(*plan.place), plan.line);
  count_access(plan, touched.size, jobs_[job].request.is_write(), is_coming, stats_);
  if (plan.writes_back) write_back(plan, lane);
  tags_.apply(plan);

  if (plan.fetches) {
    tags_.fetch_at(*plan.place) = static_cast<std::uint32_t>(add_to_fetch(plan.line, lane));
  }
  if (plan.fetches || is_coming) await_fetch(tags_.fetch_at(*plan.place), job);
  if (plan.writes_through) add_to_write({touched, 1, lane, job});
}

void Cache::write_back(const TagArray::Plan& plan, std::size_t lane) {
  const std::size_t fetch = tags_.fetch_at(*plan.place);
  if (mshrs_.is_fetching(fetch, *plan.evicts)) {
    mshrs_[fetch].evicted_dirty.push_back(*plan.evicts);
  } else {
    add_to_write({range_of(*plan.evicts), 1, lane});
  }
}

void Cache::await_fetch(std::size_t fetch, std::size_t job) {
  std::vector<std::size_t>& waiters = mshrs_[fetch].waiters;
  if (!waiters.empty() && waiters.back() == job) return;
  waiters.push_back(job);
  ++jobs_[job].awaited;
}

std::size_t Cache::add_to_fetch(std::uint64_t line, std::size_t lane) {
  if (open_fetch_) {
    const MshrFile::Fetch& fetch = mshrs_[*open_fetch_];
    const bool is_full = params_.line * fetch.lines == longest_timing_payload;
    if (is_full || fetch.first_line + fetch.lines != line) send_fetch(lane);
  }
  if (!open_fetch_) open_fetch_ = mshrs_.open(line);
  mshrs_.add_line(*open_fetch_);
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
  send_to_memory(lane, false, range_of(mshrs_[id].first_line, mshrs_[id].lines), id);
}

void Cache::send_to_memory(std::size_t lane, bool writes, AddressRange range, std::size_t id) {
  std::deque<LatencyBreakdown>& breakdowns = writes ? write_breakdowns_ : fetch_breakdowns_;
  if (id >= breakdowns.size()) breakdowns.resize(id + 1);
  breakdowns[id].begin(now());
  unsigned char* data = writes && data_ ? data_->begin_write(id, range) : nullptr;
  memory_port(lane, writes)
      .send(pool_.make(writes, range.begin, range.size, id, data).recording(&breakdowns[id]));
}

// A write-back has to be read from the banks first.
void Cache::send_write() {
  if (!open_write_) return;
  const Write write = *std::exchange(open_write_, std::nullopt);
  Cycles ready = edge();
  if (write.waiter) {
    ++jobs_[*write.waiter].awaited;
  } else {
    ready = banks().reserve(write.range.begin, write.range.size, ready) + 1_cycles;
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
  const AddressRange range = range_of(fetch.first_line, fetch.lines);
  banks().reserve(range.begin, range.size, edge());
  if (!blocked_.empty()) last_ended_ = fetch_breakdowns_[id];
  for (const std::size_t job : fetch.waiters) finish_part_of(job, &fetch_breakdowns_[id]);
  for (const std::uint64_t line : fetch.evicted_dirty) add_to_write({range_of(line), 1, lane});
  send_write();
  mshrs_.close(id);
}

void Cache::finish_part_of(std::size_t job, const LatencyBreakdown* awaited) {
  if (--jobs_[job].awaited != 0) return;
  const Job done = jobs_.remove(job);
  if (done.request.breakdown != nullptr && awaited != nullptr) {
    done.request.breakdown->inherit(*awaited, (now() - done.waits_since).real(), now());
  }
  Sram::serve(done.request);
}

void Cache::resume_blocked() {
  while (!blocked_.empty()) {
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
