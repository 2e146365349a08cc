#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "sim/runtime/address_trace/trace_run.hpp"
#include "tests/sim/support/lab.hpp"
#include "tests/sim/support/packing.hpp"
#include "tests/sim/support/program.hpp"
#include "tests/sim/support/scratch.hpp"
#include "tests/support/testing.hpp"
#include "tests/support/wiring.hpp"

namespace millrace::test {
namespace {

using Words = std::vector<std::string>;

const Words one_ddr4 = {"--set", "dram.device=ddr4-3200", "--set", "dram.channels=1"};

Outcome run_trace(const std::string& name, const std::string& text, Words more = {}) {
  more.insert(more.begin(), {"run", plain_machine(), write_scratch(name, text)});
  return run_program(more);
}

nlohmann::json replayed(const std::string& name, const std::string& text, Words more = {}) {
  more.insert(more.end(), {"--json", "-"});
  const Outcome outcome = run_trace(name, text, more);
  INFO(outcome.err);
  REQUIRE(outcome.status == 0);
  return nlohmann::json::parse(outcome.out);
}

std::string scattered_lines(std::uint64_t count) {
  std::string text;
  for (std::uint64_t index = 0; index < count; ++index) {
    text += fmt::format("{:#x} {} {}\n", index * index * 32 % (1U << 20U),
                        index % 3 == 0 ? "WRITE" : "READ", index * 2);
  }
  return text;
}

TEST_CASE("dram: the trace formats say the same") {
  const auto [name, text] = GENERATE(table<std::string, std::string>({
      {"a.trace", "0x0 READ 0\n0x47 WRITE 1\n"},
      {"a.TRC", "\xEF\xBB\xBF# by hand\r\n\r\n  0\tP_MEM_RD  0\r\n4c\u00A0write 1 # late"},
      {"a.trace", "LD 0\nST 0x40\n"},
      {"a.trace", "0x0 R\n0x40 W\n"},
      {"a.rstl", "0: read 0x0\n1: write 0x40\n"},
      {"a.stl", "0:\tread\t0x0\n1:\t(64)\twrite\t0x40\t0x00ff\n"},
  }));
  const nlohmann::json result = replayed(name, text, one_ddr4);
  const nlohmann::json& dram = result["memories"]["dram"];
  // The read: 1 + RCD 22 + CL 22 + 4. The write follows its command by RTW 12, and takes 16 + 4.
  CHECK(dram["read_latency_ns"]["mean"] == 49 * 0.625);
  CHECK(result["time_ns"] == (23 + 12 + 20) * 0.625);
  CHECK(dram["write_latency_ns"]["mean"] == (23 + 12 + 20 - 1) * 0.625);
  CHECK(dram["read_bytes"] == 64);
  CHECK(dram["write_bytes"] == 64);
}

TEST_CASE("dram: a trace's channels are reported one by one") {
  // Ten lines in channel 0, and half a burst in channel 1, which has to be read first.
  std::string text;
  for (int line = 0; line < 10; ++line) text += fmt::format("0: read {:#x}\n", line * 2048);
  text += "3900: (16) write 0x100\n";
  const nlohmann::json dram = replayed("a.stl", text)["memories"]["dram"];
  CHECK(dram["read_requests"] == 10);
  REQUIRE(dram["channels"].size() == 8);
  const nlohmann::json& reads = dram["channels"][0];
  CHECK(reads["read_bursts"] == 10);
  CHECK(reads["row_hits"] == 9);
  CHECK(reads["row_misses"] == 1);
  // All ten enter at 0, and leave at the activate in cycle 1, then at 16 + 4, 16 + 8 ... 16 + 36.
  // The write ends after the refresh and two accesses.
  const double end = 3901 + 260 + 14 + (14 + 2) + (5 + 2) - 1;
  CHECK(reads["read_queue_mean"] == Approx((1 + 9 * 16 + 4 * 45) / end));
  const nlohmann::json& write = dram["channels"][1];
  CHECK(write["wanted_bytes"] == 16);
  CHECK(write["moved_bytes"] == 64);
  CHECK(write["moved_gb_s"] == Approx(64 / end));
  CHECK(write["turnarounds"] == 1);
  CHECK(write["refresh_ns"] == 260);
  CHECK(dram["channels"][2]["moved_bytes"] == 0);
  CHECK_THAT(run_trace("a.stl", text).out, Catch::Contains("DRAM channel"));
}

TEST_CASE("dram: a trace from a core crosses the fabric") {
  const std::string text = "0x0 READ 0\n0x800 READ 0\n";
  // Each crossing is a beat and 8 cycles. A closed row takes 32 ns, an open one 17.
  const Words from_core = {"--param", "at=core:2", "--param", "in_flight=1"};
  const nlohmann::json result = replayed("a.trace", text, from_core);
  CHECK(result["time_ns"] == (9 + 32 + 9) + (9 + 17 + 9));
  CHECK(result["requesters"]["core2.accesses"]["read_bytes"] == 64);
  // A load waits for the store to its address: 1 + 1 + RCD_WR 12 + CWL 5 + 2.
  CHECK(replayed("a.trace", "ST 0\nLD 0\n", {"--param", "at=core:0"})["time_ns"] ==
        (9 + 21 + 9) + (9 + 17 + 9));
}

TEST_CASE("dram: a trace from a core keeps the protocol under random delays") {
  const Config config =
      load_config(plain_machine(), {"fabric.queue=1", "dram.controller.port_queue=1"});
  AddressTrace trace(write_scratch("a.trace", scattered_lines(3000)), "a", {"at=core:0"});
  Wiring wiring(1);
  TraceSimulation simulation(config, trace, wiring.binder());
  wiring.run();
  const Result result = simulation.take_result();
  CHECK(requester(result, "core0.accesses").traffic.reads.completed == 2000);
  CHECK(requester(result, "core0.accesses").traffic.writes.completed == 1000);
}

TEST_CASE("dram: a packed trace reads as the plain one, and a cut one is refused") {
  const auto [name, pack] = GENERATE(table<std::string, std::string (*)(const std::string&)>(
      {{"a.trace.gz", gzipped}, {"a.trace.zst", zstd_packed}}));
  // Larger than the reader's buffers, and in two streams that part in the middle of a line.
  const std::string text = scattered_lines(60'000);
  const std::string packed = pack(text.substr(0, 1001)) + pack(text.substr(1001));
  CHECK(replayed(name, packed)["memories"] == replayed("a.trace", text)["memories"]);

  const Outcome cut = run_trace(name, packed.substr(0, packed.size() - 3));
  CHECK(cut.status == 2);
  CHECK_THAT(cut.err, Catch::Contains("cut short"));
  CHECK(run_trace(name, packed + "trailing rubbish").status == 2);
}

TEST_CASE("dram: a bad trace is refused with its line, the value and what is allowed") {
  const auto [text, flags, said] = GENERATE(table<std::string, Words, std::string>({
      {"0x0 READ 0\n\n0x40 RAED 1\n", {}, "a.trace:3: expected an operation (READ, WRITE"},
      {"0x0 READ 0\n0x40 READ\n", {}, "a.trace:2: expected a whole number of cycles"},
      {"0x0 READ -1\n", {}, "found '-1'"},
      {"0x0 READ 1 2\n", {}, "expected the end of the line, found '2'"},
      {"0x0 READ 0\nLD 0x40\n", {}, "a.trace:2: expected a hexadecimal address"},
      {"LD 0x10000000000000000\n", {}, "expected an address"},
      {"request 1\n", {}, "does not start a request"},
      {"0: (0) read 0x0\n", {}, "a size of whole bytes, from 1 to 65536"},
      {"0x0 READ 18446744073709551615\n", {}, "too late"},
      {"LD 0\nLD 0x200000000\n", {}, "a.trace:2: 32 B at address 0x200000000 reach beyond"},
      {"LD 0\nLD 0x200000000\n", {"--param", "at=core:0"}, "ends at 0x1ffffffff"},
      {"# nothing\n", {}, "no requests"},
      {"LD 0\n", {"--param", "at=core:4"}, "the cores are 0 to 3"},
      {"LD 0\n", {"--param", "at=l2"}, "dram or core:N"},
      {"LD 0\n", {"--param", "in_flight=4"}, "at=core:0"},
      {"LD 0\n", {"--param", "batch=4"}, "unknown parameter 'batch'"},
      {"LD 0\n", {"--param", "clock=1600"}, "such as 1600MHz"},
      {"LD 0\n", {"--param", "request_size=48"}, "a power of two"},
      {"LD 0\n", {"--param", "address_base=8"}, "10 or 16"},
      {"LD 0\n", {"--param", "columns=op,where"}, "unknown title 'where'"},
      {"LD 0\n", {"--verify"}, "no data to verify"},
  }));
  CAPTURE(text, flags);
  const Outcome outcome = run_trace("a.trace", text, flags);
  CHECK(outcome.status == 2);
  CHECK_THAT(outcome.err, Catch::Contains(said));
}

// On DDR4-3200, a read of an open row takes 1 + CL 22 + 4 cycles of 0.625 ns, and 22 more if
// closed.
TEST_CASE("dram: stamps count the trace's clock, or the unit in their title") {
  const auto [name, text, clock, cycle] =
      GENERATE(table<std::string, std::string, std::string, int>({
          {"a.stl", "0: read 0x0\n100: read 0x0\n", "", 100},
          {"a.stl", "0: read 0x0\n100: read 0x0\n", "200MHz", 800},
          {"a.stl", "0: read 0x0\n100: read 0x0\n", "2.5 ns", 400},
          {"a.trace", "time,op,addr\n0,R,0x0\n100,R,0x0\n", "1GHz", 160},
          {"a.trace", "Time (us),op,addr\n0,R,0x0\n0.25,R,0x0\n", "", 400},
          {"a.trace", "time_ns,op,addr\n0,R,0x0\n100.1,R,0x0\n", "5GHz", 161},
          {"a.rstl", "10: read 0x0\n200: read 0x0\n300: read 0x0\n", "", 510},
          {"a.rstl", "0: read 0x0\n301: read 0x0\n301: read 0x0\n298: read 0x0\n", "4.8GHz", 300},
          {"a.trace", "delta_ns op addr\n50 R 0x0\n75 R 0x0\n", "", 200},
      }));
  CAPTURE(text, clock);
  Words flags = one_ddr4;
  if (!clock.empty()) flags.push_back("--param=clock=" + clock);
  CHECK(replayed(name, text, flags)["time_ns"] == (cycle + 27) * 0.625);
}

TEST_CASE("dram: a relative stamp counts from when the request before was offered") {
  // 64 KiB are 1,024 bursts of 4 cycles, and all but a queue's worth are served before the next
  // request is offered. The pause of 5,000 cycles comes after that, and not during it.
  const std::string start = "0: (65536) read 0x0\n0: read 0x0\n";
  for (const char* at : {"--param=at=dram", "--param=at=core:0"}) {
    Words flags = one_ddr4;
    flags.emplace_back(at);
    if (flags.back().ends_with('0')) flags.emplace_back("--param=in_flight=1");
    const std::string text = start + "0: read 0x0\n5000: read 0x0\n";
    const double relative = replayed("a.rstl", text, flags)["time_ns"];
    CHECK(relative > (5000 + (1024 - 64) * 4) * 0.625);
    CHECK(relative < (5000 + 1024 * 4) * 0.625 * 1.3);
  }
}

TEST_CASE("dram: request_size is the bytes of a line without a size, and the summary states it") {
  // HBM2 has bursts of 32 B and cycles of 1 ns.
  const std::string text = "0: read 0x47\n9: (32) read 0x100\n";
  CHECK(replayed("a.stl", text)["memories"]["dram"]["read_bytes"] == 32 + 32);
  const nlohmann::json dram =
      replayed("a.stl", text, {"--param=request_size=256"})["memories"]["dram"];
  CHECK(dram["channels"][0]["read_bursts"] == 8);
  CHECK(dram["channels"][1]["read_bursts"] == 1);
  CHECK_THAT(run_trace("a.stl", text).out, Catch::Contains("clock=1 GHz, request_size=32 B"));
  CHECK_THAT(run_trace("a.trace", "LD 0\n", one_ddr4).out,
             Catch::Contains("clock=unused, request_size=64 B"));
  CHECK_THAT(run_trace("a.stl", text, {"--set=dram.device=ddr5-4800"}).out,
             Catch::Contains("clock=416 ps"));
}

TEST_CASE("dram: a study offers every point the same load from a trace") {
  const auto sweep = [](const std::string& text, const std::string& axis, Words more = {}) {
    write_scratch("load.stl", text);
    const std::string study = write_scratch(
        "loads.json",
        R"({"config": "generic", "workloads": ["load.stl"], "sweep": {)" + axis + "}}");
    more.insert(more.begin(), {"sweep", study, "--out", "loads", "--json", "-"});
    return run_program(more);
  };
  using Catch::Contains;
  const std::string devices = R"("dram.device": ["hbm2-2000", "ddr4-3200"])";
  const std::string paced = "0: read 0x0\n2000: read 0x40\n";
  const Outcome refused = sweep(paced, devices);
  CHECK(refused.status == 2);
  CHECK_THAT(refused.err, Contains("1 ns at one point and of 625 ps") && Contains("'clock'") &&
                              Contains("32 B at one point and 64 B") && Contains("'request_size'"));
  CHECK_THAT(sweep(paced, devices, {"--param=clock=1GHz"}).err,
             Contains("'request_size'") && !Contains("'clock'"));
  CHECK_THAT(sweep(paced, R"("dram.tck": ["1ns", "2ns"])").err,
             Contains("'clock'") && !Contains("'request_size'"));
  CHECK(sweep(paced, devices, {"--param=clock=1GHz", "--param=request_size=64B"}).status == 0);
  // Neither is needed where it would change nothing.
  CHECK(sweep(paced, R"("dram.channels": [1, 2])").status == 0);
  CHECK(sweep("0: (64) read 0x0\n0: (64) read 0x40\n", devices).status == 0);
}

TEST_CASE("dram: addresses beyond the memory wrap around when asked to") {
  const nlohmann::json result = replayed("a.trace", "LD 0x200000100\n", {"--param", "beyond=wrap"});
  CHECK(result["memories"]["dram"]["channels"][1]["read_bursts"] == 1);
}

TEST_CASE("dram: the command log lists commands with their times") {
  const std::string log = (scratch_folder() / "commands.csv").string();
  const Words flags = {"--set", "dram.device=hbm3-6400", "--set", "dram.channels=1", "--dram-log",
                       log};
  REQUIRE(run_trace("a.trace", "0x160 READ 0\n0x8060 WRITE 100\n", flags).status == 0);
  // A precharge takes the falling edge after the request. RP 26 and RCD_WR 15 count between the
  // ends of commands, and what follows waits for a rising edge.
  CHECK(read_whole(log) ==
        "cycle,time_ns,command,channel,pseudo_channel,rank,bank_group,bank,row,column\n"
        "1,0.625,ACT,0,1,0,1,0,0,0\n"
        "33,20.625,RD,0,1,0,1,0,0,1\n"
        "100.5,62.813,PRE,0,1,0,1,0,0,0\n"
        "126,78.750,ACT,0,1,0,1,0,1,0\n"
        "142,88.750,WR,0,1,0,1,0,1,0\n");

  REQUIRE(run_program({"run", "generic", "tensor-loads", "--dram-log", log}).status == 0);
  CHECK_THAT(read_whole(log), Catch::Contains(",REF,7,"));
}

}  // namespace
}  // namespace millrace::test
