#pragma once

#include <deque>
#include <utility>
#include <vector>

#include "models/core/core_causes.hpp"
#include "models/kit/stats/completion.hpp"
#include "models/kit/stats/latency_breakdown.hpp"
#include "models/kit/tlm/payload.hpp"

namespace millrace {

// Accounts for the time of one stream of a core's own accesses. The workload chooses how many are
// in flight, so latency is charged to the blocks that cause it, not to a lack of requests.
class AccessStalls {
 public:
  explicit AccessStalls(Time started) : last_issue_(started) { stalls_.open(started); }

  // `due` is the access's earliest issue time, if it has one.
  void issue(Packet& packet, Time now, double period, std::optional<Time> due) {
    if (spare_.empty()) spare_.push_back(&breakdowns_.emplace_back());
    LatencyBreakdown& breakdown = *spare_.back();
    spare_.pop_back();
    breakdown.begin(now);
    const Time last = std::exchange(last_issue_, now);
    if (due && (now - *due).real() < period) {
      pacing_ += (now - last).real();
    } else if (due && *due > last) {
      // It is late, perhaps as another stream had the cycle, but until it was due it kept the pace.
      pacing_ += (*due - last).real();
    } else {
      pacing_ = 0;
    }
    breakdown.occupy(cause::core_issue, period);
    packet.recording(&breakdown);
  }
  void complete(const Payload& response, Time now) {
    spare_.push_back(breakdown_of(response));
    stalls_.charge(*spare_.back(), now, cause::pacing, pacing_, std::nullopt);
  }
  Ending ending() const { return {stalls_.since(), stalls_.since(), stalls_.waits()}; }

 private:
  std::deque<LatencyBreakdown> breakdowns_;
  std::vector<LatencyBreakdown*> spare_;
  StallAccount stalls_;
  Time last_issue_;
  double pacing_ = 0;  // pacing delay that is not yet charged
};

}  // namespace millrace
