#pragma once

#include <cstddef>
#include <cstdint>

#include "models/kit/base/parameters.hpp"
#include "models/kit/base/units.hpp"

namespace millrace {

inline constexpr std::size_t most_chips = 64;
inline constexpr std::size_t most_link_channels = 32;

inline constexpr Bytes largest_link_slice = 16_MiB;

// PCIe between cards is a switch too. Its owner gives it PCIe's rate and packets.
enum class LinkTopology { through_switch, ring, full, pcie };

struct LinkParams {
  LinkTopology topology = LinkTopology::through_switch;
  Bandwidth bandwidth = 100_GBps;
  Time latency = 1_us;
  Bytes payload = 256_B;
  Bytes overhead = 16_B;
  Bytes credits;
  Bytes slice;

  Parameters parameters();

  double peak_gb_s() const { return bandwidth.real() / 1e9; }
  // What so much data takes on a link, with the overhead of its packets.
  Bytes on_wire(Bytes data) const {
    return data + overhead * ceil_div(data.count(), payload.count());
  }
};

// The links of each of several chips, and the way that a message takes. The distance of a message
// is its receiver's number less its sender's, modulo the number of chips.
class LinkRoutes {
 public:
  LinkRoutes(const LinkParams& params, std::size_t chips) : params_(params), chips_(chips) {}

  // Each chip has so many links. They share its bandwidth equally.
  std::size_t links() const;
  Bandwidth link_rate() const { return Bandwidth{params_.bandwidth.count() / links()}; }
  // The link by which a message leaves its sender. It also arrives on the link of this number.
  std::size_t link_of(std::size_t distance) const;
  // How often a message takes `latency`. On a ring it goes the shorter way.
  std::size_t hops(std::size_t distance) const;
  // The bytes that one channel may have under way to one chip, or waiting there.
  Bytes credits() const;

 private:
  LinkParams params_;
  std::size_t chips_;
};

// The addresses of a chip's link port. Each window of them is one end of a stream of bytes: writes
// go to the chip at this distance, and reads come from the chip that has this one at this distance.
// A slice ends at each multiple of `slice` in a window, and of `largest_link_slice`. So a message
// that ends at one of the latter is delivered whatever the slices' size.
struct LinkWindow {
  static constexpr Bytes size{1ULL << 37U};
  static constexpr Bytes size_of_all = size * most_chips * most_link_channels;

  std::size_t distance = 0;
  std::size_t channel = 0;

  static LinkWindow at(Bytes offset) {
    const std::size_t number = offset.count() / size.count();
    return {number / most_link_channels, number % most_link_channels};
  }
  Bytes offset() const { return size * (distance * most_link_channels + channel); }
};

}  // namespace millrace
