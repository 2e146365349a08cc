#include "tests/models/dram/batch_comparison.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

TEST_CASE("dram: batches take as long as their bursts one by one") {
  const Errors errors = batch_errors(GENERATE(from_range(shipped_devices)), 1_MiB);
  CHECK(errors.mean() < 3);
  CHECK(errors.worst() < 12);
}

TEST_CASE("dram: batches save most decisions on a stream") {
  const PacketRun batches =
      run_packets(device("hbm2-2000", "controller.units=true"), "stream-read", 4_KiB, 1_MiB);
  const PacketRun bursts = run_packets(device("hbm2-2000"), "stream-read", 4_KiB, 1_MiB);
  CHECK(bursts.stats.decisions >= bursts.stats.bursts[dram::reading]);
  CHECK(batches.stats.decisions < bursts.stats.decisions / 2);
}

TEST_CASE("dram: a request becomes bursts, and in random order few of them hit") {
  const DramParams params = device("lpddr5-6400");
  const PacketRun ordered = run_packets(params, "stream-read", 256_B, 1_MiB);
  const PacketRun scattered = run_packets(params, "random-read", 256_B, 1_MiB);
  CHECK(scattered.stats.bursts[dram::reading] == (1_MiB).count() / 32);
  // A row holds 64 bursts. A request has two in each of four banks.
  CHECK(ordered.stats.row_hits > 32768 * 95 / 100);
  CHECK(scattered.stats.row_hits < 32768 * 51 / 100);
  CHECK(scattered.time > ordered.time);
}

}  // namespace
}  // namespace millrace::test
