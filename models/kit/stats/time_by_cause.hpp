#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

namespace millrace {

// What time is spent on. Those of one part of the machine stand together.
enum class Cause : std::uint8_t {
  macs,
  array_under_use,
  vector,
  core_issue,
  pacing,
  l1_bandwidth,
  l1_bank_conflicts,
  l1_latency,
  l2_bandwidth,
  l2_bank_conflicts,
  l2_latency,
  l2_in_flight,
  fabric_bandwidth,
  fabric_latency,
  dma_bandwidth,
  dma_issue,
  dma_startup,
  dma_in_flight,
  dram_bandwidth,
  dram_row_conflicts,
  dram_refresh,
  dram_turnarounds,
  dram_latency,
  pcie_bandwidth,
  pcie_latency,
  pcie_in_flight,
  host_bandwidth,
  host_latency,
  host_launch,
  host_notice,
};
inline constexpr std::size_t cause_count = static_cast<std::size_t>(Cause::host_notice) + 1;

// A stretch of time, split by cause. It counts picoseconds, with fractions, since time is shared
// out in proportions. Work follows the causes in use, because every packet pays for it.
class TimeByCause {
 public:
  double operator[](Cause cause) const { return times_[static_cast<std::size_t>(cause)]; }
  double total() const { return total_; }

  // Calls visit(cause, time) for each cause in use.
  template <class Visit>
  void for_each(Visit visit) const {
    for (std::uint32_t left = used_; left != 0; left &= left - 1) {
      visit(static_cast<Cause>(std::countr_zero(left)), times_[std::countr_zero(left)]);
    }
  }

  void add(Cause cause, double time) {
    if (time <= 0) return;
    times_[static_cast<std::size_t>(cause)] += time;
    used_ |= 1U << static_cast<unsigned>(cause);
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
  static_assert(cause_count <= 32);

  std::array<double, cause_count> times_{};
  std::uint32_t used_ = 0;
  double total_ = 0;
};

}  // namespace millrace
