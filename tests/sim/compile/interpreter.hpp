#pragma once

#include <map>
#include <set>
#include <unordered_map>

#include "sim/ir/action.hpp"

namespace millrace::test {

// Executes operations in order, on placed tensors of 8 bits or more. Its arithmetic is modulo 2^64
// and only stands in for the real one: any wrong, missing or repeated operand changes the result.
class Interpreter {
 public:
  using Numbers = std::vector<std::uint64_t>;

  void execute(const Action& op);
  // The last tensor of that name to be written.
  Numbers contents(const std::string& name) { return read(written_.at(name)); }

 private:
  Numbers read(const View& view);
  void write(const View& view, const Numbers& numbers);
  Numbers compute(const Action& op);

  std::unordered_map<std::uint64_t, std::uint64_t> memory_;  // by address
  std::map<std::uint64_t, Numbers> kept_sums_;
  std::set<LayoutPtr> seen_;
  std::map<std::string, View> written_;
};

}  // namespace millrace::test
