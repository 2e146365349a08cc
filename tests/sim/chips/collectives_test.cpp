#include "sim/io/files/text_file.hpp"
#include "sim/runtime/chips/message_verifier.hpp"
#include "tests/sim/chips/chip_runs.hpp"
#include "tests/sim/support/lab.hpp"

namespace millrace::test {
namespace {

// `elements` of two bytes are each chip's data, or for an all-gather, its result.
std::string collective_trace(const std::string& kind, std::uint64_t elements) {
  const std::string whole = std::to_string(elements);
  const std::string part = fmt::format(R"("{}/$chips")", elements);
  return trace(tensor("x", kind == "all_gather" ? part : whole, "dram", "f16") +
                   tensor("y", kind == "reduce_scatter" ? part : whole, "dram", "f16"),
               fmt::format(R"({{"op": "{}", "from": "x", "to": "y"}})", kind));
}

TEST_CASE("collectives: each algorithm leaves the right bytes, and sends the textbook's count") {
  const std::string algorithm = GENERATE("direct", "tree", "ring");
  const auto [chips, topology] = GENERATE(
      table<std::size_t, std::string>({{2, "pcie"}, {3, "full"}, {5, "ring"}, {10, "switch"}}));
  std::string ops;
  for (const auto& [kind, from, to] : {std::tuple("reduce_scatter", "x", "part"),
                                       {"all_gather", "part", "y"},
                                       {"all_to_all", "y", "z"},
                                       {"all_reduce", "z", "z"}})
    ops += fmt::format(R"({{"op": "{}", "from": "{}", "to": "{}"}},)", kind, from, to);
  const std::string tensors = tensor("x", R"("$chips", 1500)", "dram", "f32") +
                              tensor("part", "1500", "l2", "f32") +
                              tensor("y", R"("$chips", 1500)", "auto", "f32") +
                              tensor("z", R"("$chips", 1500)", "dram", "f32");
  const auto result =
      on_chips(chips, trace(tensors, ops),
               fmt::format("--verify .topology={} .algorithm={} .channels=2", topology, algorithm));
  // A chip sends the blocks of the others once in each, and twice in the all-reduce.
  for (std::size_t chip = 0; chip < chips; ++chip)
    CHECK(sent_by(result, chip) == 5 * (chips - 1) * 6000);
}

TEST_CASE("collectives: chunks, odd sizes, views with gaps and tensors in L1 are verified too") {
  CHECK(sent_by(on_chips(2, collective_trace("all_reduce", 1U << 20U),
                         "--verify .bandwidth=400GB/s .latency=10ns"),
                1) == 2U << 20U);
  const std::string awkward =
      trace(tensor("x", "7, 10", "dram") + tensor("y", "35", "l1:1") + tensor("z", "4, 35", "dram"),
            R"({"op": "all_reduce", "from": "x[:, 0:5]", "to": "y", "stream": 1},
               {"op": "all_gather", "from": "y", "to": "z"},
               {"op": "all_to_all", "from": "z", "to": "z"})");
  // The 35 bytes are padded to four blocks of 9.
  CHECK(sent_by(on_chips(4, awkward, "--verify .topology=switch"), 0) == 2 * 3 * 9 + 2 * 3 * 35);
  CHECK_FALSE(on_chips(1, collective_trace("all_reduce", 100), "--verify").contains("chips"));
}

TEST_CASE("collectives: the verifier's definitions") {
  using Data = MessageVerifier::Data;
  const Data first{1, 2, 3, 200};
  const Data second{10, 20, 30, 100};
  const auto on_second = [&](const OpKind& kind) {
    return MessageVerifier::result_of(kind, {&first, &second}, 1);
  };
  CHECK(on_second(ops::all_reduce) == Data{11, 22, 33, 44});
  CHECK(on_second(ops::reduce_scatter) == Data{33, 44});
  CHECK(on_second(ops::all_gather) == Data{1, 2, 3, 200, 10, 20, 30, 100});
  CHECK(on_second(ops::all_to_all) == Data{3, 200, 30, 100});
}

// The pauses that enclose a collective's steps tell the verifier what they should amount to.
TEST_CASE("collectives: the verifier finds steps that do not add up to the collective") {
  const auto with_terms = [](const std::string& terms) {
    return trace(tensor("x", "64", "dram") + tensor("t", "64", "dram") + tensor("y", "64", "dram"),
                 R"({"op": "pause", "time": 0, "reads": "x", "as": "all_reduce"},
                    {"op": "exchange", "from": "x", "to": "t", "by": 1},
                    {"op": "add", "inputs": )" +
                     terms + R"(, "to": "y"},
                    {"op": "pause", "time": 0, "reads": "y", "as": "all_reduce"})");
  };
  CHECK(try_on_chips(2, with_terms(R"(["x", "t"])"), "--verify").status == 0);
  CHECK_THAT(try_on_chips(2, with_terms(R"(["x", "x"])"), "--verify").err,
             Catch::Contains("than its definition gives"));
  CHECK_THAT(try_on_chips(3, with_terms(R"(["x", "t"])"), "--verify").err,
             Catch::Contains("than its definition gives"));
}

TEST_CASE("collectives: a large one takes the time of its bytes on any topology") {
  const std::string topology = GENERATE("switch", "ring", "full");
  const auto result = on_chips(4, collective_trace("all_reduce", 4U << 20U),
                               ".bandwidth=10GB/s .topology=" + topology);
  // Each chip sends 3/4 of its 8 MiB twice, in packets of 272 B for each 256.
  const double on_wire_ns = 2 * 0.75 * (8U << 20U) * 272 / 256 / 10;
  CHECK(result.at("time_ns") > on_wire_ns);
  CHECK(result.at("time_ns") < 1.05 * on_wire_ns);
  CHECK(result.at("bottleneck") == "interconnect");
  CHECK(result.at("bottleneck_cause") == "bandwidth");
  CHECK(result.at("lower_bound_ns") == Approx(on_wire_ns * 256 / 272));
  CHECK(result.at("energy_by_component_pj").at("interconnect") == Approx(4 * 40 * on_wire_ns * 10));
}

TEST_CASE("collectives: a small one takes a latency for each round") {
  const std::string small = collective_trace("all_gather", 64);
  for (const auto& [algorithm, rounds] : {std::pair("direct", 1), {"tree", 3}, {"ring", 7}}) {
    const auto result =
        on_chips(8, small, fmt::format(".latency=100us .launch=30us .algorithm={}", algorithm));
    CHECK(result.at("time_ns") == Approx(30'000 + rounds * 100'000).epsilon(0.02));
    CHECK(result.at("bottleneck_cause") == "latency");
    CHECK(result.at("critical_path_causes_ns").at("interconnect").at("launch") == Approx(30'000));
  }
}

TEST_CASE("collectives: a message's latency counts once, however many packets await it") {
  const auto result = on_chips(2, collective_trace("all_gather", 1U << 16U),
                               ".bandwidth=10GB/s .overhead=0B .latency=10us .channels=1");
  const auto& causes = result.at("critical_path_causes_ns").at("interconnect");
  CHECK(causes.at("latency") == Approx(10'000).epsilon(0.1));
  CHECK(causes.at("bandwidth") == Approx(65'536 / 10.0).epsilon(0.1));
}

TEST_CASE("collectives: the chosen algorithm is near the fastest") {
  const auto [elements, machine] =
      GENERATE(table<std::uint64_t, std::string>({{1024, ".topology=switch"},
                                                  {1024, ".topology=switch .dma.startup=5us"},
                                                  {1024, ".topology=ring"},
                                                  {1U << 20U, ".topology=ring .bandwidth=20GB/s"},
                                                  {1U << 20U, ".topology=full"}}));
  const std::string workload = collective_trace("all_reduce", elements);
  const double chosen = ns_on_chips(8, workload, machine);
  for (const char* algorithm : {"direct", "tree", "ring"})
    CHECK(chosen < 1.05 * ns_on_chips(8, workload, machine + " .algorithm=" + algorithm));
}

TEST_CASE("collectives: one chip that stands for all takes as long as they do") {
  const std::string topology = GENERATE("switch", "ring", "full", "pcie");
  const std::string workload = collective_trace("all_reduce", 1U << 17U);
  const auto once = on_chips(4, workload, ".topology=" + topology);
  const auto all = on_chips(4, workload, "--exact .topology=" + topology);
  CHECK(once.at("chips").at("3").at("simulated_as") == 0);
  CHECK(all.at("chips").at("3").at("simulated_as") == 3);
  CHECK(once.at("ops").size() == all.at("ops").size());
  for (const char* figure : {"time_ns", "energy_pj"})
    CHECK(once.at(figure) == Approx(all.at(figure).get<double>()).epsilon(0.02));
}

TEST_CASE("collectives: they overlap compute that does not wait for them, and share its DRAM") {
  const std::string tensors = tensor("x", "2097152", "dram") + tensor("y", "2097152", "dram") +
                              tensor("a", "2048, 1024", "l2") + tensor("b", "1024, 1024", "l2") +
                              tensor("c", "2048, 1024", "l2") + tensor("big", "4194304", "dram") +
                              tensor("near", "4194304", "l2");
  const std::string talk = R"({"op": "all_to_all", "from": "x", "to": "y", "name": "talk"},)";
  const std::string work = R"({"op": "matmul", "a": "a", "b": "b", "to": "c"})";
  const std::string load = R"({"op": "copy", "from": "big", "to": "near"})";
  const auto ns_of = [&](const std::string& ops, const char* links) {
    return ns_on_chips(2, trace(tensors, ops), links);
  };
  const char* const slow = ".bandwidth=30GB/s";
  CHECK(ns_of(talk + work, slow) < 1.05 * std::max(ns_of(talk, slow), ns_of(work, slow)));
  // DRAM reads 6 MiB and writes 2 MiB, at no more than 256 GB/s.
  CHECK(ns_of(talk + load, ".bandwidth=1000GB/s") > (8U << 20U) / 256.0);
}

TEST_CASE("links: cards keep to PCIe when a key is set that does not give them links") {
  const std::string workload = collective_trace("all_reduce", 1U << 16U);
  CHECK(ns_on_chips(2, workload, ".latency=1us") == ns_on_chips(2, workload, ".topology=pcie"));
}

TEST_CASE("collectives: a compiled trace is refused on another number of chips") {
  REQUIRE(run_program({"compile", "generic", "collective", "--set", "chips=3", "-o", "three.json"})
              .status == 0);
  const Outcome outcome = run_program({"run", "generic", "three.json", "--set", "chips=8"});
  CHECK(outcome.status == 2);
  CHECK_THAT(outcome.err, Catch::Contains("the trace is for 3 chips, and the machine has 8"));
}

TEST_CASE("messages: a chip receives what another sends, once that has got so far") {
  const std::string relay =
      trace(tensor("x", "100, 1000", "dram") + tensor("y", "100, 2000", "dram"),
            R"({"op": "pause", "time": "${50 * $chip} us", "writes": "x"},
         {"op": "send", "from": "x", "chip": "($chip + 1) % $chips"},
         {"op": "receive", "to": "y[:, 0:1000]", "chip": "($chip + $chips - 1) % $chips"})");
  const auto result = on_chips(3, relay, "--verify .bandwidth=10GB/s");
  const auto end_of = [&](const char* chip) { return result.at("chips").at(chip).at("end_ns"); };
  // The 100,000 bytes take 10.6 us on the wire, and chip 0 receives from chip 2.
  CHECK(end_of("0") == Approx(100'000 + 10'625 + 1000).epsilon(0.03));
  CHECK(end_of("1") == Approx(50'000 + 10'625).epsilon(0.03));
  CHECK(result.at("bottleneck_cause") == "sender");
  CHECK(result.at("ops").size() == 9);
  CHECK(result.at("ops").at(8).at("chip") == 2);
}

TEST_CASE("messages: one that is cut into slices takes the reading of its last one longer") {
  const auto run = [](std::uint64_t bytes, const std::string& words) {
    const std::string size = std::to_string(bytes);
    return on_chips(2,
                    trace(tensor("x", size, "l2") + tensor("y", size, "l2"),
                          R"({"op": "exchange", "from": "x", "to": "y", "by": 1})"),
                    ".channels=4 .dma.width=8B .bandwidth=16GB/s .overhead=0B " + words);
  };
  // An engine moves 8 GB/s, and the link takes as much as two do.
  const double slice_ns = (256U << 10U) / 8.0;
  CHECK(run(256U << 10U, "").at("time_ns") == Approx(slice_ns / 2).epsilon(0.2));
  // A lone slice is sent by one engine, and then read by one.
  CHECK(run(256U << 10U, ".slice=256KiB").at("time_ns") == Approx(2 * slice_ns).epsilon(0.05));
  const auto many = run(6U << 20U, ".slice=256KiB");
  CHECK(many.at("time_ns") == Approx((24 / 2.0 + 1) * slice_ns).epsilon(0.02));
  // The engines spend half of their time reading slices, but it is the link that they wait for.
  CHECK(many.at("critical_path_ns").at("interconnect") > 0.8 * many.at("time_ns").get<double>());
}

TEST_CASE("collectives: slices of any size deliver every byte, also of a compiled trace") {
  const std::string slices = GENERATE(".slice=100B", ".slice=10000B .credits=4KiB", ".slice=16MiB");
  CHECK(sent_by(on_chips(3, collective_trace("all_reduce", 50'001), "--verify " + slices), 0) ==
        4UL * 2 * 16'667);
  REQUIRE(run_program({"compile", "generic", "collective", "--set", "chips=3", "-o", "plain.json"})
              .status == 0);
  CHECK(try_on_chips(3, TextFile(scratch_folder() / "plain.json").rest(), slices).status == 0);
}

TEST_CASE("messages: what cannot work is refused by name") {
  const std::string tensors = tensor("x", "1000", "dram") + tensor("y", "1000", "dram") +
                              tensor("nibbles", "1000", "dram", "i4");
  const std::string send = R"({"op": "send", "from": "x", "chip": "1 - $chip"},)";
  const std::string receive = R"({"op": "receive", "to": "y", "chip": "1 - $chip"},)";
  const std::string reduce = R"({"op": "all_reduce", "from": "x", "to": "y"})";
  const auto [ops, words, message] = GENERATE_COPY(table<std::string, std::string, std::string>({
      {send, "", "chip 1 sends bytes that chip 0 does not receive"},
      {receive, "", "chip 0 waits for bytes that chip 1 does not send"},
      {receive + send, "--verify", "write a send before the receive"},
      {R"({"op": "send", "from": "x", "chip": 1})", "", "let it depend on $chip"},
      {R"({"op": "send", "from": "x", "chip": "$chip"})", "", "names itself"},
      {R"({"op": "send", "from": "x", "chip": "$chip + 2"})", "", "there is no chip 2"},
      {R"({"op": "exchange", "from": "x", "to": "y", "by": 2})", "", "below the machine's 2 chips"},
      {R"({"op": "all_gather", "from": "x", "to": "y"})", "", "has 2000 elements"},
      {R"({"op": "all_to_all", "from": "x[0:999]", "to": "y[0:999]"})", "", "equal parts for 2"},
      {R"({"op": "all_reduce", "from": "nibbles", "to": "nibbles"})", "", "under 8 bits"},
      {reduce, "pcie=null", "no 'interconnect'"},
      {reduce, "pcie=null .topology=pcie", "this machine has no PCIe"},
      {reduce, "compile.instances=2 --param=iterations=2", "several instances"},
      {reduce, "chips=65", "1 to 64"},
  }));
  const Outcome outcome = try_on_chips(2, trace(tensors, ops), words);
  CHECK(outcome.status != 0);
  CHECK_THAT(outcome.err, Catch::Contains(message));
}

}  // namespace
}  // namespace millrace::test
