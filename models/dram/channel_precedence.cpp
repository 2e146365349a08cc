// These functions let a channel serve the bursts of some owners before those of others.

#include <algorithm>

#include "models/dram/channel_picker.hpp"
#include "models/kit/tlm/service.hpp"

namespace millrace::dram {

void Channel::serve_by_precedence() {
  // Ages must stay comparable across thousands of precedences.
  constexpr std::uint64_t largest_handicap = 1U << 14U;
  queue_.order_by_precedence(static_cast<std::uint32_t>(
      std::clamp<std::uint64_t>(params_->controller.starvation_limit, 1, largest_handicap)));
  batch_spacing_ = 0;
}

// The bus turns to the better precedence. The other direction still gets a turn after
// `starvation_limit` bursts, and keeps it for its least share of those.
bool Channel::choose_direction_by_precedence() {
  const std::uint64_t limit = params_->controller.starvation_limit;
  const Direction other = opposite(direction_);
  const std::uint32_t own = queue_.best_precedence(direction_);
  const std::uint32_t others = queue_.best_precedence(other);
  if (own == others || !has_work(direction_) || passed_ >= limit) return false;
  if (own < others || (starved_turn_ && passed_ <= limit / ServiceArbiter::patience)) return true;
  turn_to(other);
  // If the watermarks could end this turn, they would reset the count of the bursts that wait in
  // it.
  starved_turn_ = true;
  passed_ = 0;
  return true;
}

}  // namespace millrace::dram
