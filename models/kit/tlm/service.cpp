#include "models/kit/tlm/service.hpp"

#include <algorithm>
#include <utility>

namespace millrace {
namespace {

Service service_behind(const Claim& claim) {
  return claim.service != nullptr ? *claim.service : Service{};
}

}  // namespace

ServiceArbiter::Account& ServiceArbiter::account_of(const Service& service) {
  if (service.id >= accounts_.size()) accounts_.resize(service.id + 1);
  return accounts_[service.id];
}

double ServiceArbiter::start_of(const Service& service) {
  if (service.precedence >= clocks_.size()) clocks_.resize(service.precedence + 1U);
  return std::max(account_of(service).finish,
                  clocks_[service.precedence] - memory_ / service.weight);
}

ServiceArbiter::Place ServiceArbiter::place_of(const Claim& claim) {
  const Service service = service_behind(claim);
  const std::uint64_t passed_over = account_of(service).passed_over;
  const bool is_starved = passed_over != 0 && passed_over >= patience * claim.cost;
  return {is_starved ? 0 : service.precedence + 1U, start_of(service)};
}

void ServiceArbiter::begin_turn(const Claim& winner) {
  const Service service = service_behind(winner);
  const double start = start_of(service);
  account_of(service) = {.finish = start};
  clocks_[service.precedence] = std::max(clocks_[service.precedence], start);
}

void ServiceArbiter::charge(const Claim& used) {
  const Service service = service_behind(used);
  account_of(service).finish += static_cast<double>(used.cost) / service.weight;
  ++charges_;
  last_cost_ = used.cost;
  last_precedence_ = service.precedence;
}

// An owner may have several claims waiting, and is passed over once.
void ServiceArbiter::pass_over(const Claim& waiting) {
  const Service service = service_behind(waiting);
  if (service.precedence <= last_precedence_) return;
  Account& account = account_of(service);
  if (std::exchange(account.last_charge, charges_) != charges_) account.passed_over += last_cost_;
}

}  // namespace millrace
