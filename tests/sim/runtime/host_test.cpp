#include "tests/sim/support/lab.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

std::string transfers(const std::string& bytes, const std::string& ops) {
  return trace(tensor("in", bytes, "host") + tensor("out", bytes, "host") +
                   tensor("a", bytes, "dram") + tensor("b", bytes, "dram"),
               ops);
}

const std::string upload = R"({"op": "copy", "name": "up", "from": "in", "to": "a"},)";
const std::string download = R"({"op": "copy", "name": "down", "from": "b", "to": "out"},)";

TEST_CASE("host: an upload and a download overlap when each has a channel") {
  const std::string both = transfers("4194304", upload + download);
  const auto results = run_all({{both}, {both, {"pcie.channels=1"}}});
  // pcie-bench's model gives 24.92 GB/s each way, and 26.37 and 25.99 for one way alone.
  CHECK(gb_per_s(4_MiB, results[0].time) == Approx(24.92).epsilon(0.01));
  CHECK(gb_per_s(4_MiB, results[1].time) == Approx(1 / (1 / 26.37 + 1 / 25.99)).epsilon(0.01));
  CHECK(requester(results[0], "pcie.dma").traffic.writes.bytes == 4_MiB);
  CHECK(requester(results[0], "pcie1.dma").traffic.writes.bytes == 4_MiB);
}

TEST_CASE("host: it launches in turn and learns of an end only later") {
  const std::vector<std::string> costs{"host.launch=5us", "host.notice=2us"};
  const auto results = run_all(
      {{transfers("64", upload + download), costs},
       {transfers("64", upload + R"({"op": "barrier"},)" + download), costs},
       {transfers("64", R"({"op": "copy", "name": "up", "from": "in", "to": "a", "stream": 1},
                           {"op": "wait", "stream": 1},)" +
                            download),
        costs},
       {transfers("4194304",
                  R"({"op": "relu", "name": "tiled", "inputs": ["a"], "to": "b"},)" + upload),
        costs}});
  CHECK(op(results[0], "up").start == 5_us);
  CHECK(op(results[0], "down").start == 10_us);
  CHECK(results[0].time == op(results[0], "down").end + 2_us);
  for (const std::size_t i : {1, 2}) {
    // The channel starts on its next clock edge.
    const Time launched = op(results[i], "up").end + 2_us + 5_us;
    CHECK(op(results[i], "down").start.count() == round_up(launched.count(), 1000));
  }
  // Its many tiles are one launch, so the upload waits only for the data.
  CHECK(op(results[3], "tiled").start == 5_us);
  CHECK(op(results[3], "up").start <= op(results[3], "tiled").end + 1_ns);
}

}  // namespace
}  // namespace millrace::test
