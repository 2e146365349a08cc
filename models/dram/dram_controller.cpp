#include "models/dram/dram_controller.hpp"

#include "models/kit/tlm/owner.hpp"

namespace millrace {

using dram::Tick;

namespace {

constexpr Time ordinary_latency = 100_ns;

}  // namespace

DramController::DramController(const sc_core::sc_module_name& name, const DramParams& params,
                               std::size_t ports)
    : Memory(name, params.capacity(), ports, params.controller.port_queue),
      system_(params),
      channels_(system_, ports),
      is_blocked_(ports),
      unloaded_latency_(
          (params.idle_read_latency() + params.tck * params.timing.rp.count()).real()),
      ps_per_byte_(1e3 * static_cast<double>(params.channels) / params.peak_gb_s()) {}

void DramController::arbitrate_by_service(std::vector<Service> of_ports) {
  port_services_ = std::move(of_ports);
  port_services_.resize(port_count());
  if (!by_service_) by_service_ = std::make_unique<dram::ServiceChannels>(system_);
}

// Only the port's depth gives back-pressure. An accepted packet's segments each wait only for their
// own channel.
bool DramController::accept(const Request& request) {
  if (is_blocked_[request.port] != 0) return false;
  if (blocks_port(request)) is_blocked_[request.port] = 1;
  const Arrival arrival{
      system_.edge_from(now()), static_cast<std::uint32_t>(request.port),
      static_cast<std::uint32_t>(pending_.add({request, now(), system_.pin_time()}))};
  // The kernel runs the processes of one instant in any order, so the port decides a tie.
  const auto place = std::ranges::upper_bound(arrivals_, arrival.order(), {}, &Arrival::order);
  arrivals_.insert(place, arrival);
  wake_for(arrival.at + dram::ticks_per_cycle);
  return true;
}

bool DramController::blocks_port(const Request& request) const {
  const DramParams& params = system_.params();
  if (!params.controller.partial_writes_block || !request.is_write()) return false;
  const std::uint64_t access = params.access_size().count();
  return request.address().value() % access != 0 || request.length().count() % access != 0;
}

bool DramController::masks_writes() const {
  const DramPolicyParams& policy = system_.params().controller;
  return policy.partial_writes == DramPolicyParams::PartialWrites::masked &&
         !policy.partial_writes_block;
}

void DramController::hand_out(const Arrival& arrival) {
  Pending& pending = pending_[arrival.tag];
  const Request& request = pending.request;
  const dram::Lockstep::Packet packet{{request.address(), request.length()},
                                      request.is_write() ? dram::writing : dram::reading,
                                      arrival.port,
                                      arrival.tag};
  if (!by_service_) {
    pending.reception = channels_.offer(packet, arrival.at);
    return;
  }
  const Service* const service = service_of(*request.payload);
  pending.reception = by_service_->offer(
      packet, service != nullptr ? *service : port_services_[arrival.port], arrival.at);
}

void DramController::catch_up() {
  const Tick until = system_.edge_from(now());
  // Arrivals for the present edge are kept back, since more of them may yet come.
  const auto present = std::ranges::lower_bound(arrivals_, until, {}, &Arrival::at);
  std::for_each(arrivals_.begin(), present, [this](const Arrival& each) { hand_out(each); });
  arrivals_.erase(arrivals_.begin(), present);

  const Tick earliest =
      std::min(by_service_ ? by_service_->advance(until) : channels_.advance(until),
               arrivals_.empty() ? dram::never : until + dram::ticks_per_cycle);
  const auto take = [this](std::uint32_t tag, Tick data_end) { finish(tag, data_end); };
  by_service_ ? by_service_->take_finished(take) : channels_.take_finished(take);
  if (earliest != dram::never) wake_for(earliest);
}

void DramController::finish(std::uint32_t tag, Tick data_end) {
  const Pending& pending = pending_[tag];
  // Only a burst that waited for room and was then forwarded or merged can be overdue.
  const Time end = std::max(now(), system_.response_time(data_end));
  record(pending, end);
  complete(pending.request, end);
  if (blocks_port(pending.request)) unblocked_.push(end, pending.request.port);
  pending_.remove(tag);
}

// A packet's time beyond its latency in an idle memory counts as waiting. The wait is split by what
// the channels' pins did meanwhile.
void DramController::record(const Pending& pending, Time end) {
  const double took = (end - pending.accepted).real();
  const auto channels = static_cast<double>(system_.params().channels);
  const double on_one_channel = pending.request.length().real() * ps_per_byte_;
  const double wait =
      std::max(0.0, took - unloaded_latency_ - on_one_channel / pending.reception.channels);
  const Time backlog = backlog_.note(pending.accepted, wait > 0 && pending.reception.met_others);
  LatencyBreakdown* breakdown = pending.request.breakdown;
  if (breakdown == nullptr) return;
  if (wait > 0) {
    system_.pin_time().apportion(pending.pins_before, wait, [&](Cause cause, double part) {
      breakdown->queue(cause, part, backlog);
    });
  }
  const double service = std::min(took, on_one_channel / channels);
  breakdown->serve(cause::dram_bandwidth, service);
  breakdown->travel(cause::dram_latency, took - wait - service, ordinary_latency.real());
}

}  // namespace millrace
