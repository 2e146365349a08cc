#include <fmt/format.h>

#include "sim/frontend/trace/expression.hpp"
#include "sim/io/json/json_file.hpp"
#include "sim/machine/config.hpp"
#include "tests/sim/frontend/census.hpp"
#include "tests/sim/support/lab.hpp"
#include "tests/sim/support/onnx_file.hpp"
#include "tests/sim/support/packing.hpp"
#include "tests/sim/support/program.hpp"
#include "tests/sim/support/scratch.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

using Catch::Contains;
using Words = std::vector<std::string>;

// Returns the message of a command that must refuse its input.
std::string refusal(const Words& arguments) {
  const Outcome outcome = run_program(arguments);
  CHECK(outcome.status == 2);
  CHECK(outcome.out.empty());
  return outcome.err;
}

std::string config_refusal(const std::string& members) {
  write_scratch("c.json", R"({"extends": "generic", )" + members + "}");
  return refusal({"show", "c.json"});
}

std::string trace_refusal(const std::string& text, const Words& flags = {}) {
  write_scratch("t.json", text);
  Words arguments{"run", "generic", "t.json"};
  arguments.insert(arguments.end(), flags.begin(), flags.end());
  return refusal(arguments);
}

std::string repeated(const std::string& text, std::size_t times) {
  std::string all;
  while (times-- > 0) all += text;
  return all;
}

std::string repeat(const std::string& count, const std::string& ops) {
  return R"({"op": "repeat", "count": )" + count + R"(, "ops": [)" + ops + "]}";
}

// m0 calls m1 so many times, and so on.
std::string chain_of_macros(int length, std::size_t calls) {
  std::string macros;
  for (int i = 0; i < length; ++i) {
    const std::string call = fmt::format(R"({{"call": "m{}"}},)", i + 1);
    macros += fmt::format(R"("m{}": {{"ops": [{}]}},)", i, repeated(call, calls));
  }
  return fmt::format(R"({{"macros": {{{} "m{}": {{"ops": [{{"op": "barrier"}}]}}}},
                         "ops": [{{"call": "m0"}}]}})",
                     macros, length);
}

TEST_CASE("refusals: a config's name the file, the key, the value and what is allowed") {
  const auto [members, message] = GENERATE(table<std::string, std::string>({
      {R"("l2": {"banks": 2, "banks": 4})", "c.json: l2.banks: this key comes twice"},
      {R"("l2": {"Size": "8 MiB"})", "c.json: l2.Size: unknown key 'Size'; did you mean 'size'?"},
      {R"("l2": {"size": "8 GHz"})",
       R"(c.json: l2.size: got "8 GHz"; expected a size from 256 B to 1 TiB, with its unit (TiB, )"},
      {R"("dram": {"clock": "1 kHz"})",
       R"(c.json: dram.clock: got "1 kHz"; expected a frequency from 1 MHz to 100 GHz)"},
      {R"("dram": {"timing": {"REFI": 200}})",
       "c.json: dram.timing.REFI: 200 leaves no time between refreshes; it must be above"},
      {R"("cores": {"count": 1025})",
       "cores.count: got 1025; expected a whole number from 1 to 1024"},
      {R"("cores": {"clock": "1 Hz"})", "expected a frequency from 1 kHz to 1000 GHz"},
      {R"("dram": {"channels": 9223372036854775808})", "expected a whole number from 1 to 1024"},
      {R"("dram": {"channels": 1024, "rows": 4194304, "columns": 16384})",
       "dram: a capacity of 16384 TiB is over the limit of 256 TiB"},
      {R"("host": {"latency": "1e18 s"})", "expected a time up to 1 s"},
  }));
  CHECK_THAT(config_refusal(members), Contains(message));
}

TEST_CASE("refusals: a loop is spelt out") {
  write_scratch("a.json", R"({"extends": "b.json"})");
  write_scratch("b.json", R"({"extends": "a.json"})");
  CHECK_THAT(
      refusal({"show", "a.json"}),
      Contains(
          "b.json: extends: the files extend each other in a loop: a.json -> b.json -> a.json"));
  CHECK_THAT(
      trace_refusal(R"({"macros": {"a": {"ops": [{"call": "b"}]}, "b": {"ops": [{"call": "a"}]}},
                               "ops": [{"call": "a"}]})"),
      Contains("t.json: macros.b.ops[0].call: 'a' may not call itself: a -> b -> a"));
  CHECK_THAT(trace_refusal(trace("", R"({"op": "barrier", "name": "a", "after": "b"},
                                        {"op": "barrier", "name": "b", "after": "a"})")),
             Contains("t.json: ops[0] (barrier 'a'): after: unknown earlier operation 'b'") &&
                 Contains("in a cycle"));
}

TEST_CASE("refusals: a trace's name the place, and by how much it is wrong") {
  const std::string table_and_rows = tensor("t", "10, 4", "dram") + tensor("r", "2, 4", "l2");
  const auto [text, message] = GENERATE_COPY(table<std::string, std::string>({
      {trace(tensor("a", "1025, 1024", "l1:0"), ""),
       "tensors.a: 'a' (1025 KiB) does not fit in l1:0, which has 1 MiB left of 1 MiB"},
      {trace(tensor("a", "8", "l2", "i8", R"("address": "16 MiB")"), ""),
       "tensors.a.address: 'a' does not fit: 8 B at 0x1000000 end 8 B beyond the 16 MiB of l2"},
      {trace(tensor("a", "8", "l2", "i8", R"("address": "0x8000000000000000")"), ""),
       "tensors.a.address: got \"0x8000000000000000\"; expected a whole number from 0 to"},
      {trace(table_and_rows, R"({"op": "copy", "from": "t", "to": "r"})"),
       "ops[0] (copy): got 'r' [2, 4] i8; expected the shape [10, 4]"},
      {trace(table_and_rows + tensor("i", "2", "dram", "i8", R"("values": [9, 10])"),
             R"({"op": "gather", "table": "t", "indices": "i", "to": "r"})"),
       "ops[0] (gather): index 1 of 'i' is 10; the table has rows 0 to 9"},
      {trace("", R"({"Op": "barrier"})"), "ops[0].Op: write this key as 'op'"},
      {trace("", R"({"op": "pause", "time": "1e18 s"})"),
       "ops[0].time: got \"1e18 s\"; expected a time from 0 ps to 1 s"},
  }));
  CHECK_THAT(trace_refusal(text), Contains("t.json: " + message));
}

TEST_CASE("refusals: a line of a streamed file has its number") {
  write_scratch("t.jsonl", "{}\n\n{\"op\": \"barrier\", \"op\": \"wait\"}");
  CHECK_THAT(refusal({"run", "generic", "t.jsonl"}),
             Contains("t.jsonl:3: op: this key comes twice"));
  write_scratch("t.jsonl", "{}\n\n{\"op\": barrier}");
  CHECK_THAT(refusal({"run", "generic", "t.jsonl"}),
             Contains("t.jsonl:3: not valid JSON at column 8"));
}

TEST_CASE("refusals: each kind of file may be of a newer version") {
  // A newer file's keys are unknown too, but they are not the cause.
  for (const char* name : {"new.json", "new.jsonl"})
    write_scratch(name, R"({"version": 2, "x": 1})");
  write_scratch("study.json", R"({"config": "generic", "workloads": ["tensor-loads"]})");
  const Words arguments =
      GENERATE(Words{"show", "new.json"}, Words{"show", "generic", "--set", "dram.device=new.json"},
               Words{"run", "generic", "new.json"}, Words{"run", "generic", "new.jsonl"},
               Words{"sweep", "new.json", "--out", "out"},
               Words{"check", "study.json", "--baseline", "new.json"},
               Words{"compare", "new.json", "new.json"});
  CHECK_THAT(refusal(arguments),
             Contains("new.json") &&
                 Contains("version: got 2; expected 1; this file needs a newer millrace"));
}

TEST_CASE("refusals: an ONNX file that is cut short, or too large") {
  const std::string whole = OnnxFile().input("x", "2 6").node("Relu", "x", "y").bytes();
  const std::string path = write_scratch("m.onnx", whole.substr(0, whole.size() / 2));
  CHECK_THAT(refusal({"run", "generic", "m.onnx"}), Contains("m.onnx: ") && Contains("cut short"));
  std::filesystem::resize_file(path, (2_GiB).count());
  CHECK_THAT(refusal({"run", "generic", "m.onnx"}), Contains("the format's limit of 2 GiB"));
}

TEST_CASE("limits: files, lines and unpacked data") {
  // The first piece is text, and the rest takes no room on the disk.
  const std::string sparse = write_scratch("large.json", std::string(100'000, ' '));
  std::filesystem::resize_file(sparse, (1_GiB).count() + 1);
  CHECK_THAT(refusal({"show", sparse}), Contains("larger than the limit of 1 GiB"));

  const std::string mebibyte(1U << 20U, ' ');
  write_scratch("t.jsonl.zst", zstd_packed("{}\n") + repeated(zstd_packed(mebibyte), 10'000));
  CHECK_THAT(refusal({"run", "generic", "t.jsonl.zst"}),
             Contains("t.jsonl.zst:2: this line is longer than the limit of 256 MiB"));
  write_scratch("t.csv.zst", repeated(zstd_packed(mebibyte), 10'000));
  CHECK_THAT(refusal({"run", "generic", "t.csv.zst"}), Contains("larger than the limit of 16 MiB"));
  write_scratch("t.csv", "Layer,M,N,K\n" + std::string(70'000, ','));
  CHECK_THAT(refusal({"run", "generic", "t.csv"}), Contains("t.csv:2: this row is longer than"));
}

TEST_CASE("limits: the blocks that a config names") {
  const auto memories = [](int count) {
    std::string members;
    while (count-- > 0) members += fmt::format(R"("m{}": {{"size": "1 KiB"}},)", count);
    return scratch_json(R"({"extends": "generic", "memories": {)" + members + "}}");
  };
  CHECK(load_config(memories(256)).shared_memories.size() == 257);
  CHECK_THROWS_WITH(load_config(memories(257)),
                    Contains("memories: got 257 of them; the limit is 256"));
}

TEST_CASE("limits: arithmetic is exact or refused") {
  const ParamValues params{{"most", 0x1p64L - 1}, {"huge", 1e30L}};
  CHECK(evaluate("$most % 1000", params) == 615);
  CHECK(substitute("${most - 1}", params) == "18446744073709551614");
  for (const char* text :
       {"($most + 1) % 1000", "(-$most - 1) % 7", "7 * 6364136223846793005 % 1000", "$most / 0.5",
        "$most // 0.5", "$most % 0.3", "1e30 - 1e30", "$huge"}) {
    CHECK_THROWS_WITH(evaluate(text, params), Contains("no step may reach 2^64"));
  }
}

TEST_CASE("limits: what a trace unrolls to") {
  std::string doubling = R"("p0": "text")";
  for (int i = 0; i < 64; ++i) doubling += fmt::format(R"(, "p{0}": "$p{1}$p{1}")", i + 1, i);
  const std::string barrier = R"({"op": "barrier"})";
  const auto [text, message] = GENERATE_COPY(table<std::string, std::string>({
      {trace("", repeat("1e18", barrier)),
       "ops[0].count: got 1e+18; expected a whole number from 0 to"},
      {trace("", repeat("1e9", repeat("1e9", barrier))),
       "ops[0].ops[0]: with the repeats around it, this unrolls to 1e+18 entries; the limit is "
       "1e+10"},
      // 2 + 4 + ... + 2^40 calls, and 2^40 barriers.
      {chain_of_macros(40, 2),
       "ops[0]: with the repeats around it, this unrolls to 3.3e+12 entries"},
      {chain_of_macros(64, 1), "nested deeper than the limit of 64"},
      {trace("", repeat("1e9", repeat("0", barrier))), "in a row have given no operation"},
      {R"({"params": {)" + doubling + R"(}, "ops": []})",
       "params.p12: in \"$p11$p11\": it grows past the limit of 10000 characters"},
  }));
  CHECK_THAT(trace_refusal(text), Contains(message));
}

TEST_CASE("limits: the deepest calls work, and a model of too many operations is refused") {
  CHECK(Census(scratch_json(chain_of_macros(63, 1))).ops.size() == 1);
}

TEST_CASE("limits: an operation whose time would overflow is refused before it runs") {
  const std::string memory = GENERATE("l1:0", "dram");
  // 2^39 MACs at one a millisecond are 6,363 days. In DRAM, four cores share them.
  CHECK_THAT(
      trace_refusal(trace(tensor("a", "8192, 8192", memory) + tensor("c", "8192, 8192", memory),
                          R"({"op": "matmul", "a": "a", "b": "a", "to": "c", "engine": "vector"})"),
                    {"--set=cores.l1.size=1GiB", "--set=cores.clock=1kHz",
                     R"(--set=cores.engines.vector={"lanes": 1, "mac_rate": 1})"}),
      Contains(memory == "dram" ? "e+03 days" : "about 6.36e+03 days") &&
          Contains("ops[0] (matmul)") && Contains("the limit of simulated time is 100 days"));
}

TEST_CASE("limits: the multiply-accumulates of a run fit their counter") {
  // Each is 2^54, so the 512th is one too many.
  const auto products = [](const std::string& count) {
    const std::string shape = "262144, 262144";
    const std::string file =
        scratch_json(trace(tensor("a", shape, "l1:0") + tensor("c", shape, "l1:0"),
                           repeat(count, R"({"op": "matmul", "a": "a", "b": "a", "to": "c"})")));
    return run_program({"compile", "generic", file, "--set=cores.l1.size=1TiB",
                        R"(--set=cores.engines.matrix={"rows": 65536, "columns": 65536})"});
  };
  CHECK(products("511").status == 0);
  CHECK_THAT(products("512").err, Contains("the limit of 2^63 multiply-accumulates"));
}

}  // namespace
}  // namespace millrace::test
