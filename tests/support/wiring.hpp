#pragma once

#include <deque>
#include <optional>

#include "tests/support/jitter.hpp"
#include "tests/support/protocol_checker.hpp"

namespace millrace::test {

// Joins sockets with a protocol checker between them. Given a seed, it also puts random delays
// between them, with a checker on either side.
class Wiring {
 public:
  explicit Wiring(std::optional<std::uint64_t> jitter_seed = {}) : jitter_seed_(jitter_seed) {}

  void join(InitiatorSocket& from, TargetSocket& to);
  Binder binder() {
    return [this](InitiatorSocket& from, TargetSocket& to) { join(from, to); };
  }

  // Runs the kernel dry, then requires that the checkers saw traffic and stayed silent.
  // SystemC elaborates once: build every rig of a test case before the first run().
  void run() const;

 private:
  void join_checked(InitiatorSocket& from, TargetSocket& to);

  std::optional<std::uint64_t> jitter_seed_;
  std::size_t joined_ = 0;
  std::deque<ProtocolChecker> checkers_;
  std::deque<Jitter> jitters_;
};

// A module name that is not yet taken.
inline const char* fresh_name() {
  return sc_core::sc_gen_unique_name("module");
}

}  // namespace millrace::test
