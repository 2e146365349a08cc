#include "models/core/engine.hpp"

#include "models/core/core_causes.hpp"
#include "models/core/engine_interval.hpp"
#include "models/kit/base/immortal.hpp"

namespace millrace {
namespace {

Bytes longest_access(const SramParams& memory) {
  return std::min(memory.size, longest_timing_payload);
}

}  // namespace

Engine::Path::Path(Engine& engine, const SramParams& memory, Bytes least_interval)
    : port(sc_core::sc_gen_unique_name("engine_port"),
           {std::bind_front(&Engine::take_response, &engine)}),
      granule(std::min(memory.stripe(), Bytes{longest_access(memory).count() / 2})),
      interval_bytes(std::min(std::max(granule * words_per_interval(memory), least_interval),
                              longest_access(memory) - granule)) {}

Engine::Engine(const sc_core::sc_module_name& name, std::shared_ptr<const EngineModel> model,
               const SramParams& l1)
    : sc_module(name), model_(std::move(model)) {
  paths_.emplace_back(*this, l1, 0_B);
}

Engine::~Engine() {
  if (pool_.in_use() == 0) return;
  for (Path& path : paths_) keep_until_exit(std::move(path.breakdowns));
}

void Engine::add_port(const SramParams& memory, Bytes width, Cause cause) {
  port_cause_ = cause;
  paths_.emplace_back(*this, memory, paths_.front().interval_bytes).width = width;
}

const CounterTable<Engine>& Engine::counter_table() {
  static const CounterTable<Engine> table{
      {"tiles", "", "Commands run.", &Engine::tiles_},
      {"macs", "MAC", "Useful multiply-accumulates.", &Engine::macs_},
      {"compute_cycles", "cycles", "Cycles without stalls, of the engine's clock.",
       [](const Engine& engine) { return engine.compute_cycles_.count(); }},
  };
  return table;
}

void Engine::submit(const Work& work, const EngineCost& cost, Completion completion,
                    const PortLoads& ported) {
  if (jobs_.empty()) since_ = now();
  Job job{cost.cycles, {{cost.read, cost.written}}, std::move(completion)};
  for (const PortLoad& load : ported) {
    job.loads.front() = {job.loads.front().read - load.read,
                         job.loads.front().written - load.written};
    job.loads.push_back(load);
  }
  if (const auto* matrix = std::get_if<MatrixWork>(&work)) {
    const double most = model_->full_rate(*matrix) * job.cycles.real();
    job.array_use = most > 0 ? std::min(1.0, static_cast<double>(macs_of(work)) / most) : 1;
  }
  jobs_.push(std::move(job));
  macs_ += macs_of(work);
  if (intervals_ == 0) wake();
}

void Engine::advance() {
  if (intervals_ != 0) {
    if (accesses_[interval_ % 2].pending != 0) return;
    finish_interval();
    if (++interval_ < intervals_) {
      start_interval();
      return;
    }
    finish_job();
  }
  if (!jobs_.empty()) start_job();
}

void Engine::start_job() {
  const PortLoads& loads = jobs_.front().loads;
  started_ = now();
  activity_.set_occupied(now(), true);
  intervals_ = 1;
  for (std::size_t i = 0; i < loads.size(); ++i) {
    const Bytes traffic = loads[i].read + loads[i].written;
    intervals_ = std::max(intervals_, beats(traffic, paths_.at(i).interval_bytes).count());
  }
  interval_ = 0;
  request_traffic(0);
  start_interval();
}

void Engine::start_interval() {
  const Clock& clock = model_->clock;
  const Cycles cycles{share_of(jobs_.front().cycles.count(), interval_, 1)};
  computed_ = clock.time_of(clock.edge_from(now()) + cycles);
  activity_.work(now(), computed_);
  interval_began_ = now();
  if (interval_ + 1 < intervals_) request_traffic(interval_ + 1);
  wake();
}

// If a memory answered after the interval's cycles had passed, a faster engine would have gained
// nothing. The whole interval is then charged to the memory.
void Engine::finish_interval() {
  const Accesses& accesses = accesses_[interval_ % 2];
  if (std::max(accesses.answered, accesses.carried) <= computed_) return;
  const double time = (now() - interval_began_).real();
  if (accesses.carried > accesses.answered) return memory_waits_.add(port_cause_, time);
  accesses.latest->apportion(memory_waits_, time, accesses.answered);
}

void Engine::finish_job() {
  const Job job = jobs_.pop();
  ++tiles_;
  compute_cycles_ += job.cycles;
  activity_.set_occupied(now(), false);
  TimeByCause waits = memory_waits_;
  memory_waits_.clear();
  const double computing = (now() - since_).real() - waits.total();
  waits.add(job.array_use ? cause::macs : cause::vector, computing * job.array_use.value_or(1));
  waits.add(cause::array_under_use, computing * (1 - job.array_use.value_or(1)));
  job.completion({started_, std::exchange(since_, now()), waits});
  intervals_ = 0;
}

void Engine::request_traffic(std::uint64_t interval) {
  const PortLoads& loads = jobs_.front().loads;
  accesses_[interval % 2].issued = now();
  for (std::size_t i = 0; i < loads.size(); ++i) {
    for (const bool is_write : {false, true}) {
      // Accesses are whole stripes from address zero, so they load all banks equally.
      const Bytes total = is_write ? loads[i].written : loads[i].read;
      const Bytes length{share_of(total.count(), interval, paths_[i].granule.count())};
      if (length != Bytes{}) request(paths_[i], is_write, length, interval % 2);
    }
  }
}

void Engine::request(Path& path, bool is_write, Bytes length, std::size_t slot) {
  Accesses& accesses = accesses_[slot];
  if (path.width) {
    const Clock& clock = model_->clock;
    path.free = std::max(path.free, clock.edge_from(now())) + beats(length, *path.width);
    accesses.carried = std::max(accesses.carried, clock.time_of(path.free));
  }
  ++accesses.pending;
  ++traffic_.of(is_write).issued;
  LatencyBreakdown& breakdown = path.breakdowns[slot][is_write ? 1 : 0];
  breakdown.begin(now());
  path.port.send(pool_.make(is_write, Address{}, length, slot).recording(&breakdown));
}

std::uint64_t Engine::share_of(std::uint64_t total, std::uint64_t interval,
                               std::uint64_t granule) const {
  const auto before = [&](std::uint64_t n) {
    return std::min(total, round_up(scale_down(total, n, intervals_), granule));
  };
  return before(interval + 1) - before(interval);
}

bool Engine::take_response(const Payload& response) {
  const std::size_t slot = PacketPool::tag_of(response);
  traffic_.of(response.is_write()).complete(length_of(response), now() - accesses_[slot].issued);
  accesses_[slot].answered = now();
  accesses_[slot].latest = breakdown_of(response);
  if (--accesses_[slot].pending == 0 && slot == interval_ % 2) wake();
  return true;
}

}  // namespace millrace
