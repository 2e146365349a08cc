#include <fmt/core.h>

#include "tests/sim/support/browser.hpp"
#include "tests/sim/support/lab.hpp"
#include "tests/sim/support/program.hpp"
#include "tests/sim/support/scratch.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

using Catch::Contains;
using nlohmann::json;

constexpr const char* markup = "</script><!--<img src=x onerror=alert(1)><marquee>'\"&amp;";

json page_of(std::vector<std::string> arguments, int status = 0) {
  arguments.emplace_back("--out=out");
  const Outcome outcome = run_program(arguments);
  INFO(outcome.err);
  REQUIRE(outcome.status == status);
  return browse("out/report.html");
}

std::string text_of(const json& page, const char* section) {
  return page.at("sections").at(section).at("text");
}

// A cell of the first row, after one click on a heading or after two.
std::string first_by(const json& page, const char* section, const char* heading, int clicks,
                     int column) {
  return page.at("sections")
      .at(section)
      .at("sortings")
      .back()
      .at(heading)
      .at(clicks - 1)
      .at(column);
}

// Loads of 256 B, 64 KiB and 9,000 B, one after another, and a product.
std::string small_workload(const std::string& name) {
  return trace(tensor("a", "65536", "dram") + tensor("b", "65536", "l1:0") +
                   tensor("m", "32, 32", "dram") + tensor("p", "32, 32", "dram"),
               fmt::format(R"({{"op": "copy", "name": "small", "from": "a[:256]", "to": "b[:256]"}},
                 {{"op": "copy", "name": "large", "from": "a", "to": "b"}},
                 {{"op": "copy", "name": "middle", "from": "a[:9000]", "to": "b[:9000]"}},
                 {{"op": "matmul", "name": {}, "a": "m", "b": "m", "to": "p"}})",
                           json(name).dump()));
}

TEST_CASE("html: a run's page draws its charts, defines its metrics and sorts its operations") {
  if (!has_browser()) return;
  const json page = page_of({"run", "generic", write_scratch("few.json", small_workload("mm"))});
  CHECK(page["title"] == "few on generic · Millrace");
  CHECK(page["sections"]["bandwidth-over-time"]["charts"] == 3);  // dram, fabric, l1
  CHECK(page["sections"]["latency"]["charts"] == 2);
  CHECK(page["sections"]["roofline"]["charts"] == 1);
  CHECK_THAT(text_of(page, "operations"), Contains("When its last part ended."));
  CHECK_THAT(text_of(page, "parts"), Contains("Bursts that found their row open."));
  CHECK(first_by(page, "operations", "Moved", 1, 1) == "large");
  CHECK(first_by(page, "operations", "Moved", 2, 1) == "small");
  CHECK(first_by(page, "operations", "Name", 1, 1) == "large");
  CHECK(first_by(page, "operations", "Work", 2, 1) == "mm");
}

TEST_CASE("html: a network has a heat map of its links") {
  if (!has_browser()) return;
  const std::string packets =
      write_scratch("few.packets", "cycle,source,destination,flits\n0,0,1,4\n");
  const json page = page_of({"run", "generic", "--set=fabric.kind=mesh", packets});
  CHECK_THAT(page["tiles"].get<std::string>(), Contains("Packet latency18 ns"));
  CHECK_THAT(text_of(page, "network"),
             Contains("(0, 0) +x: 22% load, 1 packet") && Contains("core 3"));
}

TEST_CASE("html: the diagram shows each link's traffic and load") {
  if (!has_browser()) return;
  // The fabric's 8 B a cycle are the limit: 8 GB/s, which is 3% of the DRAM's 256.
  const json page = page_of(
      {"run", "generic", "--set=cores.count=2", "--set=fabric.width=8B",
       scratch_json(trace(tensor("a", "2048, 4096", "dram"),
                          R"({"op": "read", "tensor": "a", "core": 1, "size": "4 KiB"})"))});
  // The cores, then PCIe, its DMA, the system's DMA, L2 and DRAM.
  CHECK(page["sections"]["machine"]["links"] == json{"idle", "100% ↑ 8.00 GB/s ↓ 0 GB/s", "idle",
                                                     "idle", "idle", "idle",
                                                     "3% ↑ 8.00 GB/s ↓ 0 GB/s"});
}

TEST_CASE("html: the page names the bottleneck, and splits time and energy") {
  if (!has_browser()) return;
  const json page =
      page_of({"run", "generic", "--set=fabric.width=1B", scratch_json(small_workload("mm"))});
  CHECK_THAT(page["tiles"].get<std::string>(), Contains("BottleneckFabric"));
  CHECK_THAT(text_of(page, "critical-path"), Contains("The bottleneck is the fabric"));
  CHECK(page["sections"]["causes"]["charts"] == 2);
  CHECK(page["sections"]["energy"]["charts"] == 2);
  CHECK_THAT(first_by(page, "operations", "Duration", 1, 9), Contains("fabric: "));
}

TEST_CASE("html: the diagram has the parts of its machine") {
  if (!has_browser()) return;
  const auto [changes, links] = GENERATE(table<std::string, std::size_t>({
      {R"("cores": {"count": 1}, "l2": null, "host": null, "pcie": null)", 3},
      {R"("cores": {"count": 64}, "l2": {"mode": "cache"}, "memories": {"w": {"size": "1 MiB"}})",
       7},
  }));
  const json page = page_of({"run", scratch_json(R"({"extends": "generic", )" + changes + "}"),
                             scratch_json(small_workload("mm"))});
  CHECK(page["sections"]["machine"]["links"].size() == links);
}

TEST_CASE("html: an address trace and a run that does nothing have pages too") {
  if (!has_browser()) return;
  const json page = page_of({"run", "generic", write_scratch("a.trace", "0x0 READ 0\n")});
  CHECK_THAT(text_of(page, "machine"), Contains("Address trace"));
  const json idle = page_of({"run", "generic", scratch_json(trace("", R"({"op": "barrier"})"))});
  CHECK_THAT(idle["tiles"].get<std::string>(), Contains("0 ns"));
}

TEST_CASE("html: the table sorts and filters all its pages") {
  if (!has_browser()) return;
  const json page =
      page_of({"run", "generic",
               scratch_json(trace(tensor("a", "4096", "l2") + tensor("b", "4096", "l1:0"), R"(
         {"op": "repeat", "count": 2000, "ops": [{"op": "copy", "from": "a[:64]", "to": "b[:64]"}]},
         {"op": "copy", "name": "the needle", "from": "a", "to": "b"})"))});
  CHECK_THAT(text_of(page, "operations"), Contains("1–25 of 2,001") && !Contains("needle"));
  CHECK(first_by(page, "operations", "Duration", 1, 1) == "the needle");
  CHECK(page["sections"]["operations"]["needles"] == 1);
}

TEST_CASE("html: names from files stay text") {
  if (!has_browser()) return;
  const json page = page_of({"run", write_scratch("<marquee>.json", R"({"extends": "generic"})"),
                             write_scratch("<img src=x>.json", small_workload(markup))});
  CHECK_THAT(page["title"].get<std::string>(), Contains("<img src=x>") && Contains("<marquee>"));
  CHECK_THAT(text_of(page, "operations"), Contains(markup));
  CHECK(json::accept(read_whole(scratch_folder() / "out/timeline.json")));
}

TEST_CASE("html: the benchmarks' page has their curves and points") {
  if (!has_browser()) return;
  const json page = page_of({"bench", "generic", "idle-latency", "stride", "transfer-size/l2"});
  CHECK(page["sections"]["curves"]["charts"] == 2);
  CHECK(page["sections"]["single-points"]["charts"] == 1);
  CHECK(first_by(page, "all-points", "Mean latency", 2, 1) == "l1");
}

// Larger packets are faster, and the second workload does not fit.
std::string small_study(const std::string& description) {
  const std::string too_large = scratch_json(trace(tensor("huge", "99999999", "l1:0"), ""));
  return scratch_json(
      json{{"description", description},
           {"config", "generic"},
           {"workloads", {write_scratch("<marquee>.json", small_workload(markup)), too_large}},
           {"sweep", {{"dma.packet", {"4 KiB", "64 B"}}, {"dram.channels", {1, 2}}}}}
          .dump());
}

TEST_CASE("html: a study's page has its curves, heat map, front and failures") {
  if (!has_browser()) return;
  const json page = page_of({"sweep", small_study(markup)}, 1);
  CHECK_THAT(page["header"].get<std::string>(), Contains(markup));
  CHECK_THAT(page["tiles"].get<std::string>(),
             Contains("4 failed") && Contains("dma.packet = 4 KiB, dram.channels = 2"));
  CHECK(page["sections"]["curves"]["charts"] == 1);
  CHECK_THAT(text_of(page, "curves"), Contains("Until the last operation ends"));
  CHECK_THAT(text_of(page, "heat-map"), Contains("64 B4 KiB") && Contains("<marquee>"));
  CHECK(page["sections"]["pareto-front"]["charts"] == 1);
  CHECK(first_by(page, "points", "time_ns", 1, 1) == "64 B");
  CHECK(first_by(page, "points", "dma.packet", 1, 1) == "4 KiB");
  CHECK_THAT(text_of(page, "failures"), Contains("huge"));
}

TEST_CASE("html: the front on a study's page is the one in its table") {
  if (!has_browser()) return;
  // A second channel never hurts, so each count of channels has its best point on the front.
  const json page =
      page_of({"sweep", small_study(""), "--objective=time_ns", "--objective=dram.channels"}, 1);
  CHECK(page["sections"]["pareto-front"]["curves"] == json{{"on the front", 2}, {"beaten", 2}});
  CHECK(first_by(page, "points", "remark", 2, 1) == "4 KiB");
}

TEST_CASE("html: a comparison's page has what differs") {
  if (!has_browser()) return;
  const std::string workload = scratch_json(small_workload(markup));
  run_program({"run", "generic", workload, "--json=<marquee>.json"});
  run_program({"run", "generic", workload, "--json=b.json", "--set=dram.channels=1"});
  const json page = page_of({"compare", "<marquee>.json", "b.json"});
  CHECK_THAT(page["header"].get<std::string>(), Contains("<marquee>.json"));
  CHECK(page["sections"]["inputs"]["sortings"][0]["Key"][0] == json{"dram.channels", "8", "1"});
  CHECK(page["sections"]["operations"]["charts"] == 1);
  CHECK(first_by(page, "operations", "Moved B", 1, 0) == "large");
  CHECK_THAT(text_of(page, "operations"), Contains(markup));
  CHECK_THAT(text_of(page, "other-changes"), Contains("Bursts that found their row open."));
}

}  // namespace
}  // namespace millrace::test
