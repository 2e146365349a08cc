#include "tests/models/dram/devices.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

TEST_CASE("dram: each device has the capacity and pin rate of its source") {
  // Megatransfers a second times bytes; the clock periods are whole picoseconds, so 0.2% off.
  const auto [name, capacity, megabytes_per_s] = GENERATE(table<std::string, Bytes, double>({
      {"ddr4-3200", 8_GiB, 3200 * 8},
      {"ddr5-4800", 8_GiB, 4800 * 4},
      {"lpddr4x-4266", 1_GiB, 4266 * 2},
      {"lpddr5-6400", 2_GiB, 6400 * 2},
      {"hbm2-2000", 1_GiB, 2000 * 16},
      {"hbm3-6400", 512_MiB, 6400 * 8},
      {"ddr5-6400", 16_GiB, 6400 * 4},
      {"lpddr5x-8533", 4_GiB, 8533 * 2},
      {"hbm2e-3200", 2_GiB, 3200 * 16},
      {"hbm3-5200", 1_GiB, 5200 * 8},
      {"hbm3e-9600", 1536_MiB, 9600 * 8},
      {"hbm4-8000", 1_GiB, 8000 * 8},
  }));
  const DramParams params = device(name);
  CHECK_NOTHROW(params.check());
  CHECK(params.capacity() == capacity);
  CHECK(params.peak_gb_s() == Approx(megabytes_per_s / 1000).epsilon(0.002));
}

TEST_CASE("dram: each device refreshes for as long as a part of its density does") {
  // The sources' times for all banks and for one, and for a precharge of all banks, in ns.
  const auto [name, rows, all_banks, one_bank, precharge] =
      GENERATE(table<std::string, std::uint64_t, double, double, double>({
          {"ddr4-3200", 65536, 350, 0, 13.75},
          {"ddr5-4800", 65536, 295, 0, 14.14},
          {"lpddr4x-4266", 65536, 280, 140, 21},
          {"lpddr5-6400", 65536, 280, 140, 21},
          {"hbm2-2000", 32768, 260, 160, 14},
          {"hbm3-6400", 16384, 260, 200, 16.25},
          {"ddr5-6400", 65536, 295, 0, 14.35},
          {"lpddr5x-8533", 65536, 280, 140, 21},
          {"hbm2e-3200", 32768, 350, 160, 14},
          {"hbm3-5200", 16384, 350, 200, 16.25},
          {"hbm3e-9600", 24576, 450, 200, 16.25},
          {"hbm4-8000", 16384, 450, 280, 16.5},
      }));
  CAPTURE(name);
  const DramParams params = device(name);
  const double period = to_ns(params.tck);
  CHECK(params.rows == rows);
  // A source rounds up to whole cycles, and DRAMSys's RFC for LPDDR4 by nearly two.
  CHECK(params.timing.rfc.real() == Approx(all_banks / period).margin(2));
  CHECK(params.timing.rfc_pb.real() == Approx(one_bank / period).margin(2));
  CHECK(params.timing.rp_ab.real() == Approx(precharge / period).margin(1));
  if (one_bank != 0) CHECK_NOTHROW(device(name, "controller.refresh=per_bank").check());
}

TEST_CASE("dram: a scaled device keeps the nanoseconds of the one that it is scaled from") {
  const auto [name, origin] = GENERATE(table<std::string, std::string>(
      {{"hbm2e-3200", "hbm2-2000"}, {"hbm3-5200", "hbm3-6400"}, {"hbm3e-9600", "hbm3-6400"}}));
  const DramParams scaled = device(name);
  const DramParams known = device(origin);
  using Timing = DramTimingParams;
  for (const auto rule :
       {&Timing::cl, &Timing::cwl, &Timing::rcd_rd, &Timing::rcd_wr, &Timing::rp, &Timing::ras,
        &Timing::rc, &Timing::rrd_s, &Timing::rrd_l, &Timing::faw, &Timing::wtr_s, &Timing::wtr_l,
        &Timing::rtw, &Timing::wr, &Timing::rtp}) {
    const Time wanted = known.tck * (known.timing.*rule).count();
    CHECK((scaled.timing.*rule).count() == ceil_div(wanted.count(), scaled.tck.count()));
  }
}

TEST_CASE("dram: one changed key needs no others") {
  const std::string name = GENERATE(from_range(shipped_devices));
  const std::string change = GENERATE("controller.write_queue=4", "controller.write_high=2",
                                      "channels=3", "ranks=2", "timing.CL=30");
  CHECK_NOTHROW(device(name, change).check());
}

TEST_CASE("dram: values that do not go together are refused by key") {
  const auto [changes, key, said] = GENERATE(table<std::string, std::string, std::string>({
      {"columns=1004", "columns", "multiple of burst_length"},
      {"ranks=16 pseudo_channels=2", "ranks", "at most 256"},
      {"controller.min_access=96", "controller.min_access", "burst of 64 B"},
      {"controller.write_low=26", "controller.write_low", "below controller.write_high"},
      {"controller.refresh=per_bank", "controller.refresh", "timing.RFC_PB"},
      {"timing.REFI=500", "timing.REFI", "must be above"},
      {"timing.REFI=630", "timing.REFI", "must be above 636"},
      {"timing.RAS=21", "timing.RAS", "RCD_WR, which is 22"},
      {"timing.RC=51", "timing.RC", "RAS, which is 52"},
      {"timing.RP_AB=21", "timing.RP_AB", "RP, which is 22"},
      {"timing.RRD_L=3", "timing.RRD_L", "RRD_S, which is 4"},
      {"timing.CCD_L=3", "timing.CCD_L", "CCD_S, which is 4"},
      {"timing.CCD_L_WR=3", "timing.CCD_L_WR", "CCD_S_WR, which is 4"},
      {"timing.AAD=23", "timing.AAD", "RCD_RD"},
      {"commands.activate=1.25", "commands.activate", "multiple of 0.5"},
      {"mapping=column/byte/bank/row", "mapping", "must start with \"byte\""},
      {"mapping=byte/colum/bank/row", "mapping", "\"colum\" is not allowed"},
      {"mapping=byte/column/bank/row", "mapping", "add \"bank_group\""},
      {"mapping=byte/column:9", "mapping", "0 to 7 bits"},
      {"hash=bank", "hash", "like 9^13^21"},
      {"hash=bank^bank", "hash", "other fields"},
      {"hash=3^9", "hash", "bits 6 to 32"},
      {"hash=9^8", "hash", "bits 10 to 63"},
  }));
  CAPTURE(changes);
  try {
    device("ddr4-3200", changes).check();
    FAIL("it was accepted");
  } catch (const ParameterError& error) {
    CHECK(error.key() == key);
    CHECK_THAT(error.what(), Catch::Contains(said));
  }
}

}  // namespace
}  // namespace millrace::test
