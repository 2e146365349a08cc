#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "models/kit/stats/cause.hpp"

namespace millrace {

// A stretch of time, split by cause. It counts picoseconds with fractions, since time is split in
// proportions. Operations touch only the causes in use, because they run for every packet.
class TimeByCause {
 public:
  double operator[](Cause cause) const { return times_[static_cast<std::size_t>(cause)]; }
  double total() const { return total_; }

  // Calls visit(cause, time) for each cause in use.
  template <class Visit>
  void for_each(Visit visit) const {
    for (std::uint64_t left = used_; left != 0; left &= left - 1) {
      visit(static_cast<Cause>(std::countr_zero(left)), times_[std::countr_zero(left)]);
    }
  }

  void add(Cause cause, double time) {
    if (time <= 0) return;
    times_[static_cast<std::size_t>(cause)] += time;
    used_ |= std::uint64_t{1} << static_cast<unsigned>(cause);
    total_ += time;
  }
  void add(const TimeByCause& other, double scale = 1) {
    other.for_each(
        [&](Cause cause, double time) { times_[static_cast<std::size_t>(cause)] += time * scale; });
    used_ |= other.used_;
    total_ += other.total_ * scale;
  }
  // Adds `time` in the proportions of `other`, unless that is empty.
  void add_like(const TimeByCause& other, double time) {
    if (time > 0 && other.total_ > 0) add(other, time / other.total_);
  }
  void clear() {
    for (; used_ != 0; used_ &= used_ - 1) times_[std::countr_zero(used_)] = 0;
    total_ = 0;
  }

 private:
  static_assert(cause_slots <= 64);

  std::array<double, cause_slots> times_{};
  std::uint64_t used_ = 0;
  double total_ = 0;
};

}  // namespace millrace
