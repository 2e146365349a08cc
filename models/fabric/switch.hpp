#pragma once

#include <cstdint>
#include <vector>

#include "models/fabric/fabric_params.hpp"
#include "models/kit/base/fifo.hpp"
#include "models/kit/base/slots.hpp"
#include "models/kit/event/timed_queue.hpp"
#include "models/kit/stats/latency_breakdown.hpp"
#include "models/kit/tlm/service.hpp"

namespace millrace {

// One direction of a crossbar. A message waits in its source's queue, then holds its source and
// its sink for its beats. Undisturbed, it arrives after its beats plus the latency.
class Switch {
 public:
  struct Handlers {
    std::function<void(std::size_t sink, std::size_t message)> on_arrival;
    std::function<void(std::size_t source)> on_room;
  };

  // One copy of a multicast: where it goes, and the message that arrives there.
  struct Branch {
    std::size_t sink, message;
  };

  Switch(const FabricParams& params, std::size_t sources, std::size_t sinks, Handlers handlers);

  bool has_room(std::size_t source) const { return sources_[source].queue.size() < params_.queue; }
  // Queues a message. Its waits are added to `breakdown`, unless that is null. Once any
  // message has a service, the sinks arbitrate by their claims first.
  void push(std::size_t source, std::size_t sink, Cycles beats, std::size_t message,
            LatencyBreakdown* breakdown = nullptr, Claim claim = {});
  // Queues a multicast. Each sink takes it whole, in its own turn, and the source is held until the
  // last one has. `breakdown` gets the waits of the copy that arrives last.
  void push(std::size_t source, std::vector<Branch> branches, Cycles beats,
            LatencyBreakdown* breakdown, Claim claim = {});
  // Call this when a message that arrived at `sink` has been taken from it.
  void release(std::size_t sink);

 private:
  // A multicast has this in place of its sink, and its `id` indexes `multicasts_`.
  static constexpr std::size_t several_sinks = SIZE_MAX;

  struct Message {
    std::size_t id;
    std::size_t sink;
    Cycles beats_left;
    Cycles eligible;
    Cycles beats;
    LatencyBreakdown* breakdown;
    Claim claim;
  };
  struct Source {
    Fifo<Message> queue;
    Cycles free;
    Cycles reopened;  // the latest `reopened` among the sinks that its messages went to
  };
  struct Sink {
    std::vector<std::size_t> bidders;
    std::size_t favoured = 0;  // the source that round robin tries first
    std::size_t untaken = 0;   // messages that have arrived and are not yet released
    Cycles free;
    bool review_due = false;
    Cycles reopened;  // the cycle in which the sink last ceased to be full
    Backlog backlog;
  };
  enum class Step { bid, review, arrive };
  struct Event {  // An event is two words, so it is passed in registers.
    Step step;
    std::uint32_t port;
    std::size_t message;
  };

  void schedule(Cycles edge, Step step, std::size_t port, std::size_t message = 0) {
    events_.push(params_.clock.time_of(edge), {step, static_cast<std::uint32_t>(port), message});
  }
  void schedule_bid(std::size_t source);
  void schedule_review(std::size_t sink, Cycles edge);
  void bid(std::size_t source, std::size_t sink);
  void handle(const Event& event);
  void arbitrate_contested();
  void arbitrate(std::size_t sink_index, Cycles edge);
  void grant(std::size_t winner, std::size_t sink_index, Cycles edge);
  void grant_branch(std::size_t winner, std::size_t sink_index, Cycles edge);
  std::size_t turn_of(std::size_t source, const Sink& sink) const {
    return source >= sink.favoured ? source : source + sources_.size();
  }
  std::size_t take_winner(std::size_t sink_index);
  Claim claim_of(std::size_t source) const;
  std::vector<std::size_t>::iterator choose_by_service(std::size_t sink_index);
  void record(const Message& message, Source& source, Sink& sink) const;

  FabricParams params_;
  Cycles latency_;
  double period_ = params_.clock.period_ps();
  Handlers handlers_;
  std::vector<Source> sources_;
  std::vector<Sink> sinks_;
  std::vector<ServiceArbiter> arbiters_;   // Each sink has one, once a message has had a service.
  Slots<std::vector<Branch>> multicasts_;  // Each has the branches that are not yet granted.
  std::vector<std::size_t> contested_;
  TimedQueue<Event> events_{[this](const Event& event) { handle(event); },
                            [this] { arbitrate_contested(); }};
};

}  // namespace millrace
