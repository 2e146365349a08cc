#include <algorithm>
#include <vector>

#include "models/kit/tlm/owner.hpp"
#include "models/kit/tlm/service_queue.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

// Grants a resource `turns` times to claims that are always there, and returns the cost each got.
std::vector<std::uint64_t> costs_won(ServiceArbiter& arbiter, const std::vector<Claim>& claims,
                                     int turns) {
  std::vector<std::uint64_t> won(claims.size());
  for (int turn = 0; turn < turns; ++turn) {
    const auto winner = std::ranges::min_element(
        claims, {}, [&](const Claim& claim) { return arbiter.place_of(claim); });
    arbiter.begin_turn(*winner);
    arbiter.charge(*winner);
    for (const Claim& claim : claims) arbiter.pass_over(claim);
    won[winner - claims.begin()] += winner->cost;
  }
  return won;
}

TEST_CASE("service: weights share a resource by cost, however the claims are cut") {
  const Service light{0, 0, 1};
  const Service heavy{1, 0, 4};
  ServiceArbiter arbiter;
  // A round is one claim of 64 and sixteen of 16.
  CHECK(costs_won(arbiter, {{&light, 64}, {&heavy, 16}}, 170) ==
        std::vector<std::uint64_t>{640, 2560});
}

TEST_CASE("service: a worse precedence gets one part in sixteen, however many claims it has") {
  const Service urgent{0, 0};
  const Service patient{1, 1};
  ServiceArbiter arbiter;
  // A round is 15 x 8 claims of 8, and one of 64.
  CHECK(costs_won(arbiter, {{&patient, 64}, {&patient, 64}, {&urgent, 8}}, 1210) ==
        std::vector<std::uint64_t>{640, 0, 9600});
}

TEST_CASE("service: an owner that was away makes up for no more than the arbiter remembers") {
  const Service steady{0};
  const Service late{1};
  ServiceArbiter arbiter(10);
  costs_won(arbiter, {{&steady, 1}}, 1000);
  // The clock stands at the start of the last turn, 999. So it starts at 989, and the other at
  // 1000.
  CHECK(costs_won(arbiter, {{&steady, 1}, {&late, 1}}, 11 + 20) ==
        std::vector<std::uint64_t>{10, 21});
}

TEST_CASE("service: a queue keeps each owner's order, and without services that of arrival") {
  const Service urgent{1, 0};
  const Service patient{0, 1};
  const bool has_services = GENERATE(false, true);
  ServiceQueue<int> queue;
  for (int item = 0; item < 4; ++item)
    queue.push(item, {!has_services ? nullptr : item % 2 == 0 ? &patient : &urgent, 1});
  std::vector<int> order;
  while (!queue.empty()) {
    queue.choose();
    order.push_back(queue.pop());
  }
  CHECK(order == (has_services ? std::vector{1, 3, 0, 2} : std::vector{0, 1, 2, 3}));
}

TEST_CASE("service: a cap spaces requests by their bytes, and saves nothing up") {
  BandwidthCap cap(2_GBps);
  CHECK(cap.reserve(0_ns, 100_B) == 0_ns);
  CHECK(cap.reserve(10_ns, 20_B) == 50_ns);
  CHECK(cap.reserve(1_us, 20_B) == 1_us);
  CHECK(cap.reserve(1_us, 20_B) == 1010_ns);
  CHECK(BandwidthCap().reserve(5_ns, 1_GiB) == 5_ns);
}

}  // namespace
}  // namespace millrace::test
