#pragma once

namespace millrace {

struct DramParams;

// Estimates how streams of requests get in each other's way in DRAM. One stream stays in a few
// banks of each channel, and finds its rows open unless another stream is in the same banks.
class DramStreams {
 public:
  DramStreams() = default;
  explicit DramStreams(const DramParams& dram);

  // The time that so many streams take, over that of their bytes at the peak rate.
  double slowdown(double streams) const;
  // The least time of transfers that keep the pins busy for so long.
  double with_refreshes(double ns) const;
  // The time to open the rows under so many runs, which are spread over `span` bytes.
  double opening_ns(double runs, double span) const;

  // Among other streams, the slowest of some requests takes this much longer than an idle one.
  double lag_ns() const { return lag_ns_; }

 private:
  double refresh_ = 1;               // This is the slowdown of a single stream.
  double run_ns_ = 0, byte_ns_ = 0;  // Opening rows takes this long at most, for a run or a byte.
  double lag_ns_ = 0;
  double refi_ns_ = 1, rfc_ns_ = 0;  // All banks stop for the second in each of the first.
  double bank_sets_ = 1;             // So many streams can keep out of each other's banks.
  double miss_ = 0;  // This is the time of a change of rows, over that of a queue full of bursts.
};

}  // namespace millrace
