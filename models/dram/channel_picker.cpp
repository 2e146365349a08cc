#include "models/dram/channel_picker.hpp"

namespace millrace::dram {

// Under `fcfs`, column commands keep the order of arrival. The next burst's row may open meanwhile.
Channel::Priority Channel::best_in_order() const {
  const Picker picker(*this);
  const Priority opened =
      opening_.empty() ? Picker::no_command : picker.priority<Step::opened_column>(first_opened());
  const Slot oldest = queue_.oldest();
  if (oldest == no_slot) return opened;
  const BankIndex bank = queue_[oldest].bank;
  if (owing_.has(bank) || opening_.has(bank)) return opened;
  if (queue_.list(bank, direction_).hit == oldest) {
    return opening_.empty() ? picker.priority<Step::hit_column>(bank) : opened;
  }
  if (open_.has(bank)) return std::min(opened, picker.priority<Step::precharge>(bank));
  if (second_activate_.at != never) return opened;
  return std::min(opened, picker.priority<Step::activate>(bank));
}

Channel::Priority Channel::best_for_refresh() const {
  const Picker picker(*this);
  Priority best = Picker::no_command;
  for (std::size_t word = 0; word < bank_words_; ++word) {
    BankSet::for_each(word, owing_.words[word] & ~opening_.words[word], [&](BankIndex bank) {
      if (open_.has(bank)) {
        best = std::min(best, picker.precharge_for_refresh(bank));
      } else if (second_activate_.at == never) {
        best = std::min(best, picker.refresh_bank(bank));
      }
    });
  }
  return best;
}

Channel::Plan Channel::choose_opened_column() {
  renew_epoch();
  const Picker picker(*this);
  return picker.plan_of(is_in_order_ ? picker.priority<Step::opened_column>(first_opened())
                                     : picker.best<Step::opened_column>(0));
}

BankIndex Channel::first_opened() const {
  std::uint64_t first = ~std::uint64_t{0};
  for (std::size_t word = 0; word < bank_words_; ++word) {
    BankSet::for_each(word, opening_.words[word], [&](BankIndex bank) {
      first = std::min(first, std::uint64_t{queue_[banks_[bank].opener].age} << 32U | bank);
    });
  }
  return static_cast<BankIndex>(first);
}

// The second half of an activate takes a cycle that no other command wants, or goes at its
// deadline.
Channel::Plan Channel::with_second_activate(const Plan& command) const {
  const TimingRules& rules = device_.rules();
  const Tick at = rising_edge(std::max(now_, device_.row_bus_free()));
  const Tick sync = device_.needs_clock_sync(command.at) ? ticks_per_cycle : 0;
  const Tick length =
      command.step == Step::precharge ? rules.precharge_length : sync + rules.column_length;
  const bool can_wait = booked_.empty() && rising_edge(at + length) <= second_activate_.at;
  return command.at <= at && can_wait ? command
                                      : Plan{at, Step::second_activate, second_activate_.bank};
}

}  // namespace millrace::dram
