#include "sim/frontend/trace/expression.hpp"
#include "sim/frontend/trace/values_file.hpp"
#include "sim/io/errors.hpp"
#include "tests/sim/support/lab.hpp"
#include "tests/sim/support/scratch.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

using Catch::Contains;

std::vector<Operation> read_all(const Experiment& experiment) {
  const std::unique_ptr<Workload> workload = open(experiment);
  std::vector<Operation> ops;
  while (const std::optional<Statement> statement = workload->next()) {
    if (const auto* op = std::get_if<Operation>(&*statement)) ops.push_back(*op);
  }
  CHECK(workload->progress() == Approx(1));
  return ops;
}

const std::string tensors = tensor("a", "8, 6", "dram") + tensor("b", "6, 8", "l2") +
                            tensor("c", "8, 8", "l2") + tensor("f", "8, 6", "l2", "f32") +
                            tensor("q", "8, 6", "l2", "i4") + tensor("x", "1, 8, 8, 4", "dram") +
                            tensor("w", "2, 3, 3, 4", "dram") + tensor("ids", "8", "dram", "i32");

TEST_CASE("trace: arithmetic on parameters") {
  const ParamValues params{{"n", 7.0L}, {"type", "i8"}};
  CHECK(evaluate("$n * 2 + 1", params) == 15);
  CHECK(evaluate("-($n - 10) * (1 + 1)", params) == 6);
  CHECK(evaluate("$n // 2 + $n % 4 + $n / 2", params) == 9.5);
  CHECK(evaluate("0x10 + 9007199254740993", params) == 9007199254741009.0L);
  CHECK(substitute("layer${n + 1}.$type.${type}x", params) == "layer8.i8.i8x");
  CHECK_THROWS_WITH(evaluate("$n / 0", params), "division by zero");
  CHECK_THROWS_WITH(evaluate("$m", params), Contains("unknown parameter 'm'"));
  CHECK_THROWS_WITH(evaluate("$type", params), Contains("not a number"));
  CHECK_THROWS_WITH(evaluate("2 3", params), Contains("expected an operator"));
}

TEST_CASE("trace: a repeat unrolls with its index") {
  const std::vector<Operation> ops = read_all({.workload = R"({
    "params": {"rows": 2, "twice": "$rows * 2"},
    "tensors": {"a": {"shape": ["$twice", 8], "dtype": "i16"}, "b": {"shape": [4], "dtype": "i16"}},
    "ops": [{"op": "repeat", "count": "$rows", "index": "i", "ops": [
      {"op": "repeat", "count": 0, "ops": [{"op": "barrier"}]},
      {"op": "repeat", "count": 2, "index": "j", "ops": [
        {"op": "copy", "name": "c$i.$j", "from": "a[2 * $i + 1, $j::2]", "to": "b"}]}]}]})",
                                               .params = {"rows=3"}});
  REQUIRE(ops.size() == 6);
  CHECK(ops[5].origin.name == "c2.1");
  const View& from = ops[5].inputs[0];
  CHECK(from.shape() == Shape{4});
  CHECK(from.element_at(1) == 5 * 8 + 3);
  CHECK(from.contiguous_run() == 2_B);
  CHECK(from.span().size == 14_B);
}

TEST_CASE("trace: lines are streamed however the file was saved") {
  const std::string text =
      "// a comment\r\n"
      R"({"version": 1, "tensors": {"a": {"shape": [64.0], "dtype": "I8"}}})"
      "\r\n\r\n"
      R"({"tensors": {"b": {"shape": [64], "dtype": "i8"}}})"
      "\r"
      R"({"op": "copy", "from": "a", "to": "b"})"
      "\n"
      R"({"op": "Relu", "inputs": ["b"], "to": "b"})";
  std::string utf16 = "\xFF\xFE";
  for (const char c : text) utf16 += {c, '\0'};
  for (const std::string& content : {text, "\xEF\xBB\xBF" + text, utf16}) {
    const std::vector<Operation> ops = read_all({write_scratch("trace.jsonl", content)});
    REQUIRE(ops.size() == 2);
    CHECK(ops[0].output.bytes() == 64_B);
    CHECK_THAT(ops[1].origin.where, Catch::EndsWith("trace.jsonl:6"));
  }
}

TEST_CASE("trace: the result names the SHA-256 of the file") {
  const std::unique_ptr<Workload> workload = open({R"({"ops":[]})"});
  CHECK_FALSE(workload->next());
  // printf '{"ops":[]}' | sha256sum
  CHECK(workload->info().sha256 ==
        "b2f0effc1a37cecc88986e93381ca24c017e5b7a288ea14a9462ae9b4c466f0c");
}

TEST_CASE("trace: values come from text and from NumPy files") {
  using Values = std::vector<std::int64_t>;
  CHECK(read_values_file(write_scratch("v.txt", "# ids\n3, 1;4\r\n\n1.0\t5\n")) ==
        Values{3, 1, 4, 1, 5});
  CHECK_THROWS_WITH(read_values_file(write_scratch("v.txt", "1\n2.5\n")),
                    Contains("v.txt:2: got '2.5'"));

  const auto npy = [](const std::string& type, const std::string& data) {
    const std::string header =
        "{'descr': '" + type + "', 'fortran_order': False, 'shape': (2,), }\n";
    const std::string start{'\x93', 'N', 'U', 'M', 'P', 'Y', 1, 0, static_cast<char>(header.size()),
                            0};
    return read_values_file(write_scratch("v.npy", start + header + data));
  };
  CHECK(npy("<i2", "\x01\x02\xFF\xFF") == Values{513, -1});
  CHECK(npy(">u2", "\x01\x02\xFF\xFF") == Values{258, 65535});
  CHECK_THROWS_WITH(npy("<f2", "1234"), Contains("expected integers"));
  CHECK_THROWS_WITH(npy("<i2", "123"), Contains("needs 4 bytes of data, but it has 3"));
}

TEST_CASE("trace: a bad operation is refused with its place and what is allowed") {
  const auto [operation, message] = GENERATE(table<std::string, std::string>({
      {R"("op": "cpy")", "ops[0].op: unknown operation 'cpy'; did you mean 'copy'?"},
      {R"("op": "prefetch", "tensor": "a", "to": "device")", "a tensor that has a \"mirror\""},
      {R"("op": "read", "tensor": "a[:, :3]")", "expected a contiguous view"},
      {R"("op": "read", "tensor": "a", "size": "64 B")", "from 1 B to 48 B"},
      {R"("op": "read", "tensor": "a", "pattern": "strided")", "the key 'stride' is missing"},
      {R"("op": "write", "tensor": "a", "rate": 5)", "a bandwidth"},
      {R"("op": "copy", "from": "a")", "ops[0]: the key 'to' is missing"},
      {R"("op": "copy", "from": "a", "too": "b")", "ops[0].too: unknown key"},
      {R"("op": "copy", "from": "idz", "to": "b")", "did you mean 'ids'?"},
      {R"("op": "copy", "from": "a", "to": "b")", "got 'b' [6, 8] i8; expected the shape [8, 6]"},
      {R"("op": "copy", "from": "a", "to": "f")", "differ in type"},
      {R"("op": "copy", "from": "a", "to": "b", "permute": [1, 1])", "each of the 2 dimensions"},
      {R"("op": "copy", "from": "a[0:9]", "to": "b")", "9 is out of range for a dimension of 8"},
      {R"("op": "copy", "from": "a[-1]", "to": "b")", "-1 is out of range"},
      {R"("op": "copy", "from": "a[0, 0, 0]", "to": "b")", "at most 2 dimensions"},
      {R"("op": "copy", "from": "q[:, 1:3]", "to": "q")", "expected whole bytes"},
      {R"("op": "gather", "table": "a", "indices": "ids", "to": "c")", "expected the shape [8, 6]"},
      {R"("op": "gather", "table": "c", "indices": "ids", "to": "c", "pool": 3)", "bags of 3"},
      {R"("op": "matmul", "a": "a", "b": "c", "to": "c")", "expected the shape [6, 8]"},
      {R"("op": "conv", "input": "x", "weights": "w", "to": "x", "stride": 2)", "[1, 3, 3, 2]"},
      {R"("op": "conv", "input": "x", "weights": "w", "to": "x", "groups": 4)",
       "4 groups must divide"},
      {R"("op": "add", "inputs": ["a"], "to": "a")", "'add' takes 2 to 8 inputs; got 1"},
      {R"("op": "add", "inputs": ["a", "b"], "to": "a")", "one that broadcasts to it"},
      {R"("op": "relu", "inputs": ["a"], "to": "a", "then": ["max_pool"])",
       "unknown operation to fuse"},
      {R"("op": "repeat", "count": "5 / 2", "ops": [])",
       "a whole number from 0 to 1000000000, not 2.5"},
  }));
  CHECK_THROWS_WITH(read_all({trace(tensors, "{" + operation + "}")}), Contains(message));
}

TEST_CASE("trace: a bad tensor or parameter is refused") {
  const auto [declaration, message] = GENERATE(table<std::string, std::string>({
      {tensor("t", "0", "dram"), "tensors.t.shape[0]: got 0"},
      {tensor("t", "1e9, 1e9", "dram"), "elements in all"},
      {tensor("t", "1,1,1,1,1,1,1,1,1", "dram"), "at most 8 dimensions"},
      {tensor("t", "4", "dram", "int8"), "unknown data type 'int8'"},
      {tensor("t", "4", "dram", "i8", R"("values": [1, 2])"),
       "got 2 values; the shape [4] needs 4"},
      {tensor("t", "1", "dram", "i8", R"("values": [128])"), "an i8 index is from 0 to 127"},
      {tensor("t", "1", "dram", "i8", R"("values": {"file": "none.txt"})"),
       "none.txt: cannot read"},

  }));
  CHECK_THROWS_WITH(read_all({trace(declaration, "")}), Contains(message));
  CHECK_THROWS_WITH(read_all({.workload = "resnet50", .params = {"bacth=2"}}),
                    Contains("did you mean 'batch'?"));
}

}  // namespace
}  // namespace millrace::test
