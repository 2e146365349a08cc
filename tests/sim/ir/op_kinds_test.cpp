#include <nlohmann/json.hpp>
#include <set>
#include <sstream>

#include "sim/compile/stages.hpp"
#include "sim/frontend/open_workload.hpp"
#include "tests/sim/support/lab.hpp"
#include "tests/sim/support/program.hpp"
#include "tests/sim/support/scratch.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

// Each field has the form in which the writer gives it, and none is at its default.
const std::vector<std::string> every_field{
    R"({"op": "copy", "from": "a[0:4,0:7:2]", "to": "b[0:4,0:4]", "permute": [1, 0], "via": "core:1", "size": 32, "in_flight": 3, "continues": true,
        "name": "n", "part_of": "p", "stream": "s", "within": ["w"], "as": "cast", "same_row": true, "iteration": 2,
        "piece": [3, 1], "not_before": "5 cycles"})",
    R"({"op": "copy", "from": "a", "to": ["b", "a"], "core": 1, "network": 1, "after": ["n", "w"]})",
    R"({"op": "gather", "table": "a", "indices": "ids", "to": "b[0:4,0:8]", "pool": 2, "core": 1, "network": 1})",
    R"({"op": "gather", "table": "a", "indices": "ids", "to": "b[0:2,0:8]", "offsets": [0, 3]})",
    R"({"op": "gather", "table": "a", "indices": "ids", "to": "b", "offsets": "ids"})",
    R"({"op": "gather", "table": "a", "indices": "ids", "to": "b", "permute": [1, 0], "via": "system1"})",
    R"({"op": "scatter", "from": "a", "indices": "ids", "table": "b", "via": "system0", "core": 0, "network": 2})",
    R"({"op": "conv", "input": "x", "weights": "k", "groups": 2, "stride": [1, 2], "pad": [2, 4, 2, 6], "dilation": [2, 2],
        "scales": ["s"], "to": "y", "accumulate": "x", "then": [{"op": "add", "inputs": ["s"]}], "core": 1, "engine": "e",
        "compile": {"tile": {"k": 2}}, "keep_sums": true, "follows": true})",
    R"({"op": "matmul", "a": "a", "b": "a", "transpose_b": true, "scales": ["s[0:1]"], "to": "b", "accumulate": "b",
        "then": [{"op": "relu", "inputs": []}], "core": 0, "engine": "e", "compile": {"buffers": 3}, "keep_sums": true, "follows": true})",
    R"({"op": "max_pool", "inputs": ["x"], "to": "y", "kernel": [2, 2], "stride": [1, 1], "pad": [1, 1, 1, 1], "dilation": [2, 2]})",
    R"({"op": "transpose", "inputs": ["a"], "to": "b", "permute": [1, 0], "accumulate": "a", "then": [{"op": "exp", "inputs": []}],
        "core": 0, "engine": "e", "compile": {"cores": 1}})",
    R"({"op": "read", "tensor": "a", "core": 1, "pattern": "random", "size": 4, "stride": 8, "count": 5, "in_flight": 2, "seed": 0, "rate": "1 GB/s"})",
    R"({"op": "write", "tensor": "a", "pattern": "dependent", "size": 4, "stride": 4, "count": 5, "in_flight": 1, "seed": 9})",
    R"({"op": "all_reduce", "from": "a", "to": "b"})",
    R"({"op": "send", "from": "a", "chip": 3})",
    R"({"op": "receive", "to": "b", "chip": 0})",
    R"({"op": "exchange", "from": ["a[0:4,0:8]", "a[4:8,0:8]"], "to": ["b[4:8,0:8]", "b[0:4,0:8]"], "by": [1, 2]})",
    R"({"op": "barrier"})",
    R"({"op": "wait", "reads": ["a"], "writes": "b"})",
    R"({"op": "begin", "reads": ["a"], "writes": ["b", "y"]})",
    R"({"op": "pause", "time": "3 ns", "on": "host", "reads": ["a"], "writes": "b"})",
    R"({"op": "matmul", "a": "a", "b": "a", "to": "b", "masked": 64})",
    R"({"op": "online_softmax", "scores": "a", "earlier": "b[0:8,0:4]", "to": "a", "statistics": "b[0:8,4:8]", "causal": true,
        "window": 3, "first_query": 5, "queries": 4, "repeats": 2, "first_key": 1, "core": 0, "engine": "e", "compile": {"cores": 1}})",
    R"({"op": "end"})",
    R"({"op": "attention", "q": "x[0:1,0:6,0:4,0:2]", "k": "k", "v": "k", "to": "y[0:1,0:6,0:4,0:2]", "token_major": ["q", "k", "v", "to"],
        "pages": "a[0:1,0:3]", "context": 8, "bias": "ids", "softcap": true, "causal": true, "window": 3, "core": 0, "engine": "e",
        "compile": {"cores": 1}})",
    R"({"op": "prefetch", "tensor": "m", "to": "device"})",
    R"({"op": "fetch", "tensor": "m", "to": "host"})",
    R"({"op": "written", "tensor": "m", "on": "device", "exclusive": false})",
    R"({"op": "allocate", "tensor": "m"})",
    R"({"op": "cache", "tensor": "m"})",
    R"({"op": "free", "tensor": "m"})"};

const std::string every_declaration = R"({"tensors": {
    "a": {"shape": [8, 8], "dtype": "i8", "in": "dram", "address": 4096},
    "b": {"shape": [8, 8], "dtype": "i8", "in": "l2", "role": "temporary"},
    "ids": {"shape": [8], "dtype": "i32", "in": "auto", "values": {"zipf": 1.5, "seed": 4}},
    "x": {"shape": [1, 6, 5, 4], "dtype": "i8", "in": "auto", "role": "input"},
    "y": {"shape": [1, 6, 5, 4], "dtype": "i8", "in": "auto", "role": "output"},
    "k": {"shape": [4, 3, 4, 2], "dtype": "i8", "in": "auto", "role": "weights"},
    "s": {"shape": [4], "reshapes": "a", "offset": 8},
    "m": {"shape": [4], "dtype": "f32", "in": "host", "mirror": "dram"}}})";

// Unlike the program's own JSON type, this one ignores the order of keys.
using Unordered = nlohmann::json;

TEST_CASE("kinds: every field is written as it was read") {
  std::vector<Unordered> statements{Unordered::parse(every_declaration)};
  for (const std::string& op : every_field) statements.push_back(Unordered::parse(op));
  const Config config = load_config("generic");
  const Topology topology(config);
  const auto workload = open({Unordered{{"ops", statements}}.dump()});
  std::ostringstream text;
  TraceWriter writer(text, false, config, topology.memories(), workload->labels, "");
  write_after_stage(0, config, topology, *workload, writer);
  writer.finish();

  const Unordered written = Unordered::parse(text.str()).at("ops");
  REQUIRE(written.size() == statements.size());
  for (std::size_t i = 0; i < statements.size(); ++i) CHECK(written[i] == statements[i]);
}

TEST_CASE("kinds: that test has every field of every kind") {
  // Kinds that share their fields need only one example between them.
  std::set<std::pair<std::uintptr_t, std::string>> tried;
  std::set<std::string> tried_anywhere;
  const auto family_of = [](const OpKind& kind) {
    return reinterpret_cast<std::uintptr_t>(kind.fields);
  };
  for (const std::string& example : every_field) {
    const Unordered op = Unordered::parse(example);
    const OpKind& kind =
        **std::ranges::find(ops::all(), op.at("op").get<std::string>(), &OpKind::name);
    for (const auto& item : op.items()) {
      tried.emplace(family_of(kind), item.key());
      tried_anywhere.insert(item.key());
    }
  }
  for (const OpKind* kind : ops::all()) {
    for (const OpField& field : fields_of(*kind)) {
      INFO(kind->name << " has " << field.key);
      // The fields of all kinds, and those of all vector functions, are declared once.
      const bool is_shared =
          kind->function != nullptr ||
          std::ranges::count(fields_of(ops::barrier), field.key, &OpField::key) != 0;
      const std::string key(field.key);
      CHECK((is_shared ? tried_anywhere.contains(key) : tried.contains({family_of(*kind), key})));
    }
  }
}

TEST_CASE("compile --after: each stage is written, and a slip gets a message") {
  const auto after = [](const std::string& stage) {
    return run_program({"compile", "generic", "resnet18", "--after", stage, "-o", "-"});
  };
  using Catch::Contains;
  CHECK_THAT(after("read").out, Contains(R"({"op":"relu")") && !Contains("upload"));
  CHECK_THAT(after("fuse").out, Contains(R"("then":[)") && !Contains("upload"));
  CHECK_THAT(after("transfer").out, Contains("upload") && !Contains(R"("address")"));
  CHECK_THAT(after("schedule").out, Contains(R"("address")") && !Contains(R"("begin")"));
  CHECK_THAT(after("lower").out, Contains(R"("begin")"));
  CHECK_THAT(after("fuze").err, Contains("did you mean 'fuse'?"));
  CHECK_THAT(run_program({"compile", "generic", "resnet18", "--after", "fuse"}).err,
             Contains("give -o"));
}

TEST_CASE("compile --after: a pass that a trace has been through does not run on it again") {
  // A second fusion would join the product and the relu, since the copy between them is gone.
  const std::string source = scratch_json(trace(
      R"("a": {"shape": [64, 64], "dtype": "i8", "role": "input"}, "y": {"shape": [64, 64], "dtype": "i8", "role": "output"},)" +
          tensor("h", "64, 64", "auto") + tensor("g", "64, 64", "auto"),
      R"({"op": "matmul", "a": "a", "b": "a", "to": "h"}, {"op": "copy", "name": "move", "from": "h", "to": "g"},
         {"op": "relu", "inputs": ["g"], "to": "y"})"));
  const std::string choice = "--set=compile.ops.move.fuse=true";
  const std::string written = "after_transfer.json";
  REQUIRE(run_program({"compile", "generic", source, choice, "--after=transfer", "-o", written})
              .status == 0);
  const Outcome rerun = run_program({"run", "generic", written, choice, "--json=-"});
  INFO(rerun.err);
  const Unordered rows = Unordered::parse(rerun.out).at("ops");
  std::string kinds;
  for (const Unordered& row : rows) kinds += row.at("op").get<std::string>() + " ";
  CHECK(kinds == "copy matmul relu copy ");
}

}  // namespace
}  // namespace millrace::test
