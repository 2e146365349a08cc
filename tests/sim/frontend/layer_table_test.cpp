#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>

#include "tests/sim/frontend/census.hpp"
#include "tests/sim/frontend/expected_rows.hpp"
#include "tests/sim/support/lab.hpp"
#include "tests/sim/support/scratch.hpp"
#include "tests/support/places.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

using Catch::Contains;

const std::string conv_header =
    "Layer name, IFMAP Height, IFMAP Width, Filter Height, Filter Width, Channels, Num Filter, "
    "Strides,\n";

Census table_census(const std::string& text, const std::vector<std::string>& params = {}) {
  return Census(write_scratch("table.csv", text), params);
}

std::string warnings_of(const std::string& text) {
  return fmt::format("{}", fmt::join(table_census(text).info.warnings, "\n"));
}

TEST_CASE("layer table: the output size is rounded up, and DP is depthwise") {
  const std::string text =
      conv_header +
      "c, 10, 9, 3, 3, 5, 7, 2,\nc_DP, 5, 4, 3, 2, 7, 2, 1,\nskip, 4, 4, 1, 1, 3, 2, 2\n";
  const Census net = table_census(text, {"batch=2", "dtype=f16"});
  REQUIRE(net.ops.size() == 3);
  CHECK(describe(net.ops[0].output) == "'c.out' [2, 5, 4, 7] f16");
  CHECK(net.ops[1].output.shape() == Shape{2, 3, 3, 14});
  CHECK(net.macs == 2ULL * (5 * 4 * 9 * 5 * 7 + 3 * 3 * 6 * 14 + 3 * 3 * 3 * 2));
  CHECK_THAT(net.info.warnings.at(0), Contains("2 filters for each of its 7 channels"));

  CHECK(net.ops[1].inputs[0] == net.ops[0].output);
  CHECK(net.elements(Role::temporary) == 2ULL * 5 * 4 * 7);
  CHECK(net.elements(Role::state) == 2ULL * (10 * 9 * 5 + 3 * 3 * 14 + 4 * 4 * 3 + 3 * 3 * 2));

  const Result result = run_one({write_scratch("table.tsv", text)});
  CHECK(result.macs == net.macs / 2);
  CHECK(op(result, "skip").start >= op(result, "c_DP").end);
  CHECK(memory(result, "host").traffic.reads.bytes == 0_B);
}

TEST_CASE("layer table: very large tensors that connect to nothing share their bytes") {
  const Census net = table_census("Layer,M,N,K\na,1000000,300,400\nb,1000000,500,600\nc,5,6,7\n");
  CHECK(net.bytes(Role::state) == 600'000'000 + 500'000'000 + 5 * 7 + 5 * 6);
  CHECK(net.macs == 1'000'000ULL * (300 * 400 + 500 * 600) + 5ULL * 6 * 7);
}

TEST_CASE("layer table: it reads the same however it was saved") {
  const std::string text = GENERATE(
      as<std::string>{}, "Layer,M,N,K,\nfc,1024,64,3,\n",
      "\xEF\xBB\xBFLayer Name, M, N, K\r\n\r\n,,,\r\nfc, 1024, 64, 3",
      "My network, 2024\n\n# M, then N\nlayer;m;n;k\n# old;1;1;1\nfc;1024,0;64.0;3;#note\n",
      "K\tname\tN\tM\n3\tfc\t\u00A064\t1\u00A0024\n",
      "\"Layer\nname\",\"M\",\"N\",\"K\"\n\"fc\",\"1,024\", \"64\",3 # note\n",
      "# Layer,M,N,K\nfc,1.024E+03,64,3\nLayer,M,N,K\n");
  INFO(text);
  const Census net = table_census(text);
  REQUIRE(net.ops.size() == 1);
  CHECK(net.ops[0].origin.name == "fc");
  CHECK(net.ops[0].output.shape() == Shape{1024, 64});
  CHECK(net.macs == 1024ULL * 64 * 3);
  CHECK(net.info.warnings.empty());
}

TEST_CASE("layer table: whatever is read by its place or left out gets a warning") {
  CHECK_THAT(warnings_of("Layer,M,N,K,,Sparsity,\nfc,1,2,3,9,2:4\nHead,\n"),
             Contains("csv:1: column 6 ('Sparsity') is not modelled") &&
                 Contains("csv:2: column 5 has no title") &&
                 Contains("csv:3: 'Head,' has no sizes"));
  const Census summed = table_census("Layer,M,N,K\na,1,2,3\nb,1,1,1\nTotal,2,3,4\n");
  CHECK(summed.macs == 7);
  CHECK_THAT(summed.info.warnings.at(0), Contains("csv:4: this row is skipped as a total"));
  CHECK_THAT(warnings_of("fc,1,2,3\n"), Contains("there is no header"));
  for (const char* titles : {"Layer, IFMAP Width, IFMAP Width, Filter Height, Filter Width, "
                             "Channels, Num Filter, Strides",
                             "op,H,W,R,S,C,K,U"}) {
    const std::string text = std::string(titles) + "\nc,8,6,3,1,2,5,1\n";
    CHECK(table_census(text).ops.at(0).output.shape() == Shape{1, 6, 6, 5});
    CHECK_THAT(warnings_of(text), Contains("is read as 'IFMAP Height'"));
  }
}

TEST_CASE("layer table: a total shows in its values, whatever its name or place") {
  // The layers come to 30 + 56 + 18 MACs.
  const std::string a = "a,2,3,5\n", b = "b,7,4,2\n", c = "c,1,9,2\n";
  const std::string text =
      GENERATE_COPY(as<std::string>{}, a + b + c + "X,10,16,9\n", "X,10,16,9\n" + a + b + c,
                    a + "X,10,16,9\n" + b + c, a + b + "X,9,7,7\n" + c + "X,10,16,9\n",
                    c + "\n" + a + b + "X,9,7,7\n", c + "X,9,7,7\n" + a + b);
  CAPTURE(text);
  for (const char* name : {"Sum", "TOTAL (3 layers)"}) {
    CHECK(table_census("Layer,M,N,K\n" + boost::replace_all_copy(text, "X", name)).macs == 104);
  }
  for (const char* name : {"Gesamt", "", "d"}) {
    const std::string named = "Layer,M,N,K\n" + boost::replace_all_copy(text, "X", name);
    CHECK_THROWS_WITH(table_census(named),
                      Contains("may be a total or a layer") && Contains("totals=skip"));
    CHECK(table_census(named, {"totals=skip"}).macs == 104);
    CHECK(table_census(named, {"totals=run"}).ops.size() > 3);
  }
}

TEST_CASE("layer table: honest rows are not taken for totals") {
  const auto [rows, layers] = GENERATE(Catch::Generators::table<std::string, std::size_t>(
      {{"q,8,4,4\nk,8,4,4\n", 2},
       {"q,8,4,4\nk,8,4,4\nqk,8,8,4\n", 3},
       {"all_reduce,8,4,4\nresidual_sum,8,4,4\navg_pool,8,4,4\n", 3},
       {"small,4,4,4\nmedium,8,8,8\nlarge,12,12,12\n", 3},
       {"g1,4,2,4\ng2,4,2,4\ng3,8,4,8\ng4,16,8,16\n", 4},
       {"g1,64,4,4\ng2,64,8,8\ng3,64,12,12\n", 3},
       {"a,2,3,5\nb,7,4,2\nc,2,7,7\n", 3},
       {"a,2,3,5\nb,7,4,2\nsum,3,3,3\n", 3}}));
  CAPTURE(rows);
  CHECK(table_census("Layer,M,N,K\n" + rows).ops.size() == layers);
}

TEST_CASE("layer table: a # starts a name or a comment, and doubt is refused") {
  CHECK(table_census("Layer,M,N,K\n#1,2,3,4\n#2 proj,1,1,5\n# old,9,9,9\n#3 is to come\n").macs ==
        29);
  CHECK(table_census("#1,2,3,4\n\"#fc\",1,1,5\n").macs == 29);
  CHECK(table_census("M,N,K,Layer\n2,3,4,#a\n#9,9,9,old\n").macs == 24);
  for (const char* text :
       {"Layer,M,N,K\na,2,3,4\n#fc,1,1,5\n", "Layer,M,N,K\n1,2,3,4\n#2,1,1,5\n"}) {
    CHECK_THROWS_WITH(table_census(text),
                      Contains("csv:3: the # may") && Contains("hash_rows=skip"));
    CHECK(table_census(text, {"hash_rows=skip"}).macs == 24);
    CHECK(table_census(text, {"hash_rows=run"}).macs == 29);
  }
  CHECK(table_census("Layer,M,N,K\n# Layer,K,N,M\na,2,3,4\n").ops.at(0).output.shape() ==
        Shape{2, 3});
}

TEST_CASE("layer table: further columns and cells are read where they are harmless or modelled") {
  CHECK(table_census("Layer,M,N,K,Batch Size\na,2,3,4,5\nb,1,1,1,\n", {"batch=2"}).macs ==
        2UL * (120 + 1));
  CHECK(table_census("Layer,M,N,K,Groups,Padding\na,2,3,4,1,0\n").macs == 24);
  CHECK(table_census("Layer,M,N,K\na,2,3,4,the first\nb,1,1,1 # 2, 3\n").macs == 25);
  CHECK(table_census("Layer,M,N,K,Block,Heads\na,2,3,4,7,1\n").macs == 24);
  CHECK(table_census("Layer,M,N,K,MACs\na,2,100,300,60000\n").macs == 60'000);
  CHECK(table_census("Layer,M,N,K,Batch\na,2,100,3,5\n").macs == 3000);
  CHECK(table_census("Layer,M,N,K,Id\na,2,100,3,1\nb,1,1,1,2\n").macs == 601);
  CHECK(table_census("Layer,M,N,K,Note\na, 2, 100, 3, 7\nb,1,1,1\n").macs == 601);
  CHECK(table_census(conv_header + "c,4,4,1,1,2,3,1,1\n").macs == 96);
  CHECK(table_census("Layer,Rows,Cols,Inner\na,2,3,4\n", {"columns=by_place"}).macs == 24);
}

TEST_CASE("layer table: a bad row is refused with its line and cause") {
  const auto [text, message] = GENERATE(Catch::Generators::table<std::string, std::string>(
      {{conv_header + "\nc, 1, B, 1, 1, 8, 8, 1,", "csv:3: column 3 ('IFMAP Width') is 'B'"},
       {conv_header + "c, 8, 8, 3, 3, 4", "csv:2: column 7 ('Num Filter') is empty"},
       {conv_header + "c, 8, 8, 3, 3, 4, 4, 0", "('Strides') is '0'"},
       {conv_header + "c, 8, 2, 3, 3, 4, 4, 1", "csv:2: the filter's width of 3 exceeds"},
       {"Layer,M,N,K\nfc,1.5,2,3", "is '1.5'"},
       {"Layer;M;N;K\nfc;1.000;2;3", "is '1.000'"},
       {"Layer,M,N,K\na,1,2,3\nb;1;2;3", "csv:3: column 2 ('M') is empty"},
       {"Layer,M,N,K\n\"a,1,2,3\nb,1,2,3", "csv:2: a quote is never closed"},
       {"Layer,M,N,K,M\nfc,1,2,3,4", "mean the same"},
       {"Layer,Channels,IFMAP Height,IFMAP Width,R,S,Filters,Stride\n",
        "no column 'Filter Height'"},
       {"Layer,M,N,K,\nfc,16,4,096,512,", "csv:2: the row has more cells than the header"},
       {"Layer,M,N,K\n#1,16,512,1,000", "csv:2: the row has more cells than the header"},
       {"M,N,K,Layer\n16,1,280,512,fc", "more cells than the header"},
       {conv_header + "c,8,8,1,1,1,280,1,1", "more cells than the header"},
       {"Layer,M,N,K,Notes\nfc,16,4,096,512", "'4,096' is in two cells"},
       {"Layer,M,N,K,Note\na,16,2,304,512\nb,16,8,8", "csv:2: '2,304' is in two cells"},
       {"Layer,M,N,K,Note\na,16,8,8,first\nb,1024,128,256,64", "csv:3: '128,256' is in two"},
       {"Layer,M,N,K,MACs\na,16,2,304,512,", "pushed a size into column 5 ('MACs')"},
       {"Layer,M,N,K\na,2,3,5\nb,2,4,2\nModel,2,7,7", "csv:4: 'Model' may be a total"},
       {conv_header + "Net,14,14,4,4,5,9,1\na,8,8,3,3,2,4,1\nb,6,6,1,1,3,5,1",
        "'Net' may be a total"},
       {"Layer,M,N,K,Heads\nfc,1,2,3,8", "('Heads') is '8', which changes"},
       {"Layer,M,N,K,Instances\nfc,1,2,3,8", "('Instances') is '8', which changes"},
       {"Layer,M,N,K,n_layer\nfc,1,2,3,8", "('n_layer') is '8', which changes"},
       {"Layer,M,N,K,Block count\nfc,1,2,3,8", "('Block count') is '8', which changes"},
       {"Layer,M,N,K\n#1,16,x,512", "csv:2: column 3 ('N') is 'x'"},
       {"Layer,M,N,K\na,2,3,5\nb,7,4,2\nTotal,9,9,9", "csv:4: 'Total' may be a total or a layer"},
       {"Layer,M,N,K\na,2,3,5\nb,2,4,2\nSum,2,7,7", "csv:4: 'Sum' may be a total or a layer"},
       {"Layer,M,N,K\na,2,3,6\nb,8,5,2\nMean,5,4,4", "csv:4: 'Mean' may be a total or a layer"},
       {"Layer,M,N,K\nfc1,2,3,4\nfc2,4,6,8\nSumme,6,9,12", "csv:4: 'Summe' may be a total"},
       {"Layer,M,N,Heads\nfc,1,2,3", "there is no column 'K'; if column 4 ('Heads') is that"},
       {"Layer,M,N,K,Count\nfc,1,2,3,12", "('Count') is '12', which changes the layer's cost"},
       {conv_header, "there are no layers"}}));
  CHECK_THROWS_WITH(table_census(text), Contains(message));
}

TEST_CASE("layer table: SCALE-Sim's own tables have their layers and MACs") {
  const std::filesystem::path folder = source_path("../shared/reference/layer-tables");
  for (const Cells& row : expected_rows(folder)) {
    const std::string file = folder / row[0];
    INFO(file);
    if (row.size() == 3) {
      const Census net(file);
      CHECK(std::to_string(net.ops.size()) == row[1]);
      CHECK(std::to_string(net.macs) == row[2]);
      CHECK(net.bytes(Role::state) + net.bytes(Role::weights) < 8ULL << 30U);
    } else if (row[3].find("incomplete") != std::string::npos) {
      CHECK_THROWS_WITH(Census(file), Catch::Matches(".*csv:[0-9]+: column .*"));
    } else {
      // Of the further columns, only sparsity is left out.
      CHECK(Census(file).info.warnings.empty() == !row[0].starts_with("sparsity/"));
    }
  }
}

}  // namespace
}  // namespace millrace::test
