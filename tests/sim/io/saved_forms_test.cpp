#include <boost/algorithm/string/replace.hpp>
#include <boost/locale/encoding_utf.hpp>
#include <nlohmann/json.hpp>

#include "models/dram/dram_params.hpp"
#include "sim/frontend/address_trace/address_trace.hpp"
#include "sim/frontend/trace/values_file.hpp"
#include "sim/io/json/json_file.hpp"
#include "sim/machine/config.hpp"
#include "sim/study/check/baseline.hpp"
#include "sim/study/sweep/points.hpp"
#include "tests/sim/frontend/census.hpp"
#include "tests/sim/support/lab.hpp"
#include "tests/sim/support/packing.hpp"
#include "tests/sim/support/program.hpp"
#include "tests/sim/support/scratch.hpp"
#include "tests/support/places.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

using boost::replace_all_copy;
using Catch::Contains;
using Texts = std::vector<std::string>;
using Integers = std::vector<std::int64_t>;

std::string utf16(const std::string& text, bool big_endian = false) {
  std::string bytes;
  for (const char16_t unit : boost::locale::conv::utf_to_utf<char16_t>("\uFEFF" + text)) {
    const auto high = static_cast<char>(unit >> 8U);
    const auto low = static_cast<char>(unit & 0xFFU);
    bytes += {big_endian ? high : low, big_endian ? low : high};
  }
  return bytes;
}

Texts as_saved(const std::string& text) {
  const std::string crlf = replace_all_copy(text, "\n", "\r\n");
  return {"\uFEFF" + crlf,
          replace_all_copy(text, "\n", "\r"),
          utf16(crlf),
          utf16(text, true),
          gzipped(utf16(text)),
          zstd_packed(text),
          "# saved on 3 May\n\n" + text + "\n\n",
          replace_all_copy(text, "\n", "\u00A0\n\t"),
          text.substr(0, text.size() - 1)};
}

Texts json_as_saved(const std::string& text) {
  Texts all = as_saved(text);
  all.push_back(replace_all_copy(text, "\": ", "\":\u00A0"));
  all.push_back(replace_all_copy(text, "\n}", ", /* \"the last\" */\n}"));
  return all;
}

std::string shipped(const std::string& path) {
  return read_whole(source_path(path));
}

std::string save(const std::string& extension, const std::string& content) {
  return write_scratch("mes donn\u00E9es/essai n\u00B0 1" + extension, content);
}

TEST_CASE("saved forms: a config, and the device that it names") {
  const Json clean = *load_config("generic").resolved;
  for (const std::string& text : json_as_saved(shipped("configs/soc/generic.json"))) {
    CHECK(*load_config(save(".json", text)).resolved == clean);
  }
  const std::string config =
      save(".json", R"({"extends": "generic", "dram": {"device": "essai n\u00B0 1.dram"}})");
  for (const std::string& text : json_as_saved(shipped("configs/dram/ddr4-3200.json"))) {
    save(".dram", text);
    CHECK(load_config(config).dram->tck == 625_ps);
  }
}

TEST_CASE("saved forms: values of a config as people type them") {
  const auto [typed, clean] = GENERATE(table<std::string, std::string>({
      {"l2.size=8 MiB", "l2.size=8MiB"},
      {"l2.size = 8.0\u202Fmib", "l2.size=8MiB"},
      {"l2.size=+8192 KiB", "l2.size=8MiB"},
      {"l2.banks=64.0", "l2.banks=64"},
      {"l2.banks=\"64\"", "l2.banks=64"},
      {"l2.mode=Cache", "l2.mode=cache"},
      {"fabric.width=64 B / Cycle", "fabric.width=64B"},
      {"pcie.ecrc=True", "pcie.ecrc=true"},
      {"pcie.ecrc=FALSE", "pcie.ecrc=false"},
      {"version=\"1.0\"", "version=1"},
  }));
  CHECK(*load_config("generic", {typed}).resolved == *load_config("generic", {clean}).resolved);
}

TEST_CASE("saved forms: letter case makes no other name, nor another kind of engine") {
  const Config config =
      load_config("Generic", {"dram.device=DDR4-3200", "cores.engines.matrix.rows=32",
                              "cores.engines.matrix.kind=Systolic",
                              R"(host.reaches=["DRAM", "L2"])", "compile.activations_in=L1"});
  CHECK(config.cores[0].engines[0].model->peak_macs_per_cycle() == 32UL * 128);
  CHECK(config.dram->tck == 625_ps);
  CHECK(config.host_side->host.reaches == Texts{"dram", "l2"});
  CHECK(config.compile.activations_in == Texts{"l1"});

  const Result result =
      run_one({trace(tensor("a", "64.0", "Auto") + tensor("b", "64", "L1:0"),
                     R"({"op": "Copy", "from": "a", "to": "b", "via": "Core0"})")});
  CHECK(requester(result, "core0.dma").traffic.reads.bytes == 64_B);
}

TEST_CASE("saved forms: a trace, a Hugging Face config and a layer table") {
  for (const std::string& text : json_as_saved(shipped("workloads/resnet18.json"))) {
    CHECK(Census(save(".JSON", text)).macs == 1'814'073'344);
  }
  for (const std::string& text : json_as_saved(shipped("workloads/llama-3.2-1b.json"))) {
    CHECK(Census(save(".json", text)).elements(Role::weights) == 1'235'814'400);
  }
  for (const std::string& text : as_saved("Layer,M,N,K\nfc,5,6,7\n")) {
    CHECK(Census(save(".csv", text)).macs == 5UL * 6 * 7);
  }
  const std::string lines = "{\"tensors\": {" + tensor("a", "4, 4", "l2") +
                            tensor("b", "4, 4", "l2") +
                            "}}\n\uFEFF"
                            R"({"op": "matmul", "a": "a", "b": "a", "to": "b"} # last)"
                            "\n";
  for (const std::string& text : as_saved(lines)) CHECK(Census(save(".jsonl", text)).macs == 64);
}

TEST_CASE("saved forms: a study, a baseline and a result") {
  for (const std::string& text : json_as_saved(shipped("configs/studies/l2-dlrm.json"))) {
    const std::vector<StudyPoint> points = points_of(load_study(save(".json", text)));
    REQUIRE(points.size() == 2UL * 4);
    CHECK(to_text(points[5].shown) == "workload=dlrm, l2.mode=cache, l2.size=1 MiB");
  }
  for (const std::string& text : json_as_saved("{\"points\": {\"p\": {\"time_ns\": 64.0}}\n}\n")) {
    CHECK(read_baseline(save(".json", text)).at("p").at(0).value == MetricValue(64.0));
  }
  CHECK_THROWS_WITH(read_baseline(save(".json", R"({"points": {"p": {"time_ns": "64"}}})")),
                    Contains("expected a number, without quotes"));
  REQUIRE(run_program({"run", "generic", "tensor-loads", "--json", "a.json"}).status == 0);
  const std::string result = read_whole(scratch_folder() / "a.json");
  const auto compared = [](const std::string& text) {
    return run_program({"compare", "a.json", save(".json", text)}).out;
  };
  const std::string clean = compared(result);
  CHECK_THAT(clean, Contains("The configs are the same") && Contains("The outcomes are the same"));
  for (const std::string& text : json_as_saved(result)) CHECK(compared(text) == clean);
}

TEST_CASE("saved forms: a file of values") {
  Texts texts = as_saved("3\n1024\n0\n5\n");
  texts.insert(texts.end(),
               {"Look-ups of run 7\n\nindex\n3\n1024\n0\n5", "a;b\n3;1024\n;\n0;5 // the last",
                "\"index\"\n\"3\"\n\"1,024\"\n\"0,0\"\n\"5\"", "3.000\t1024.000\n0.000\t5.000",
                "[[+3, 1.024e3],\u00A0[0, 5.0]]", "\"3,1024\"\n\"0,5\""});
  for (const std::string& text : texts) {
    INFO(text);
    CHECK(read_values_file(save(".csv", text)) == Integers{3, 1024, 0, 5});
  }
}

TEST_CASE("saved forms: an address trace") {
  const auto last_of = [](const std::string& text) {
    AddressTrace trace(save(".trace", text), "", {});
    std::vector<AddressLine> lines;
    while (const auto line = trace.next_request()) lines.push_back(*line);
    CHECK(lines.size() == 2);
    return lines.at(1);
  };
  Texts texts = as_saved("0x0 READ 0\n0x1F40 WRITE 1200\n");
  texts.insert(texts.end(),
               {"My trace\nAddress,Op,Cycle\n0x0,READ,0\n,,\n0x1F40,WRITE,1200.0",
                "// by hand\n\"0\";\"read\";\"0\"\n\"1F40\";\"write\";\"1200\" // last"});
  for (const std::string& text : texts) {
    INFO(text);
    const AddressLine line = last_of(text);
    CHECK(line.address == Address{0x1F40});
    CHECK(line.is_write);
    CHECK(line.stamp == 1200_cycles);
  }
  CHECK_THROWS_WITH(last_of("0x0;READ;1,200"), Contains("found '200'"));
  CHECK_THROWS_WITH(last_of("0x0 READ 1.000"), Contains("found '1.000'"));
  CHECK_THROWS_WITH(last_of("Ox0 READ 0\n0x40 READ 1"), Contains("trace:1: 'Ox0' does not start"));
}

TEST_CASE("saved forms: UTF-16 is decoded across the pieces in which it is read") {
  // With the mark's two bytes, each 64 KiB ends inside a pair of surrogates.
  std::string line;
  for (int i = 0; i < 40'000; ++i) line += "\U0001F30A";
  TextFile file(save(".txt", utf16(line + "\r\nend")));
  const bool is_whole = file.next_line() == line;
  CHECK(is_whole);
  CHECK(file.rest() == "end\n");
  CHECK_THROWS_WITH(TextFile(save(".txt", utf16("cut") + "x")).rest(),
                    Contains("not valid UTF-16"));
  // Half a pair of surrogates is refused, both at the end and before other text.
  for (const std::string& after : {std::string(), utf16("on").substr(2)}) {
    CHECK_THROWS_WITH(TextFile(save(".txt", utf16("half") + "\x3C\xD8" + after)).rest(),
                      Contains("not valid UTF-16"));
  }
  CHECK(TextFile(save(".txt", utf16("\u6C34\u8ECA", true))).rest() == "\u6C34\u8ECA\n");
  CHECK(TextFile(save(".txt", utf16(""))).rest().empty());
}

TEST_CASE("saved forms: what JSON forgives leaves strings as they are") {
  const Node document =
      read_document(save(".json", "{\"a\":\u00A0[\"# \\\",]\u00A0\", 2,], // ,}\n}"));
  CHECK(document.json() == Json{{"a", {"# \",]\u00A0", 2}}});
}

TEST_CASE("saved forms: a file that cannot be read as it is gets its cause named") {
  using namespace std::string_literals;
  const auto [text, message] = GENERATE(table<std::string, std::string>({
      {" \n", "1.json: it is empty"},
      {utf16("{}").substr(2),
       "1.json:1: a zero byte, so this is binary, UTF-32, or UTF-16 without"},
      {"\xFF\xFE\0\0{\0\0\0}\0\0\0"s, "a zero byte"},
      {"{}\n\0{\"l2\": null}"s, "1.json:2: a zero byte"},
      {"PK\x03\x04\x14\0"s, "this is a workbook or a zip archive"},
      {"\3757zXZ\0"s, "packed with xz or bzip2"},
      {gzipped("{}").substr(0, 15), "the file is cut short"},
      {"{\n\"description\": \"caf\xE9\"}", "this is not UTF-8"},
      {"{\n  'l2': null}", "line 2, column 3, near `'l2': null}`: put keys and text in straight"},
      {"{\u201Cl2\u201D: null}", "straight double quotes"},
      {R"({"l2": None})", "only numbers, true, false and null go without double quotes"},
      {R"({"extends": "C:\Users\me.json"})", R"(write a backslash as \\)"},
      {"{\"l2\": {\n\n", "line 1, column 8, near `{\"l2\": {`: it ends too early"},
      {"{\n<<<<<<< HEAD\n}", "line 2, column 1, near `<<<<<<< HEAD`: this is a merge conflict"},
      {"{}\n{}", "a second document starts here"},
      {"[1,,]", "unexpected ','"},
      {"{,}", "unexpected ','"},
      {R"({"a": 1 "b": 2})", "expected '}'"},
      {"[1e999]", "number overflow"},
  }));
  CHECK_THROWS_WITH(read_document(save(".json", text)), Contains(message));
}

TEST_CASE("saved forms: an ambiguous number is refused with its cause") {
  CHECK_THROWS_WITH(load_config("generic", {"cores.clock=1,5 GHz"}),
                    Contains("a comma is ambiguous"));
  CHECK_THROWS_WITH(load_config("generic", {"l2.size=8 Mb"}), Contains("a small b means bits"));

  const auto read_two = [](const std::string& text) {
    write_scratch("ids.csv", text);
    return Census(scratch_json(
        trace(tensor("t", "2", "dram", "i32", R"("values": {"file": "ids.csv"})"), "")));
  };
  CHECK_THROWS_WITH(read_two("500\n2.000\n"), Contains("ids.csv:2: '2.000' among plain digits"));
  CHECK_THROWS_WITH(read_two("500\n2,048\n"), Contains("got 3 values") && Contains("thousands"));
  CHECK_THROWS_WITH(read_two("row,index\n0,7\n1,9\n"), Contains("row numbers"));
  CHECK_THROWS_WITH(read_two("NaN,7\n8,9\n"), Contains("ids.csv:1: got 'NaN'"));
  CHECK_THROWS_WITH(read_two("7\nindex\n9\n"), Contains("ids.csv:2: got 'index'"));
  CHECK_THAT(Census(save(".csv",
                         "Layer,M,N,K\nd\xE9"
                         "but,1,2,3"))
                 .info.warnings.at(0),
             Contains("csv:2: the name is not UTF-8"));
}

}  // namespace
}  // namespace millrace::test
