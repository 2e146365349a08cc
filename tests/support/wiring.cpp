#include "tests/support/wiring.hpp"

#include "tests/support/testing.hpp"

namespace millrace::test {

void Wiring::join(InitiatorSocket& from, TargetSocket& to) {
  ++joined_;
  if (!jitter_seed_) {
    join_checked(from, to);
    return;
  }
  Jitter& jitter = jitters_.emplace_back(fresh_name(), Random(*jitter_seed_).at(joined_));
  join_checked(from, jitter.upstream);
  join_checked(jitter.downstream, to);
}

void Wiring::join_checked(InitiatorSocket& from, TargetSocket& to) {
  ProtocolChecker& checker = checkers_.emplace_back(fresh_name());
  from.bind(checker.upstream);
  checker.downstream.bind(to);
}

void Wiring::run() const {
  if (sc_core::sc_get_status() == sc_core::SC_ELABORATION) sc_core::sc_start();
  std::uint64_t transactions = 0;
  for (const ProtocolChecker& checker : checkers_) {
    for (const std::string& violation : checker.violations())
      FAIL(checker.name() << ": " << violation);
    transactions += checker.transactions();
  }
  REQUIRE(transactions > 0);
}

}  // namespace millrace::test
