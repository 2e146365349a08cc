#include "models/link/interconnect.hpp"

#include <algorithm>
#include <span>
#include <stdexcept>
#include <string>
#include <utility>

#include "models/kit/stats/latency_breakdown.hpp"
#include "models/link/link_causes.hpp"

namespace millrace {
namespace {

Time time_on(const Wire& wire, Bytes bytes) {
  return Time{static_cast<std::uint64_t>(wire.ps_for(bytes))};
}

}  // namespace

Interconnect::Interconnect(const sc_core::sc_module_name& name, const LinkParams& params,
                           std::size_t chips, std::size_t alike)
    : sc_module(name),
      params_(params),
      routes_(params, chips),
      chips_(chips),
      alike_(alike),
      ports_(chips) {
  if (chips < 2 || chips > most_chips || alike == 0 || chips % alike != 0)
    throw std::invalid_argument("an interconnect joins 2 to 64 chips, in equal runs of like ones");
  credits_ = routes_.credits();
  wires_of_a_chip_ = std::max<std::size_t>(routes_.links(), 2);
  for (std::size_t i = 0; i < chips * wires_of_a_chip_; ++i)
    wires_.push_back(&own_wires_.emplace_back(routes_.link_rate()));
}

void Interconnect::attach(std::size_t chip, LinkPort& port) {
  ports_.at(chip) = &port;
  port.interconnect_ = this;
  port.chip_ = chip;
}

void Interconnect::share_wires(std::size_t chip, Wire& out, Wire& in) {
  wires_.at(chip * wires_of_a_chip_) = &out;
  wires_.at(chip * wires_of_a_chip_ + 1) = &in;
}

std::vector<Interconnect::Leftover> Interconnect::leftovers() const {
  std::vector<Leftover> all;
  for (const auto& [key, stream] : streams_) {
    if (!stream.reads.empty() || !stream.segments.empty())
      all.push_back({stream.from, stream.to, !stream.reads.empty()});
  }
  return all;
}

void Interconnect::take(std::size_t chip, const Request& request) {
  const LinkWindow window = LinkWindow::at(request.address() - Address{});
  if (window.distance == 0 || window.distance >= chips_) {
    throw std::runtime_error(std::string(name()) + ": there is no other chip at a distance of " +
                             std::to_string(window.distance));
  }
  if (!request.is_write()) {
    Stream& stream = stream_to(chip, window);
    stream.reads.push_back(request);
    return fill_reads(stream);
  }
  Stream& stream = stream_from(chip, window);
  if (on_crossing_ && stream.to != chip) on_crossing_();
  stream.writes.push_back(request);
  send_waiting(stream);
}

Interconnect::Stream& Interconnect::stream_to(std::size_t receiver, LinkWindow window) {
  const std::tuple key(receiver, window.distance, window.channel);
  if (const auto found = streams_.find(key); found != streams_.end()) return found->second;
  const std::size_t sender = (receiver + chips_ - window.distance) % chips_;
  return streams_.emplace(key, Stream{sender, receiver}).first->second;
}

// What goes to a later chip of a run reaches the first from as many chips further back.
Interconnect::Stream& Interconnect::stream_from(std::size_t sender, LinkWindow window) {
  const std::size_t addressed = (sender + window.distance) % chips_;
  const std::size_t rank = addressed % alike_;
  const std::size_t receiver = addressed - rank;
  const std::size_t seen_as = sender + (alike_ - rank) % alike_;
  Stream& stream = stream_to(receiver, {(receiver + chips_ - seen_as) % chips_, window.channel});
  if (stream.sender == nullptr) {
    stream.sender = ports_[sender];
    stream.path = path_of(sender, window.distance);
    stream.hops = routes_.hops(window.distance);
    stream.hop_latency = Time{params_.latency.count() * stream.hops / stream.path.size()};
  }
  return stream;
}

std::vector<Wire*> Interconnect::path_of(std::size_t sender, std::size_t distance) const {
  if (params_.topology != LinkTopology::ring && params_.topology != LinkTopology::full)
    return {wire(sender, 0), wire(sender + distance, 1)};
  const std::size_t link = routes_.link_of(distance);
  std::vector<Wire*> path;
  for (std::size_t hop = 0; hop < routes_.hops(distance); ++hop)
    path.push_back(wire(link == 0 ? sender + hop : sender + chips_ - hop, link));
  return path;
}

Wire* Interconnect::wire(std::size_t chip, std::size_t number) const {
  return wires_[chip % chips_ / alike_ * alike_ * wires_of_a_chip_ + number];
}

bool Interconnect::ends_slice(const Request& write) const {
  const std::uint64_t slice = params_.slice.count();
  const std::uint64_t begin = write.address().value() % LinkWindow::size.count();
  const std::uint64_t end = begin + write.length().count();
  return slice == 0 || begin / slice != end / slice || end % largest_link_slice.count() == 0;
}

// A write goes whole while any credit is left, so that it need not be smaller than the credits. The
// last credit ends a slice, whose rest could otherwise never be sent.
void Interconnect::send_waiting(Stream& stream) {
  for (; !stream.writes.empty() && stream.used_credits < credits_; stream.writes.pop_front()) {
    const Request& write = stream.writes.front();
    const Bytes length = write.length();
    stream.used_credits += length;
    stream.pauses += now() - std::min(now(), stream.last_left);
    Segment& segment = stream.segments.emplace_back(
        Segment{.length = length,
                .sent = now(),
                .lacked_credits = now() > write.offered,
                .ends_slice = ends_slice(write) || stream.used_credits >= credits_,
                .pauses = stream.pauses});
    if (carries_data(*write.payload)) {
      const std::span data(write.payload->get_data_ptr(), length.count());
      segment.data.assign(data.begin(), data.end());
    }
    const Bytes on_wire = params_.on_wire(length);
    stream.sender->wire_bytes_ += on_wire * stream.hops;
    const Time left = stream.last_left = cross(stream, 0, on_wire, {});
    if (LatencyBreakdown* const breakdown = write.breakdown) {
      const Time own = time_on(*stream.path[0], on_wire);
      breakdown->queue(cause::link_credits, (now() - write.offered).real(), Time{});
      breakdown->queue(cause::link_bandwidth, (left - now()).real() - own.real() - 1, Time{});
      breakdown->serve(cause::link_bandwidth, own.real());
    }
    stream.sender->complete(write, left);
  }
}

// The first packet of the bytes is at the wire now. Returns when the last has left it.
Time Interconnect::cross(Stream& stream, std::size_t wire, Bytes bytes, Time tail) {
  Wire& own = *stream.path[wire];
  const Time packet = time_on(own, std::min(bytes, params_.payload + params_.overhead));
  const Time alone = own.occupy(now(), bytes);
  const Time end = wire == 0 ? alone : std::max(alone, tail + packet);
  const Time latency = stream.hop_latency;
  if (wire + 1 == stream.path.size()) {
    events_.push(end + latency, {&stream, Event::Kind::arrive});
  } else {
    const Time start = alone - std::min(time_on(own, bytes), alone - now());
    events_.push(start + packet + latency,
                 {&stream, Event::Kind::reach_wire, bytes, wire + 1, end + latency});
  }
  return end;
}

void Interconnect::handle(const Event& event) {
  Stream& stream = *event.stream;
  if (event.kind == Event::Kind::reach_wire) {
    cross(stream, event.wire, event.bytes, event.tail);
  } else if (event.kind == Event::Kind::arrive) {
    if (!stream.segments[stream.arrived++].ends_slice) return;
    stream.readable = stream.arrived;
    stream.slice_waits.clear();
    fill_reads(stream);
  } else {
    stream.used_credits -= event.bytes;
    send_waiting(stream);
  }
}

// A read takes bytes as they come, so that it need not be smaller than the credits either.
void Interconnect::fill_reads(Stream& stream) {
  while (stream.readable != 0 && !stream.reads.empty()) {
    LinkPort& receiver = *ports_[stream.to];
    const Segment& segment = stream.segments.front();
    const Request& read = stream.reads.front();
    const Bytes length = std::min(segment.length - stream.taken, read.length() - stream.filled);
    if (!segment.data.empty() && carries_data(*read.payload)) {
      const auto data = std::span(segment.data).subspan(stream.taken.count(), length.count());
      std::ranges::copy(data, read.payload->get_data_ptr() + stream.filled.count());
      receiver.contents().write(read.address() + stream.filled, data);
    }
    events_.push(now() + stream.latency(), {&stream, Event::Kind::return_credits, length});
    stream.filled += length;
    stream.taken += length;
    if (stream.filled == read.length()) {
      record_wait(stream, read, segment);
      receiver.complete(read, now());
      stream.filled = 0_B;
      stream.reads.pop_front();
    }
    if (stream.taken == segment.length) {
      stream.taken = 0_B;
      stream.segments.pop_front();
      --stream.arrived;
      --stream.readable;
    }
  }
}

// Only a read that begins with none before it, and before its bytes could have come, meets the
// latency. While the rest of its slice was not even sent, it waits for the sender.
TimeByCause Interconnect::causes_of_gap(const Stream& stream, const Segment& last, Time since,
                                        bool is_first) {
  const Time gap = now() - since;
  const bool meets_latency = is_first && since < last.sent + stream.latency();
  const Time latency = meets_latency ? std::min(gap, stream.latency()) : Time{};
  const Time pauses = stream.segments[stream.readable - 1].pauses - last.pauses;
  const Time on_wires = std::min(gap - latency, now() - last.sent - stream.latency() - pauses);
  TimeByCause waits;
  waits.add(cause::link_latency, latency.real());
  waits.add(cause::link_bandwidth, on_wires.real());
  waits.add(last.lacked_credits ? cause::link_credits : cause::link_sender,
            (gap - latency - on_wires).real());
  return waits;
}

// The gap since the read before it explains a read's wait. What it waited together with the first
// of them counts only as its way, so that this is charged once.
void Interconnect::record_wait(Stream& stream, const Request& read, const Segment& last) {
  const Time since = std::max(read.offered, std::exchange(stream.last_read_end, now()));
  const bool is_first = since == read.offered;
  const Time together =
      is_first ? Time{} : stream.first_end - std::min(stream.first_end, read.offered);
  if (since != now()) stream.slice_waits = causes_of_gap(stream, last, since, is_first);
  if (is_first) {
    stream.first_waits = stream.slice_waits;
    stream.first_end = now();
  }
  LatencyBreakdown* const breakdown = read.breakdown;
  if (breakdown == nullptr) return;
  TimeByCause way;
  way.add_like(stream.first_waits, together.real());
  way.for_each([&](Cause cause, double time) { breakdown->travel(cause, time, time); });
  // A receiver that keeps up would gain nothing by reading a slice sooner, unless it is the last.
  const double least = stream.segments.size() > stream.readable ? stream.slice_waits.total() : 0;
  TimeByCause held;
  held.add_like(stream.slice_waits, std::max((now() - read.offered - together).real(), least));
  held.for_each([&](Cause cause, double time) { breakdown->queue(cause, time, Time{}); });
}

}  // namespace millrace
