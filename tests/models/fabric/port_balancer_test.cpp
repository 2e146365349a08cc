#include "models/fabric/port_balancer.hpp"

#include <list>

#include "models/kit/base/random.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

TEST_CASE("port balancer: a port that is ahead by a packet's length gives up its turn") {
  PacketPool pool;
  PortBalancer balancer;
  std::uint64_t address = 0;
  std::vector<std::size_t> outputs;
  for (const std::uint64_t length : {64, 32, 32, 32, 32, 32, 128}) {
    const Payload& read = pool.make(false, Address{address += 128}, Bytes{length}, 0);
    outputs.push_back(balancer.choose(read, {10, 3}, 10));
  }
  CHECK(outputs == std::vector<std::size_t>{10, 11, 12, 11, 12, 10, 10});
}

TEST_CASE("port balancer: among thousands of packets in flight, the latest overlap is found") {
  struct Sent {
    Payload payload;
    AddressRange range;
    std::size_t output;
  };
  Random random(1);
  PacketsInFlight in_flight;
  std::list<Sent> sent;
  for (std::uint64_t i = 0; i < 4000; ++i) {
    // Packets get longer, so that the blocks of the hash have to grow too.
    const AddressRange range{Address{random.below(200'000)}, Bytes{1 + random.below(1 + i / 8)}};
    std::optional<std::size_t> expected;
    for (const Sent& each : sent) {
      if (each.range.overlaps(range) && each.output >= 2 && each.output < 7) expected = each.output;
    }
    REQUIRE(in_flight.latest_overlapping(range, 2, 5) == expected);

    Sent& added = sent.emplace_back();
    added.range = range;
    added.output = random.below(8);
    in_flight.add(added.payload, range, added.output);
    if (i % 2 == 0) continue;
    const auto done = std::next(sent.begin(), static_cast<int>(random.below(sent.size())));
    in_flight.remove(done->payload, done->range.begin);
    sent.erase(done);
  }
}

}  // namespace
}  // namespace millrace::test
