#include "models/sram/sram.hpp"

#include <algorithm>

namespace millrace {

Sram::Sram(const sc_core::sc_module_name& name, const SramParams& params, std::size_t ports,
           Causes causes)
    : Memory(name, params.size, ports, params.queue),
      params_(params),
      latency_(to_cycles(params.latency, params.clock)),
      banks_(std::make_shared<BankArray>(params.banks, params.bank_width)),
      causes_(causes) {}

Sram::Sram(const sc_core::sc_module_name& name, const Sram& other, Bytes capacity,
           std::size_t ports)
    : Memory(name, capacity, ports, other.params_.queue),
      params_(other.params_),
      latency_(other.latency_),
      banks_(other.banks_),
      causes_(other.causes_) {}

const CounterTable<Sram>& Sram::counter_table() {
  static const CounterTable<Sram> table{
      {"bank_bytes", "B", "Bytes that the banks accessed, counting whole words.",
       [](const Sram& sram) { return (sram.params_.bank_width * sram.banks_->words()).count(); }},
      {"bank_conflict_cycles", "cycles",
       "Cycles by which requests ended later than on free banks, summed over requests.",
       [](const Sram& sram) { return sram.banks_->conflict_delay().count(); }},
  };
  return table;
}

bool Sram::accept(const Request& request) {
  // Arbitrating at the end of the request's first cycle lets every request of that cycle take
  // part, whatever order the kernel ran them in.
  arrivals_.push(clock().time_of(clock().edge_from(now()) + 1_cycles), request);
  return true;
}

void Sram::enlist(const Request& request) {
  const auto turn = [this](const Request& contender) {
    return contender.port >= favoured_port_ ? contender.port : contender.port + port_count();
  };
  contenders_.insert(std::ranges::upper_bound(contenders_, turn(request), {}, turn), request);
}

void Sram::serve(const Request& request) {
  respond_from_banks(request, {{request.address(), request.length()}}, Cycles{});
}

void Sram::respond_from_banks(const Request& request, const StridedRange& rows, Cycles detour) {
  const Cycles first = clock().edge_from(now());
  const std::uint64_t words_before = banks_->words();
  const Cycles delay_before = banks_->conflict_delay();
  const Cycles last = banks_->reserve(rows, first);
  const Cycles end = last + latency_ + detour;
  const Cycles wait = banks_->conflict_delay() - delay_before;
  if (wait == Cycles{}) {
    backlog_since_ = first;
    words_before_backlog_ = words_before;
  }
  if (request.breakdown != nullptr) {
    record(*request.breakdown, first, last, end, wait, banks_->words() - words_before);
  }
  complete(request, clock().time_of(end));
}

// A wait counts as a bank conflict to the extent that other banks were idle during the backlog.
void Sram::record(LatencyBreakdown& breakdown, Cycles first, Cycles last, Cycles end, Cycles wait,
                  std::uint64_t words) const {
  const auto banks = static_cast<double>(params_.banks);
  if (wait != Cycles{}) {
    const double use = std::min(1.0, static_cast<double>(banks_->words() - words_before_backlog_) /
                                         (banks * ((last - backlog_since_).real() + 1)));
    const Time since = clock().time_of(backlog_since_);
    breakdown.queue(causes_.bandwidth, wait.real() * period_ * use, since);
    breakdown.queue(causes_.bank_conflicts, wait.real() * period_ * (1 - use), since);
  }
  const double service = static_cast<double>(words) / banks;
  breakdown.serve(causes_.bandwidth, service * period_);
  breakdown.travel(causes_.latency, ((end - first - wait).real() + 1 - service) * period_,
                   ordinary_cycles.real() * period_);
}

void Sram::serve_contenders() {
  for (const Request& request : contenders_) serve(request);
  if (contenders_.size() > 1) favoured_port_ = (contenders_.front().port + 1) % port_count();
  contenders_.clear();
}

}  // namespace millrace
