#include <cmath>
#include <map>

#include "sim/compile/lower/zipf.hpp"
#include "tests/sim/compile/compiled.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

using Catch::Contains;
using Rows = std::vector<std::uint64_t>;

// Of all the gathers that the trace compiles to.
Rows rows_of(const std::string& tensors, const std::string& ops,
             const std::vector<std::string>& settings = {}) {
  Rows rows;
  for (const Task& task :
       Compiled({trace(tensor("table", "1000, 16", "dram") + tensors, ops), settings}).tasks) {
    if (!task.action.is(ops::gather) || task.role == Task::Role::open) continue;
    for (std::uint64_t i = 0; i < task.action.inputs[1].elements(); ++i) {
      rows.push_back(task.indices.row_of(task.indices.stored(i)));
    }
  }
  return rows;
}

const std::string gather = R"({"op": "gather", "table": "table", "indices": "ids", "to": "rows"})";

TEST_CASE("indices: a pause that is ordered as a write leaves their values known") {
  CHECK(rows_of(tensor("ids", "3", "dram", "i32", R"("values": [7, 0, 999])") +
                    tensor("rows", "3, 16", "l2"),
                R"({"op": "pause", "time": "1 ns", "writes": "ids"},)" + gather) ==
        Rows{7, 0, 999});
}

TEST_CASE("indices: Zipf draws follow their law") {
  constexpr std::uint64_t ranks = 50;
  constexpr double draws = 200'000;
  for (const double exponent : {0.0, 0.8, 1.0, 1.05, 3.0}) {
    const Zipf zipf(ranks, exponent);
    Random random(1);
    std::array<double, ranks> seen{};
    for (int i = 0; i < draws; ++i) ++seen.at(zipf.draw(random));
    double total_weight = 0;
    for (std::uint64_t k = 1; k <= ranks; ++k) total_weight += std::pow(k, -exponent);
    for (std::uint64_t k = 1; k <= ranks; ++k) {
      const double expected = draws * std::pow(k, -exponent) / total_weight;
      CHECK(seen[k - 1] == Approx(expected).margin(5 * std::sqrt(expected)));
    }
  }
}

TEST_CASE("indices: generated ones span the table and depend on the seed alone") {
  const auto drawn = [](const std::string& values) {
    return rows_of(tensor("ids", "20000", "dram", "i32", R"("values": )" + values) +
                       tensor("rows", "20000, 16", "l2"),
                   gather);
  };
  const auto counts = [](const Rows& rows) {
    std::map<std::uint64_t, double> count;
    for (const std::uint64_t row : rows) ++count[row];
    return count;
  };
  const Rows uniform = drawn(R"({"uniform": true, "seed": 1})");
  CHECK(uniform == drawn(R"({"uniform": true, "seed": 1})"));
  CHECK(uniform != drawn(R"({"uniform": true, "seed": 2})"));
  CHECK(counts(uniform).size() == 1000);
  CHECK(counts(uniform).rbegin()->first == 999);
  // The 1,000th harmonic number is 7.485.
  CHECK(counts(drawn(R"({"zipf": 1})")).at(0) == Approx(20000 / 7.485).epsilon(0.1));
}

TEST_CASE("indices: copies carry them along and other writes make them unknown") {
  const std::string tensors =
      tensor("given", "2, 3", "host", "i32", R"("values": [[1, 2, 3], [4, 5, 6]])") +
      tensor("ids", "3, 2", "dram", "i32") + tensor("rows", "6, 16", "l2");
  const std::string transpose =
      R"({"op": "copy", "from": "given", "to": "ids", "permute": [1, 0]},)";
  CHECK(rows_of(tensors, transpose + gather) == Rows{1, 4, 2, 5, 3, 6});
  CHECK(rows_of(tensors, transpose + R"({"op": "copy", "from": "given[0, 1:]", "to": "ids[0]"},)" +
                             gather) == Rows{2, 3, 2, 5, 3, 6});
  CHECK_THROWS_WITH(rows_of(tensors, gather), Contains("the values of 'ids' are not known"));
  CHECK_THROWS_WITH(
      rows_of(tensors,
              transpose + R"({"op": "relu", "inputs": "ids[2]", "to": "ids[2]"},)" + gather),
      Contains("element 4 of 'ids' is not known"));
}

TEST_CASE("indices: a slice of a huge tensor is followed without listing it") {
  const std::string tensors =
      tensor("all", "1e9", "host", "i32", R"("values": {"uniform": true})") +
      tensor("most", "999999999", "dram", "i32") + tensor("rows", "9, 16", "l2");
  const auto gather_of = [](const std::string& ids) {
    return R"({"op": "gather", "table": "table", "to": "rows", "indices": ")" + ids + "\"}";
  };
  CHECK(rows_of(tensors, R"({"op": "copy", "from": "all[1:]", "to": "most"},)" +
                             gather_of("most[500:509]")) ==
        rows_of(tensors, gather_of("all[501:510]"), {R"(host.reaches=["dram", "l2"])"}));
}

TEST_CASE("indices: contiguous ones of any shape may be pooled") {
  const std::string ids = tensor("ids", "2, 2, 3", "dram", "i32",
                                 R"("values": [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12])");
  CHECK(
      rows_of(
          ids + tensor("sums", "3, 16", "l2"),
          R"({"op": "gather", "table": "table", "indices": "ids[1]", "pool": 2, "to": "sums"})") ==
      Rows{7, 8, 9, 10, 11, 12});
}

TEST_CASE("indices: one beyond the table is refused") {
  CHECK_THROWS_WITH(rows_of(tensor("ids", "2", "dram", "i32", R"("values": [5, 1000])") +
                                tensor("rows", "2, 16", "l2"),
                            gather),
                    Contains("index 1 of 'ids' is 1000; the table has rows 0 to 999"));
  CHECK_THROWS_WITH(rows_of(tensor("ids", "2", "dram", "u8", R"("values": {"uniform": true})") +
                                tensor("rows", "2, 16", "l2"),
                            gather),
                    Contains("cannot name all 1000 rows"));
}

TEST_CASE("indices: pooling gathers each row once whatever the size of L1") {
  const std::string ids = tensor("ids", "600", "dram", "i32", R"("values": {"zipf": 1})");
  const Rows plain = rows_of(ids + tensor("rows", "600, 16", "l2"), gather);
  const std::string l1 = GENERATE("cores.l1.size=1MiB", "cores.l1.size=1KiB");
  const auto pooled = [&](const std::string& bags) {
    return rows_of(
        ids + tensor("sums", "5, 16", "l2") +
            tensor("starts", "5", "dram", "i64", R"("values": [0, 0, 3, 500, 600])"),
        R"({"op": "gather", "table": "table", "indices": "ids", "to": "sums", )" + bags + "}",
        {l1});
  };
  CHECK(pooled(R"("pool": 120)") == plain);
  CHECK(pooled(R"("offsets": "starts")") == plain);
  CHECK(pooled(R"("offsets": [0, 1, 2, 3, 4, 600])") == plain);
  CHECK_THROWS_WITH(pooled(R"("offsets": [0, 5, 4, 6, 7])"),
                    Contains("offset 2 is 4; expected 5 to 600"));
}

}  // namespace
}  // namespace millrace::test
