#pragma once

#include "models/pcie/pcie_params.hpp"

namespace millrace {

// The flow-control credits of one kind of packet. A limit of zero means no limit.
class CreditPool {
 public:
  explicit CreditPool(Credits limit) : limit_(limit) {}

  bool is_limited() const { return limit_.headers != 0 || limit_.data != 0; }
  bool has(Credits wanted) const {
    return (limit_.headers == 0 || used_.headers + wanted.headers <= limit_.headers) &&
           (limit_.data == 0 || used_.data + wanted.data <= limit_.data);
  }
  void take(Credits credits) {
    used_ = {used_.headers + credits.headers, used_.data + credits.data};
  }
  void give_back(Credits credits) {
    used_ = {used_.headers - credits.headers, used_.data - credits.data};
  }

 private:
  Credits limit_;
  Credits used_;
};

}  // namespace millrace
