#pragma once

#include <map>
#include <unordered_map>

#include "sim/ir/operation.hpp"

namespace millrace::test {

// Executes operations in order, on placed tensors of 8 bits or more. Its arithmetic is modulo 2^64
// and only stands in for the real one: any wrong, missing or repeated operand changes the result.
class Interpreter {
 public:
  using Numbers = std::vector<std::uint64_t>;

  void execute(const Operation& op);
  // The last tensor of that name to be written.
  Numbers contents(const std::string& name) { return read(View(written_.at(name))); }

 private:
  Numbers read(const View& view);
  void write(const View& view, const Numbers& numbers);
  Numbers compute(const Operation& op);

  std::unordered_map<std::uint64_t, std::uint64_t> memory_;  // by address
  std::map<std::uint64_t, Numbers> kept_sums_;
  std::map<const Tensor*, std::shared_ptr<const Tensor>> seen_;
  std::map<std::string, std::shared_ptr<const Tensor>> written_;
};

}  // namespace millrace::test
