#include <fmt/core.h>

#include "sim/frontend/address_trace/address_trace.hpp"
#include "tests/sim/support/scratch.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

// Each request as "R 0x40 @12 +64; ".
std::string requests_in(const std::string& text, const std::string& param = "at=dram") {
  AddressTrace trace(write_scratch("layout.trace", text), "", {param});
  std::string all;
  while (const std::optional<AddressLine> line = trace.next_request()) {
    all += fmt::format("{} {:#x}", line->is_write ? 'W' : 'R', line->address.value());
    if (line->stamp) all += fmt::format(" @{}", line->stamp->count());
    if (line->length) all += fmt::format(" +{}", line->length->count());
    all += "; ";
  }
  return all;
}

TEST_CASE("address layout: a header names the columns, in any order") {
  const std::string text = GENERATE(
      as<std::string>{}, "tick,op,address\n3,READ,128\n70,WRITE,448\n",
      "# cycle op address\n3 READ 128\n70 WRITE 448\n",
      "// Format: <type> <hex address> <clock cycle>\nrd 80 3\nwr 1c0 70\n",
      "Run 7 of May 2024\n\nR/W;Clock;Physical Address\nR;3,0;0x80\n;;\nW;70,0;0x1c0\n",
      ",addr,is_write,cycle\n0,128.0,False,3\n1,448.0,True,70\n",
      "\"PC\",\"cmd\",\"data\",\"paddr\",\"cycles\"\n4,LD,,0x80,3\n8,ST,\"1, 2\",0x1C0,70\n",
      "# address op cycle\nisRead\tmemAddr\tclk\n1\t0x80\t3\n0\t0x1c0\t70\n",
      "# cycle: [(length)] command hex-address [hex-data]\n3: read 80\n70: write 1c0 0xff\n",
      "# Read every cycle\n# DRAM address trace\n0x80 READ 3\n0x1c0 WRITE 70\n",
      "My very first trace\n80 READ 3\n1c0 WRITE 70\n",
      "My first trace\n# address op cycle\n0x80 READ 3\n0x1c0 WRITE 70\n",
      "Address Transaction Cycle\n0x80 READ 3\n0x1c0 WRITE 70\n",
      "# hex_addr mem_op added_cycle\n80 READ 3\n1c0 WRITE 70\n",
      "# address op cycle_number\n0x80 READ 3\n0x1c0 WRITE 70\n",
      "# time: command address\n3: read 0x80\n70: write 0x1c0\n");
  CAPTURE(text);
  CHECK(requests_in(text) == "R 0x80 @3; W 0x1c0 @70; ");
}

TEST_CASE("address layout: titles give sizes and times their units") {
  CHECK(requests_in("address,op,size\n0x80,READ,32\n") == "R 0x80 +32; ");
  CHECK(requests_in("# addr access size [bits]\n0x80 W 256\n") == "W 0x80 +32; ");
  CHECK(requests_in("size_KiB|op|address\n2|R|0x80\n") == "R 0x80 +2048; ");
  CHECK(requests_in("# address op time in ns\n0x80 R 1.5\n") == "R 0x80 @1500; ");
  CHECK(requests_in("address;op;Time [\u00B5s]\n0x80;R;0,25\n") == "R 0x80 @250000; ");
  CHECK(requests_in("time_s,op,address\n2e-6,R,0x80\n") == "R 0x80 @2000000; ");
  CHECK(requests_in("# time_ns: op address\n4: (16) read 0x80\n") == "R 0x80 @4000 +16; ");
}

TEST_CASE("address layout: a size does not become a cycle, however its header is worded") {
  const std::string header = GENERATE(as<std::string>{}, "virtual address   op   size",
                                      "# Format is address op size", "# layout = address op size",
                                      "# vaddr,rw,bytecount", "# columns are address, op, length");
  CAPTURE(header);
  CHECK(requests_in(header + "\n0x80 READ 32\n") == "R 0x80 +32; ");
}

TEST_CASE("address layout: what may be a header is not passed over") {
  const std::string header =
      GENERATE(as<std::string>{}, "vaddr op latency", "offset operation duration", "wo was wann",
               "which place   what   how long", "# place kind nbytes", "# addr mode size",
               "# each line has a place, an op and a size", "# we log address op latency");
  CAPTURE(header);
  const std::string text = header + "\n0x80 READ 32\n";
  CHECK_THROWS_WITH(requests_in(text),
                    Catch::Contains("trace:1: ") && Catch::Contains("--param columns"));
  CHECK(requests_in(text, "columns=address,op,skip") == "R 0x80; ");
}

TEST_CASE("address layout: prose in a comment is skipped") {
  const std::string comment = GENERATE(
      as<std::string>{}, "# Address trace", "# Address trace (BERT)", "# Address stride 32",
      "# address grows linearly", "# type: cycle accurate", "# one command per cycle",
      "# access size 64", "# each line has an address, an op and a cycle");
  CAPTURE(comment);
  CHECK(requests_in(comment + "\n0x80 READ 32\n") == "R 0x80 @32; ");
  CHECK(requests_in(comment + "\nLD 128\n") == "R 0x80; ");
}

TEST_CASE("address layout: an ambiguous trace is refused with the parameter that settles it") {
  const auto [text, cause, param,
              requests] = GENERATE(table<std::string, std::string, std::string, std::string>({
      {"5 READ 96\n", "which column is the address", "columns=cycle,op,address", "R 0x60 @5; "},
      {"60 READ 5\n", "which column is the address", "columns=hex_address,op,cycle", "R 0x60 @5; "},
      {"0 R 0\n5 R 0x60\n", "seems to come last", "columns=cycle,op,address",
       "R 0x0 @0; R 0x60 @5; "},
      {"5: read 96\n", "such as 96 are decimal or hex", "address_base=10", "R 0x60 @5; "},
      {"60 W\n", "such as 60 are decimal or hex", "address_base=16", "W 0x60; "},
      {"addr,op\n40,R\n80,R\n", "such as 40 are", "address_base=16", "R 0x40; R 0x80; "},
      {"addr,op\n0x8,R\n96,R\n", "trace:3: expected an address with 0x", "address_base=10",
       "R 0x8; R 0x60; "},
      {"addr,op,time\n0x60,R,5\n", "'time' has no unit", "clock=1ns", "R 0x60 @5; "},
      {"timestamp,op,addr\n5,R,0x60\n", "'timestamp' has no unit", "clock=1ns", "R 0x60 @5; "},
      {"# <time> <op> <addr>\n5 R 0x60\n", "as in 'time_ns'", "clock=1ns", "R 0x60 @5; "},
      {"addr,op,bank\n0x60,R,5\n", "trace:1: column 3 has the unknown title 'bank'",
       "columns=address,op,skip", "R 0x60; "},
      {"# addr op cpu_cycle\n0x60 R 5\n", "unknown title 'cpu_cycle'", "columns=address op cycle",
       "R 0x60 @5; "},
      {"wo,was,wann\n0x60,R,5\n", "unknown title 'wo'", "columns=address,op,cycle", "R 0x60 @5; "},
      {"addr,op,cycle,time_ns\n0x60,R,5,9\n", "give the same thing",
       "columns=address,op,cycle,skip", "R 0x60 @5; "},
      {"0x60 R 5 32\n", "must name the columns", "columns=address,op,cycle,size",
       "R 0x60 @5 +32; "},
  }));
  CAPTURE(text);
  CHECK_THROWS_WITH(
      requests_in(text),
      Catch::Contains(cause) && Catch::Contains("--param " + param.substr(0, param.find('='))));
  CHECK(requests_in(text, param) == requests);
}

TEST_CASE("address layout: a late letter shows the base, and lines keep their numbers") {
  std::string text;
  for (int line = 0; line < 5000; ++line) text += "1: read 100\n";
  CHECK_THAT(requests_in(text + "2: read a0\n"),
             Catch::StartsWith("R 0x100 @1; ") && Catch::EndsWith("R 0xa0 @2; "));
  CHECK_THROWS_WITH(requests_in("# a\n1: read 10\n\n1: raed 20\n2: read a0\n"),
                    Catch::Contains("trace:4: expected an operation"));
  CHECK_THROWS_WITH(requests_in(text + "2: read a0\nx\n"), Catch::Contains("trace:5002: "));
}

TEST_CASE("address layout: what is no trace of addresses is refused by name") {
  const auto [text, cause] = GENERATE(table<std::string, std::string>({
      {"7 4096\n2 8192 4160\n", "CPU trace of Ramulator"},
      {"7 0x1000 W\n", "CPU trace of Ramulator"},
      {"R 0,0,1,2,77,8\n", "read-write trace of Ramulator 2"},
      {"address,cycle\n0x40,3\n", "needs the columns address and op"},
      {"address,op,cycle\n0x40,R,1,200\n", "found '200'; the columns are address, op, cycle"},
      {"address,op,cycle\n0x40,,1\n", "expected an operation"},
      {"address,op,time_ns\n0x40,R,-1\n", "expected a time"},
      {"address;op;time_ns\n0x40;R;1.500\n", "cannot be taken for thousands"},
      {"LX 0x40\nLD 0x80\n", "trace:1: 'LX' does not start a request"},
  }));
  CHECK_THROWS_WITH(requests_in(text), Catch::Contains(cause));
}

}  // namespace
}  // namespace millrace::test
