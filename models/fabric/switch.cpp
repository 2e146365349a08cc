#include "models/fabric/switch.hpp"

#include <algorithm>
#include <utility>

#include "models/fabric/fabric_causes.hpp"

namespace millrace {

Switch::Switch(const FabricParams& params, std::size_t sources, std::size_t sinks,
               Handlers handlers)
    : params_(params),
      latency_(to_cycles(params.latency, params.clock)),
      handlers_(std::move(handlers)),
      sources_(sources),
      sinks_(sinks) {}

void Switch::push(std::size_t source, std::size_t sink, Cycles beats, std::size_t message,
                  LatencyBreakdown* breakdown, Claim claim) {
  if (claim.service != nullptr && arbiters_.empty()) [[unlikely]]
    arbiters_.resize(sinks_.size());
  // Arbitrating at the end of the message's first cycle lets every message of that cycle take
  // part, whatever order the kernel ran them in.
  Fifo<Message>& queue = sources_[source].queue;
  queue.emplace(message, sink, beats, params_.clock.edge_from(now()) + 1_cycles, beats, breakdown,
                claim);
  if (queue.size() == 1) schedule_bid(source);
}

void Switch::push(std::size_t source, std::vector<Branch> branches, Cycles beats,
                  LatencyBreakdown* breakdown, Claim claim) {
  push(source, several_sinks, beats, multicasts_.add(std::move(branches)), breakdown, claim);
}

void Switch::release(std::size_t sink) {
  if (sinks_[sink].untaken-- == params_.queue) {
    sinks_[sink].reopened = params_.clock.edge_from(now());
    schedule_review(sink, sinks_[sink].reopened);
  }
}

void Switch::schedule_bid(std::size_t source) {
  const Source& from = sources_[source];
  schedule(std::max(from.free, from.queue.front().eligible), Step::bid, source);
}

void Switch::schedule_review(std::size_t sink, Cycles edge) {
  if (sinks_[sink].bidders.empty() || std::exchange(sinks_[sink].review_due, true)) return;
  schedule(edge, Step::review, sink);
}

inline void Switch::bid(std::size_t source, std::size_t sink) {
  sinks_[sink].bidders.push_back(source);
  contested_.push_back(sink);
}

void Switch::handle(const Event& event) {
  switch (event.step) {
    case Step::bid: {
      const Message& message = sources_[event.port].queue.front();
      if (message.sink != several_sinks) return bid(event.port, message.sink);
      // Free sinks then grant from the back of the list, where a branch is found at once.
      const std::vector<Branch>& branches = multicasts_[message.id];
      for (std::size_t i = branches.size(); i-- > 0;) bid(event.port, branches[i].sink);
      break;
    }
    case Step::review:
      sinks_[event.port].review_due = false;
      contested_.push_back(event.port);
      break;
    case Step::arrive:
      ++sinks_[event.port].untaken;
      handlers_.on_arrival(event.port, event.message);
      break;
  }
}

void Switch::arbitrate_contested() {
  if (contested_.empty()) return;
  const Cycles edge = params_.clock.edge_from(now());
  for (const std::size_t sink : contested_) arbitrate(sink, edge);
  contested_.clear();
}

void Switch::arbitrate(std::size_t sink_index, Cycles edge) {
  Sink& sink = sinks_[sink_index];
  // A full exit stops new grants; what is already crossing still lands.
  if (sink.bidders.empty() || sink.untaken >= params_.queue) return;
  if (sink.free <= edge) {
    const std::size_t winner = take_winner(sink_index);
    if (sources_[winner].queue.front().sink == several_sinks) {
      grant_branch(winner, sink_index, edge);
    } else {
      grant(winner, sink_index, edge);
    }
  }
  schedule_review(sink_index, sink.free);
}

inline void Switch::grant(std::size_t winner, std::size_t sink_index, Cycles edge) {
  Source& source = sources_[winner];
  Sink& sink = sinks_[sink_index];
  Message& message = source.queue.front();
  const Cycles granted =
      params_.arbitration == Arbitration::interleaved ? 1_cycles : message.beats_left;
  sink.free = source.free = edge + granted;
  message.beats_left -= granted;
  if (message.beats_left == Cycles{}) {
    record(message, source, sink);
    schedule(sink.free - 1_cycles + latency_, Step::arrive, sink_index, source.queue.pop().id);
    handlers_.on_room(winner);
  }
  if (!source.queue.empty()) schedule_bid(winner);
}

// No sink waits for another to be free, so multicasts cannot block each other in a cycle.
void Switch::grant_branch(std::size_t winner, std::size_t sink_index, Cycles edge) {
  Source& source = sources_[winner];
  Sink& sink = sinks_[sink_index];
  const Message& message = source.queue.front();
  std::vector<Branch>& branches = multicasts_[message.id];
  const auto branch =
      std::ranges::find(branches.rbegin(), branches.rend(), sink_index, &Branch::sink);
  sink.free = source.free = edge + message.beats;
  schedule(sink.free - 1_cycles + latency_, Step::arrive, sink_index, branch->message);
  branches.erase(std::next(branch).base());
  if (!branches.empty()) {
    source.reopened = std::max(source.reopened, sink.reopened);
    sink.backlog.note(now(), edge > message.eligible);
    return;
  }
  record(message, source, sink);
  multicasts_.remove(source.queue.pop().id);
  handlers_.on_room(winner);
  if (!source.queue.empty()) schedule_bid(winner);
}

// Adds a message's crossing to its latency breakdown. The wait for a full exit is left out, since
// the memory or requester behind that exit causes it.
void Switch::record(const Message& message, Source& source, Sink& sink) const {
  source.reopened = std::max(source.reopened, sink.reopened);
  const Cycles start = sink.free - message.beats;
  const Cycles unhindered = std::max(message.eligible, source.reopened);
  const Time backlog = sink.backlog.note(now(), start > message.eligible);
  if (message.breakdown == nullptr) return;
  if (start > unhindered) {
    message.breakdown->queue(cause::fabric_bandwidth, (start - unhindered).real() * period_,
                             backlog);
  }
  message.breakdown->serve(cause::fabric_bandwidth, message.beats.real() * period_);
  message.breakdown->travel(cause::fabric_latency, latency_.real() * period_,
                            ordinary_cycles.real() * period_);
}

// A message that crosses beat by beat claims a share of its cost for each.
Claim Switch::claim_of(std::size_t source) const {
  const Message& message = sources_[source].queue.front();
  if (params_.arbitration != Arbitration::interleaved || message.sink == several_sinks)
    return message.claim;
  return {message.claim.service, ceil_div(message.claim.cost, message.beats.count())};
}

std::vector<std::size_t>::iterator Switch::choose_by_service(std::size_t sink_index) {
  Sink& sink = sinks_[sink_index];
  ServiceArbiter& arbiter = arbiters_[sink_index];
  const auto winner = std::ranges::min_element(sink.bidders, {}, [&](std::size_t source) {
    return std::pair(arbiter.place_of(claim_of(source)), turn_of(source, sink));
  });
  arbiter.begin_turn(claim_of(*winner));
  arbiter.charge(claim_of(*winner));
  for (const std::size_t source : sink.bidders) arbiter.pass_over(claim_of(source));
  return winner;
}

std::size_t Switch::take_winner(std::size_t sink_index) {
  Sink& sink = sinks_[sink_index];
  const auto turn = [&](std::size_t source) { return turn_of(source, sink); };
  const auto place = arbiters_.empty() ? std::ranges::min_element(sink.bidders, {}, turn)
                                       : choose_by_service(sink_index);
  const std::size_t winner = std::exchange(*place, sink.bidders.back());
  sink.bidders.pop_back();
  if (params_.arbitration != Arbitration::priority) sink.favoured = winner + 1;
  return winner;
}

}  // namespace millrace
