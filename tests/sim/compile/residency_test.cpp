#include <fmt/core.h>

#include "tests/sim/compile/compiled.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

using Catch::Contains;

std::string mirrored(const std::string& name, const std::string& shape = "4096") {
  return tensor(name, shape, "host", "i8", R"("mirror": "dram")");
}

// "prefetch t to device", "written t on host", "free t"
std::string say(const std::string& op, const std::string& name, const std::string& side = "",
                const std::string& more = "") {
  const std::string field =
      side.empty() ? "" : fmt::format(R"(, "{}": "{}")", op == "written" ? "on" : "to", side);
  return fmt::format(R"({{"op": "{}", "tensor": "{}"{}{}}},)", op, name, field, more);
}

// Up, then down.
using Copies = std::pair<int, int>;

Copies copies_of(const std::string& ops, const std::vector<std::string>& settings = {}) {
  std::string tensors = tensor("plain", "4096", "l2") + tensor("outside", "4096", "host");
  for (int i = 0; i < 17; ++i) tensors += mirrored(fmt::format("t{}", i));
  const Compiled compiled({trace(tensors, ops), settings});
  Copies copies;
  for (const Task& task : compiled.tasks) {
    if (task.unit.kind != Unit::Kind::pcie_dma) continue;
    ++(compiled.memories[task.action.output.memory()].kind == MemoryKind::host ? copies.second
                                                                               : copies.first);
  }
  return copies;
}

std::string cycle(int tensors, int rounds) {
  return fmt::format(
      R"({{"op": "repeat", "count": {}, "index": "i", "ops": [{{"op": "cache", "tensor": "t$i"}}]}},
      {{"op": "repeat", "count": {}, "index": "i", "ops": [{{"op": "fetch", "tensor": "t${{i % {}}}", "to": "device"}}]}},)",
      tensors, tensors * rounds, tensors);
}

const std::string upload = say("fetch", "t0", "device");
const std::string download = say("fetch", "t0", "host");
const std::string update = R"({"op": "relu", "inputs": "t0", "to": "t0"},)";

// The counts follow from the behaviour of HMLP's DeviceMemory (ChenhanYu/hmlp, c5ae703).
TEST_CASE("residency: the reference traces make the reference numbers of copies") {
  const std::string prefetch = say("prefetch", "t0", "device");
  CHECK(copies_of(prefetch + prefetch + R"({"op": "wait", "stream": 0})") == Copies{1, 0});
  CHECK(copies_of(upload + say("written", "t0", "device") + download + download) == Copies{1, 1});
  CHECK(copies_of(upload + say("written", "t0", "host") + upload) == Copies{2, 0});
  CHECK(copies_of(cycle(16, 5)) == Copies{16, 0});
  CHECK(copies_of(cycle(17, 5)) == Copies{17 * 5, 0});
}

TEST_CASE("residency: operations keep the state up to date") {
  CHECK(copies_of(upload + update + download + upload) == Copies{1, 1});
  CHECK(copies_of(upload + R"({"op": "copy", "from": "t0", "to": "plain"},)" + download) ==
        Copies{1, 0});
  CHECK(copies_of(R"({"op": "copy", "from": "plain", "to": "t0"},)" + upload + download) ==
        Copies{0, 1});
  CHECK(copies_of(upload + R"({"op": "copy", "from": "outside", "to": "t0"},)" + upload) ==
        Copies{2, 1});
  CHECK(copies_of(say("written", "t0", "device", R"(, "exclusive": false)") + upload + download) ==
        Copies{0, 0});
  CHECK(copies_of(say("allocate", "t0") + upload + say("free", "t0") + upload) == Copies{2, 0});
}

TEST_CASE("residency: eviction follows its policy and writes back") {
  const std::string t0_t1_t0_t2_t0 = cycle(2, 1) + upload + say("cache", "t2") + upload;
  CHECK(copies_of(t0_t1_t0_t2_t0, {"pool.slots=2"}) == Copies{3, 0});
  CHECK(copies_of(t0_t1_t0_t2_t0, {"pool.slots=2", "pool.replacement=lru"}) == Copies{2, 0});
  CHECK(copies_of(cycle(1, 1) + update + say("cache", "t1") + download, {"pool.slots=1"}) ==
        Copies{1, 1});
  // t0 has had its slot for longest, but it is the input.
  const std::string t0_to_t2 =
      say("cache", "t2") + cycle(2, 1) + R"({"op": "relu", "inputs": "t0", "to": "t2"},)";
  CHECK(copies_of(t0_to_t2 + upload, {"pool.slots=2"}) == Copies{2, 0});
  CHECK_THROWS_WITH(
      copies_of(say("cache", "t2") + cycle(1, 1) + R"({"op": "relu", "inputs": "t0", "to": "t2"})",
                {"pool.slots=1"}),
      Contains("pool.slots"));
}

TEST_CASE("residency: freed room is used again") {
  const std::string both =
      say("fetch", "a", "device") + say("free", "a") + say("fetch", "b", "device");
  const Compiled compiled({trace(mirrored("a", "6e9") + mirrored("b", "6e9"), both)});
  CHECK(compiled.offset_of(compiled.tasks.back().action.inputs.at(0)) == 0);
}

TEST_CASE("residency: stale reads and lost data are errors in the trace") {
  CHECK_THROWS_WITH(
      copies_of(update),
      Contains("ops[0] (relu): it would read stale data: the device has no current copy of 't0'"));
  CHECK_THROWS_WITH(copies_of(upload + update + R"({"op": "copy", "from": "t0", "to": "outside"})"),
                    Contains("the host has no current copy"));
  CHECK_THROWS_WITH(copies_of(upload + update + say("free", "t0")),
                    Contains("the only current copy"));
  CHECK_THROWS_WITH(copies_of(R"({"op": "copy", "from": "plain[:64]", "to": "t0[:64]"})"),
                    Contains("the rest is stale"));
  CHECK(copies_of(say("write", "t0") + download) == Copies{0, 1});
  for (const char* part :
       {R"(, "count": 63)", R"(, "stride": 128)", R"(, "size": 100)", R"(, "pattern": "random")"}) {
    CHECK_THROWS_WITH(copies_of(say("write", "t0", "", part)), Contains("the rest is stale"));
  }
  CHECK_THROWS_WITH(copies_of(say("cache", "t0"), {"pool.slot_size=1KiB"}),
                    Contains("more than the 1 KiB"));
  CHECK_THROWS_WITH(Compiled({trace(tensor("t", "1", "l2", "i8", R"("mirror": "dram")"), "")}),
                    Contains("tensors.t.mirror"));
}

TEST_CASE("residency: a prefetch hides an upload behind compute and a fetch does not") {
  const std::string tensors = mirrored("t0", "1048576") + tensor("busy", "1048576", "l1:0");
  const std::string compute =
      R"({"op": "repeat", "count": 3, "part_of": "compute", "ops": [{"op": "relu", "inputs": "busy", "to": "busy"}]},)";
  const std::vector<Result> results =
      run_all({{trace(tensors,
                      say("prefetch", "t0", "device", R"(, "name": "upload")") + compute + upload)},
               {trace(tensors, say("fetch", "t0", "device", R"(, "name": "upload")") + compute)}});
  const Time computing = 16384_ns * 3;
  const Time uploading = op(results[0], "upload").end;
  CHECK(to_ns(uploading) == Approx(1048576 / 26.37).epsilon(0.03));
  CHECK(results[0].time == computing);
  CHECK(to_ns(results[1].time) == Approx(to_ns(uploading + computing)).margin(1));
  CHECK(results[0].ops.at(0).op == "prefetch");
  CHECK(results[0].ops.at(2).bytes == 0_B);
  CHECK(results[0].residency.at(2).name == "saved_copies");
  CHECK(std::get<std::uint64_t>(results[0].residency.at(2).value) == 1);
}

TEST_CASE("residency: what is in flight is waited for on any stream and in any slot") {
  const std::string tensors =
      mirrored("t0", "65536") + mirrored("t1", "65536") + tensor("busy", "64", "l1:0");
  const std::string prefetch =
      say("prefetch", "t0", "device", R"(, "name": "upload", "stream": 1)");
  const std::string next = R"({"op": "relu", "name": "next", "inputs": "busy", "to": "busy"})";
  const std::vector<Result> results = run_all(
      {{trace(tensors,
              prefetch + say("prefetch", "t0", "device", R"(, "stream": 2)") + upload + next)},
       {trace(tensors, prefetch + R"({"op": "wait", "stream": 1},)" + next)},
       {trace(tensors, prefetch + R"({"op": "wait", "stream": 2},)" + next)},
       {.workload = trace(tensors, say("cache", "t0") + prefetch + update + say("cache", "t1") +
                                       say("fetch", "t1", "device") + upload),
        .settings = {"pool.slots=1"},
        .verify = true}});
  for (const std::size_t waits : {0, 1})
    CHECK(op(results[waits], "next").start >= op(results[waits], "upload").end);
  CHECK(op(results[2], "next").start == 0_ns);
  CHECK(memory(results[3], "host").traffic.writes.bytes == 64_KiB);
}

}  // namespace
}  // namespace millrace::test
