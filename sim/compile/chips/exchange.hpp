#pragma once

#include <array>
#include <memory>

#include "sim/compile/lower/lowering.hpp"

namespace millrace {

// Cuts each message of an exchange among the channels of its link, as copies to and from the link's
// port.
std::unique_ptr<Lowering> lower_exchange(LoweringJob& job);

// Messages are matched by their order alone. So an exchange that sends waits for all earlier ones
// that do, and likewise one that receives.
class MessageOrder {
 public:
  void append(Operation& exchange, Labels& labels);

 private:
  std::array<bool, 2> has_earlier_{};
};

}  // namespace millrace
