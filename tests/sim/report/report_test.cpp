#include <sstream>

#include "sim/io/errors.hpp"
#include "sim/io/files/output_file.hpp"
#include "sim/io/format.hpp"
#include "sim/io/process/progress_bar.hpp"
#include "sim/report/summary.hpp"
#include "sim/result/result_files.hpp"
#include "tests/sim/support/scratch.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

using Catch::Contains;

TEST_CASE("report: figures are rounded for people") {
  CHECK(rounded(999_B) == "999 B");
  CHECK(rounded(1_MiB) == "1.05 MB");
  CHECK(rounded(999'960_ns) == "1.00 ms");
  CHECK(grouped(4'089'184'256) == "4,089,184,256");
  CHECK(percent(1, 1000) == "<1%");
}

TEST_CASE("report: names from files stay text") {
  Result result{.time = 10_ns};
  result.ops.push_back(
      {.name = "=1+\"2\"\x1b[2J", .op = "copy", .start = 1_ns, .end = 2500_ps, .bytes = 64_B});
  std::ostringstream csv;
  write_ops_csv(csv, result);
  CHECK(csv.str() ==
        "id,name,op,start_ns,end_ns,macs,compute_cycles,bytes,iteration,energy_pj,bottleneck,"
        "bottleneck_cause,"
        "critical_path_compute_ns,critical_path_l1_ns,critical_path_l2_ns,critical_path_fabric_ns,"
        "critical_path_dma_ns,critical_path_dram_ns,critical_path_pcie_ns,critical_path_host_ns,"
        "lower_bound_ns,lower_bound_by,critical_path_interconnect_ns,chip\n"
        "1,\"'=1+\"\"2\"\"\x1b[2J\",\"copy\",1.0,2.5,0,0,64,0,0.0,,,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0."
        "0,0.0,,0.0,0\n");
  CHECK_THAT(summary_of(result), Contains("=1+\"2\"?[2J"));
}

TEST_CASE("report: the progress bar shows only on long runs and wipes itself") {
  std::ostringstream quick;
  std::ostringstream slow;
  ProgressBar(quick, std::chrono::hours(1)).show(0.5, 2_us);
  ProgressBar(slow, {}).show(0.5, 2_us);
  CHECK(quick.str().empty());
  CHECK(slow.str() == "\r\x1b[K[###############               ]  50%  2.00 us simulated\r\x1b[K");
}

TEST_CASE("report: a failed write leaves the earlier file whole") {
  const std::string path = write_scratch("out/result.json", "earlier");
  CHECK_THROWS_AS(
      write_file(path, [](std::ostream& out) { (out << "half").setstate(std::ios::badbit); }),
      InputError);
  CHECK(read_whole(path) == "earlier");
  CHECK(std::distance(std::filesystem::directory_iterator(scratch_folder() / "out"), {}) == 1);
}

}  // namespace
}  // namespace millrace::test
