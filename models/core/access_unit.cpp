#include "models/core/access_unit.hpp"

#include <algorithm>
#include <utility>

#include "models/kit/base/immortal.hpp"

namespace millrace {
namespace {

// Only the banks that a hit takes matter, so its place follows from its address alone.
Address place_in(AddressRange memory, AddressRange access) {
  const Bytes offset{access.begin.value() % memory.size.count()};
  return memory.begin + std::min(offset, memory.size - access.size);
}

}  // namespace

void AccessUnit::Stream::look_ahead() {
  if (next || exhausted) return;
  next = job.next();
  exhausted = !next;
  if (next) due = next->not_before ? started + *next->not_before : now();
}

bool AccessUnit::Stream::must_wait() const {
  return in_flight.size() == job.most_in_flight ||
         std::ranges::any_of(in_flight, [this](const InFlight& other) {
           return other.access.range.overlaps(next->range) &&
                  (next->is_write || other.access.is_write);
         });
}

AccessUnit::AccessUnit(const sc_core::sc_module_name& name, Clock clock, AddressRange local,
                       Bytes cache)
    : sc_module(name),
      clock_(clock),
      local_(local),
      ports_(local, std::bind_front(&AccessUnit::take_response, this), [this] {
        awaits_acceptance_ = false;
        wake();
      }) {
  if (cache != 0_B) cache_.emplace(cache);
}

// The streams hold the breakdowns of packets in flight, so they must outlive the unit.
AccessUnit::~AccessUnit() {
  if (pool_.in_use() != 0) make_immortal<std::list<Stream>>().swap(streams_);
}

void AccessUnit::submit(AccessJob job, Completion completion) {
  streams_.push_back({std::move(job), std::move(completion), now()});
  wake();
}

void AccessUnit::issue() {
  if (awaits_acceptance_) return;
  if (clock_.edge_from(now()) < next_edge_) return wake();
  for (Stream& stream : streams_) stream.look_ahead();
  finish_streams();
  for (auto stream = streams_.begin(); stream != streams_.end(); ++stream) {
    if (!stream->stores.empty()) {
      Store store = std::move(stream->stores.front());
      stream->stores.pop_front();
      streams_.splice(streams_.end(), streams_, stream);
      send(streams_.back(), {store.range, true}, std::move(store.data));
      return;
    }
    if (!stream->next) continue;
    if (stream->due > now()) {
      issuer_.fire_by(clock_.time_of(clock_.edge_from(stream->due)));
    } else if (!stream->must_wait()) {
      streams_.splice(streams_.end(), streams_, stream);
      send(streams_.back(), *std::exchange(streams_.back().next, std::nullopt));
      return;
    }
  }
}

void AccessUnit::send(Stream& stream, Access access, Data data) {
  if (stream.job.carries_data && access.store && access.store->size == access.range.size)
    data.resize(access.range.size.count());
  // A load that hands its bytes on has to get them from the memory.
  const bool is_cached = cache_ && !access.is_write && !access.store &&
                         !local_.overlaps(access.range) && access.range.size <= local_.size;
  const bool hits = is_cached && cache_->read(access.range);
  const Address address = hits ? place_in(local_, access.range) : access.range.begin;
  Packet& packet = pool_.make(access.is_write, address, access.range.size, 0,
                              data.empty() ? nullptr : data.data());
  packet.owned_by(stream.job.owner);
  stream.in_flight.push_back({&packet, access, stream.job.counts_waiting ? stream.due : now(),
                              std::move(data), is_cached && !hits});
  ++in_flight_;
  stream.waits.issue(packet, now(), clock_.period_ps(),
                     access.not_before ? std::optional(stream.due) : std::nullopt);
  ++traffic_.of(access.is_write).issued;
  if (stream.job.traffic) ++stream.job.traffic->of(access.is_write).issued;
  next_edge_ = clock_.edge_from(now()) + 1_cycles;
  activity_.set_occupied(now(), true);
  awaits_acceptance_ = true;
  ports_.send(packet);
}

void AccessUnit::take_response(const Payload& response) {
  for (Stream& stream : streams_) {
    const auto done = std::ranges::find(stream.in_flight, &response, &InFlight::payload);
    if (done == stream.in_flight.end()) continue;
    stream.waits.complete(response, now());
    for (Traffic* traffic : {&traffic_, stream.job.traffic.get()}) {
      if (traffic == nullptr) continue;
      traffic->of(done->access.is_write).complete(done->access.range.size, now() - done->since);
    }
    if (done->missed) cache_->fill(done->access.range);
    if (done->access.store) stream.stores.push_back({*done->access.store, std::move(done->data)});
    std::swap(*done, stream.in_flight.back());
    stream.in_flight.pop_back();
    if (stream.in_flight.empty()) stream.look_ahead();
    break;
  }
  activity_.set_occupied(now(), --in_flight_ != 0);
  finish_streams();
  if (!streams_.empty()) wake();
}

void AccessUnit::finish_streams() {
  streams_.remove_if([](const Stream& stream) {
    const bool is_finished = stream.exhausted && stream.in_flight.empty() && stream.stores.empty();
    if (is_finished) stream.completion(stream.waits.ending());
    return is_finished;
  });
}

}  // namespace millrace
