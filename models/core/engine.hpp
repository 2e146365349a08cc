#pragma once

#include <array>
#include <deque>

#include "models/core/engine_model.hpp"
#include "models/core/engine_ports.hpp"
#include "models/kit/stats/activity.hpp"
#include "models/kit/stats/completion.hpp"
#include "models/kit/stats/counters.hpp"
#include "models/kit/stats/latency_breakdown.hpp"
#include "models/kit/stats/traffic.hpp"
#include "models/kit/tlm/initiator_port.hpp"
#include "models/sram/sram_params.hpp"

namespace millrace {

// Runs tiles one at a time. A tile's cycles and L1 traffic are spread evenly over intervals of
// about sixteen words a bank. An interval ends when its cycles have passed and L1 has served its
// traffic, which is requested one interval ahead. So a tile takes its compute cycles unless L1,
// which the other engines and the DMA share, cannot keep up. Ports to other memories work alike.
class Engine : public sc_core::sc_module {
 public:
  Engine(const sc_core::sc_module_name& name, std::shared_ptr<const EngineModel> model,
         const SramParams& l1);
  ~Engine() override;

  InitiatorSocket& socket() { return paths_.front().port.socket; }
  // Adds a port that carries `width` in a cycle. Time in which a port stalls the engine is charged
  // to `cause`. Call this before the simulation starts.
  void add_port(const SramParams& memory, Bytes width, Cause cause);
  InitiatorSocket& port(std::size_t index) { return paths_.at(index + 1).port.socket; }
  // The part of the work's traffic that is not in `ported` goes to L1.
  void submit(const Work& work, Completion completion, const PortLoads& ported = {}) {
    submit(work, model_->cost(work), std::move(completion), ported);
  }
  // This overload is for a caller that already has the work's cost from the engine's model.
  void submit(const Work& work, const EngineCost& cost, Completion completion,
              const PortLoads& ported);

  const Traffic& traffic() const { return traffic_; }
  const Activity& activity() const { return activity_; }
  static const CounterTable<Engine>& counter_table();
  Counters counters() const { return read_counters(*this); }

 private:
  // A path leads to L1 or to another memory.
  struct Path {
    Path(Engine& engine, const SramParams& memory, Bytes least_interval);

    InitiatorPort port;
    Bytes granule;
    Bytes interval_bytes;
    std::optional<Bytes> width;
    Cycles free;  // when the path will have carried all requested bytes
    // Each of the two open intervals has a breakdown for its read and one for its write.
    std::vector<std::array<LatencyBreakdown, 2>> breakdowns{2};
  };
  struct Job {
    Cycles cycles;
    PortLoads loads;  // one for each path
    Completion completion;
    std::optional<double> array_use;  // none for vector work
  };
  struct Accesses {
    Time issued;
    unsigned pending = 0;
    Time answered;
    Time carried;  // when the slowest port has carried its bytes
    const LatencyBreakdown* latest = nullptr;
  };

  void advance();
  void start_job();
  void start_interval();
  void finish_interval();
  void finish_job();
  void request_traffic(std::uint64_t interval);
  void request(Path& path, bool is_write, Bytes length, std::size_t slot);
  std::uint64_t share_of(std::uint64_t total, std::uint64_t interval, std::uint64_t granule) const;
  bool take_response(const Payload& response);
  void wake() {
    wakeup_.fire_by(std::max({computed_, accesses_[interval_ % 2].carried, next_edge()}));
  }
  Time next_edge() const { return model_->clock.time_of(model_->clock.edge_from(now())); }

  std::shared_ptr<const EngineModel> model_;
  PacketPool pool_;
  std::deque<Path> paths_;
  Cause port_cause_{};

  Fifo<Job> jobs_;
  Time started_;
  std::uint64_t intervals_ = 0;  // the running job's intervals; 0 if no job runs
  std::uint64_t interval_ = 0;
  Time computed_;                     // when the current interval's cycles have passed
  std::array<Accesses, 2> accesses_;  // for the current and the next interval

  Traffic traffic_;
  Activity activity_;
  Time since_;  // when the running job came to the front
  Time interval_began_;
  // This sums the running job's intervals that ended with a wait for a memory.
  TimeByCause memory_waits_;
  std::uint64_t tiles_ = 0;
  std::uint64_t macs_ = 0;
  Cycles compute_cycles_;
  TimedEvent wakeup_{[this] { advance(); }};
};

}  // namespace millrace
