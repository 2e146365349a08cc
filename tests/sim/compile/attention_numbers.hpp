#pragma once

#include <functional>

#include "tests/sim/compile/interpreter.hpp"

// Attention in the interpreter's arithmetic. Its stand-in for exp(x) is 3^x modulo 2^64, which
// turns sums into products as the real one does, so that an online softmax gives exactly the plain
// result.
namespace millrace::test {

using ReadNumbers = std::function<Interpreter::Numbers(const View&)>;

// Stand-ins for a vector function of one input, and for 1 / x.
std::uint64_t scrambled(std::string_view function, std::uint64_t x);
inline std::uint64_t reciprocal(std::uint64_t x) {
  return scrambled("reciprocal", x);
}

// Works from the definition, query by query.
Interpreter::Numbers attended(const Action& attention, const ReadNumbers& read);

struct SoftmaxNumbers {
  Interpreter::Numbers result, statistics;
};
SoftmaxNumbers online_softmax(const Action& softmax, const ReadNumbers& read);

}  // namespace millrace::test
