#include "models/sram/sram.hpp"

#include <algorithm>

namespace millrace {

Sram::Sram(const sc_core::sc_module_name& name, const SramParams& params, std::size_t ports)
    : Memory(name, params.size, ports, params.queue),
      params_(params),
      latency_(to_cycles(params.latency, params.clock)),
      banks_(std::make_shared<BankArray>(params.banks, params.bank_width)) {}

Sram::Sram(const sc_core::sc_module_name& name, const Sram& other, Bytes capacity,
           std::size_t ports)
    : Memory(name, capacity, ports, other.params_.queue),
      params_(other.params_),
      latency_(other.latency_),
      banks_(other.banks_) {}

Counters Sram::counters(Time /*end*/) const {
  return {
      {"bank_bytes", (params_.bank_width * banks_->words()).count(),
       "Bytes that the banks accessed, counting whole words."},
      {"bank_conflict_cycles", banks_->conflict_delay().count(),
       "Cycles by which requests ended later than on free banks, summed over requests."},
  };
}

bool Sram::accept(const Request& request) {
  // Arbitrating at the end of the request's first cycle lets every request of that cycle take
  // part, whatever order the kernel ran them in.
  arrivals_.push(clock().time_of(clock().edge_from(now()) + 1_cycles), request);
  return true;
}

void Sram::enlist(const Request& request) {
  const auto turn = [this](const Request& contender) {
    return (contender.port + port_count() - favoured_port_) % port_count();
  };
  contenders_.insert(std::ranges::upper_bound(contenders_, turn(request), {}, turn), request);
}

void Sram::serve(const Request& request) {
  const Cycles last =
      banks_->reserve(request.address(), request.length(), clock().edge_from(now()));
  complete(request, clock().time_of(last + latency_));
}

void Sram::serve_contenders() {
  for (const Request& request : contenders_) serve(request);
  if (contenders_.size() > 1) favoured_port_ = (contenders_.front().port + 1) % port_count();
  contenders_.clear();
}

}  // namespace millrace
