#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "sim/ir/kinds/attention.hpp"
#include "tests/sim/compile/compiled.hpp"
#include "tests/sim/compile/interpreter.hpp"
#include "tests/sim/support/bounds.hpp"
#include "tests/sim/support/program.hpp"
#include "tests/sim/support/scratch.hpp"
#include "tests/support/seeds.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

using Catch::Contains;

// Only the last core has a vector engine, and it has no other.
std::string split_cores() {
  return scratch_json(R"({"extends": "generic", "cores": {"overrides": {
    "0-2": {"engines": {"vector": null}}, "3": {"engines": {"matrix": null}}}}})");
}

// An attention of any form, with any choices, on cores of any size.
class RandomAttention {
 public:
  explicit RandomAttention(std::uint64_t seed) : random_(seed) {
    const std::uint64_t batch = between(random_, 1, 3);
    const std::uint64_t kv_heads = between(random_, 1, 3);
    const std::uint64_t heads = kv_heads * between(random_, 1, 3);
    const std::uint64_t keys = between(random_, 1, 40);
    const std::uint64_t queries =
        one_in(random_, 3) ? 1 : between(random_, 1, std::min(keys, 14UL));
    const std::uint64_t key_size = between(random_, 1, 6);
    const std::uint64_t value_size = between(random_, 1, 6);
    memories_ = {"dram", "l2"};
    if (one_in(random_, 4)) memories_.emplace_back("l1:1");

    add_operand("q", {batch, heads, queries, key_size});
    add_operand("to", {batch, heads, queries, value_size});
    add_cache(one_in(random_, 3) ? paged({batch, kv_heads, keys, key_size})
                                 : Extents{batch, kv_heads, keys, key_size},
              value_size);
    if (one_in(random_, 3)) add_bias({batch, heads, queries, keys});
    op_["causal"] = one_in(random_, 2);
    op_["softcap"] = one_in(random_, 5);
    if (one_in(random_, 3)) op_["window"] = between(random_, 1, keys + 1);
    choose_machine();
  }

  Experiment experiment() const {
    return {Json{{"version", 1}, {"tensors", tensors_}, {"ops", {op_}}}.dump(), settings_};
  }

  // Its tensors are then in no core, and its only choice is the block of queries.
  Experiment on_split_cores() {
    for (Json& tensor : tensors_) {
      if (tensor["in"] == "l1:1") tensor["in"] = "l2";
    }
    Experiment split = experiment();
    split.config = split_cores();
    split.settings = {fmt::format("compile.tile.m={}", between(random_, 1, 14)),
                      fmt::format("compile.fuse={}", one_in(random_, 2))};
    return split;
  }

 private:
  using Extents = std::vector<std::uint64_t>;

  // It is a part of a tensor that may have more heads and tokens.
  void add_operand(const std::string& key, Extents shape) {
    if (one_in(random_, 2)) {
      std::swap(shape[1], shape[2]);
      op_["token_major"].push_back(key);
    }
    const std::uint64_t spare = random_.below(2);
    op_[key] =
        fmt::format("{0}[:, {1}:{2}, {1}:{3}, :]", key, spare, shape[1] + spare, shape[2] + spare);
    shape[1] += spare;
    shape[2] += spare;
    tensors_[key] = {{"shape", shape},
                     {"dtype", one_of(random_, {"i8", "bf16"})},
                     {"in", one_of(random_, memories_)}};
  }

  Extents paged(Extents shape) {
    const std::uint64_t page_size = between(random_, 1, 12);
    const std::uint64_t pages = ceil_div(shape[2], page_size);
    Extents numbers(shape[0] * pages);
    for (std::uint64_t& number : numbers) number = random_.below(numbers.size());
    tensors_["pages"] = {
        {"shape", {shape[0], pages}}, {"dtype", "i32"}, {"in", "dram"}, {"values", numbers}};
    op_.update({{"pages", "pages"}, {"context", shape[2]}});
    return {numbers.size(), shape[1], page_size, shape[3]};
  }

  void add_cache(Extents shape, std::uint64_t value_size) {
    add_operand("k", shape);
    if (value_size > shape[3] || !one_in(random_, 3)) {
      shape[3] = value_size;
      return add_operand("v", shape);
    }
    const std::string keys = op_["k"];
    op_["v"] = fmt::format("{}0:{}]", keys.substr(0, keys.size() - 2), value_size);
    if (op_.contains("token_major") && op_["token_major"].back() == "k")
      op_["token_major"].push_back("v");
  }

  void add_bias(Extents shape) {
    for (std::uint64_t& extent : shape) extent = one_in(random_, 2) ? 1 : extent;
    shape.erase(shape.begin(), shape.begin() + static_cast<std::ptrdiff_t>(random_.below(3)));
    tensors_["bias"] = {{"shape", shape}, {"dtype", "bf16"}, {"in", one_of(random_, memories_)}};
    op_["bias"] = "bias";
  }

  void choose_machine() {
    settings_ = {fmt::format("cores.count={}", between(random_, 2, 6)),
                 fmt::format("compile.buffers={}", between(random_, 1, 3)),
                 "cores.engines.matrix.rows=4", "cores.engines.matrix.columns=4",
                 "cores.engines.vector.lanes=2"};
    bool is_forced = false;
    for (const char* key : {"tile.m", "tile.n", "tile.groups", "tile.batch", "split_k"}) {
      if (!one_in(random_, 4)) continue;
      settings_.push_back(fmt::format("compile.{}={}", key, between(random_, 1, 7)));
      is_forced = true;
    }
    if (!is_forced && memories_.size() == 2)
      settings_.insert(settings_.end(),
                       {"cores.l1.banks=1", "cores.l1.bank_width=8B",
                        fmt::format("cores.l1.size={}B", 512U << random_.below(4))});
  }

  Random random_;
  std::vector<std::string> memories_, settings_;
  Json tensors_;
  Json op_{{"op", "attention"}};
};

Json result_of(const std::string& workload, std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), {"run", "generic", workload, "--json=-"});
  const Outcome outcome = run_program(arguments);
  INFO(outcome.err);
  REQUIRE(outcome.status == 0);
  return Json::parse(outcome.out);
}

// Its tensors are in bf16 in DRAM, and its heads have 64 elements.
std::string plain_attention(std::uint64_t heads, std::uint64_t kv_heads, std::uint64_t queries,
                            std::uint64_t keys, const std::string& more = "") {
  const auto operand = [](const char* name, std::uint64_t count, std::uint64_t tokens) {
    return tensor(name, fmt::format("1, {}, {}, 64", count, tokens), "dram", "bf16");
  };
  return trace(
      operand("q", heads, queries) + operand("k", kv_heads, keys) + operand("v", kv_heads, keys) +
          operand("o", heads, queries),
      R"({"op": "attention", "name": "a", "q": "q", "k": "k", "v": "v", "to": "o")" + more + "}");
}

TEST_CASE("attention: the tasks of any form compute what the operation does, and count its MACs") {
  for (const std::uint64_t seed : seeds(300)) {
    const Experiment experiment = RandomAttention(seed).experiment();
    INFO("seed " << seed << ": " << experiment.workload
                 << fmt::format(" --set {}", fmt::join(experiment.settings, " --set ")));
    const Compiled compiled(experiment);
    Interpreter whole;
    Interpreter in_parts;
    std::uint64_t macs = 0;
    std::uint64_t macs_of_parts = 0;
    bool fits = true;
    for (const Task& task : compiled.tasks) {
      const bool is_whole = task.role == Task::Role::open;
      (is_whole ? whole : in_parts).execute(task.action);
      (is_whole ? macs : macs_of_parts) += task.action.macs();
      check_operation({task.action});
      for_each_view(task.action, [&](const View& view, bool /*writes*/) {
        fits = fits && compiled.memories[view.memory()].range().contains(view.span());
      });
    }
    REQUIRE(fits);
    REQUIRE(macs_of_parts == macs);
    const bool agrees = whole.contents("to") == in_parts.contents("to");
    REQUIRE(agrees);
  }
}

TEST_CASE("attention: a compiled trace takes its source's time, and both move the right bytes") {
  std::vector<Experiment> experiments;
  for (const std::uint64_t seed : seeds(16)) {
    Experiment& source = experiments.emplace_back(RandomAttention(seed).experiment());
    source.verify = true;
    const std::string file = scratch_folder() / fmt::format("attention{}.jsonl", seed);
    std::vector<std::string> arguments{"compile", source.config, scratch_json(source.workload),
                                       "-o", file};
    for (const std::string& setting : source.settings) arguments.push_back("--set=" + setting);
    REQUIRE(run_program(arguments).status == 0);
    Experiment written = source;
    written.workload = file;
    experiments.push_back(std::move(written));
  }
  const std::vector<Result> results = run_all(experiments);
  for (std::size_t i = 0; i < results.size(); i += 2) {
    INFO(experiments[i].workload);
    CHECK(results[i].time == results[i + 1].time);
    CHECK(results[i].macs == results[i + 1].macs);
    CHECK(results[i + 1].ops.back().op == "attention");
    const Config config = load_config(experiments[i].config, experiments[i].settings);
    CHECK(broken_bounds(config, results[i]).empty());
    CHECK(broken_bounds(config, results[i + 1]).empty());
  }
}

TEST_CASE(
    "attention: scores stay in the core, heads share their keys, and hidden blocks are skipped") {
  const std::vector<std::string> blocks{"compile.tile.m=128", "compile.tile.n=128"};
  const std::vector<Result> results =
      run_all({{plain_attention(8, 4, 1, 1024)},
               {plain_attention(4, 4, 1024, 1024), blocks},
               {plain_attention(4, 4, 1024, 1024, R"(, "causal": true)"), blocks},
               {plain_attention(4, 4, 1024, 1024, R"(, "causal": true, "window": 129)"), blocks}});
  const auto read = [&](std::size_t i) { return memory(results[i], "dram").traffic.reads.bytes; };
  constexpr Bytes token = 128_B;
  CHECK(read(0) == token * (8 + 2 * 4 * 1024));
  // Each head has 8 blocks of queries. They meet 8 blocks of keys, 1 to 8, or 2 but for the first.
  const auto with_blocks = [&](std::uint64_t count) {
    return token * 4 * (1024 + count * 2 * 128);
  };
  CHECK(read(1) == with_blocks(64));
  CHECK(read(2) == with_blocks(36));
  CHECK(read(3) == with_blocks(15));
  CHECK(memory(results[1], "dram").traffic.writes.bytes == token * 4 * 1024);
  CHECK(memory(results[1], "l2").traffic.bytes() == 0_B);

  constexpr std::uint64_t of_a_pair = 4ULL * 2 * 64;
  CHECK(results[1].macs == of_a_pair * 1024 * 1024);
  CHECK(results[2].macs == of_a_pair * 1024 * 1025 / 2);
  CHECK(results[3].macs == of_a_pair * (1024 * 129 - 128 * 129 / 2));
}

TEST_CASE("attention: the softmax sets the pace of a prefill, and DRAM that of a decode") {
  const std::string prefill = plain_attention(8, 2, 1024, 1024, R"(, "causal": true)");
  const std::vector<Result> results =
      run_all({{prefill},
               {prefill, {"cores.engines.vector.passes.softmax=9"}},
               {plain_attention(4, 1, 1, 32768)},
               {plain_attention(4, 1, 1, 32768), {"compile.split_k=1"}}});
  // A score takes all passes of a softmax but the last, on one of 4 x 64 lanes.
  constexpr double pass_ns = 8 * 1024 * 1025 / 2.0 / 256;
  CHECK(to_ns(results[0].time) > 4 * pass_ns);
  CHECK(to_ns(results[0].time) < 4 * pass_ns * 1.3);
  CHECK(to_ns(results[1].time) > 8 * pass_ns);
  // One KV head of 8 MiB passes at 256 GB/s only if the cores share its context.
  CHECK(to_ns(results[2].time) < (8_MiB).real() / 256 * 1.4);
  CHECK(to_ns(results[3].time) > to_ns(results[2].time) * 1.5);
}

TEST_CASE("attention: scattered pages are read in place, nearly as fast as a contiguous cache") {
  const std::string model = scratch_json(
      R"({"model_type": "llama", "hidden_size": 64, "intermediate_size": 64, "head_dim": 64,
    "num_hidden_layers": 1, "num_attention_heads": 32, "num_key_value_heads": 8, "vocab_size": 8})");
  const auto with = [&](const std::string& cache) {
    return Experiment{model, {}, {"batch=4", "context=1024", cache}};
  };
  const std::vector<Result> results =
      run_all({with("kv_cache=contiguous"), with("kv_cache=paged")});
  const OperationResult& paged = op(results[1], "layers.0.attn");
  // The cache has 8 MiB, and the queries and results 16 KiB each.
  CHECK(paged.bytes == 8_MiB + 32_KiB);
  CHECK(to_ns(paged.duration()) < 1.25 * to_ns(op(results[0], "layers.0.attn").duration()));
}

TEST_CASE("attention: more cores or more L1 do not make it slower") {
  const std::string workload = plain_attention(8, 2, 300, 300, R"(, "causal": true)");
  std::vector<Experiment> experiments;
  for (const auto& [cores, l1_kib] : {std::pair{1, 64},
                                      {1, 256},
                                      {2, 256},
                                      {3, 256},
                                      {3, 1024},
                                      {4, 1024},
                                      {7, 1024},
                                      {16, 1024},
                                      {16, 4096}})
    experiments.push_back(
        {workload,
         {fmt::format("cores.count={}", cores), fmt::format("cores.l1.size={}KiB", l1_kib)}});
  const std::vector<Result> results = run_all(experiments);
  for (std::size_t i = 1; i < results.size(); ++i) {
    INFO(experiments[i].settings[0] << " " << experiments[i].settings[1]);
    CHECK(to_ns(results[i].time) < 1.05 * to_ns(results[i - 1].time));
  }
}

TEST_CASE("attention: cores of unequal speed end together") {
  const std::string config =
      scratch_json(R"({"extends": "generic", "cores": {"engines": {"vector": {"lanes": 16}},
    "overrides": {"0": {"engines": {"vector": {"lanes": 48}}}, "3": {"engines": {"vector": null}}}}})");
  std::array<double, 4> macs{};
  for (const Task& task :
       Compiled({.workload = plain_attention(20, 20, 256, 256), .config = config}).tasks) {
    if (task.role == Task::Role::part)
      macs[task.unit.index] += static_cast<double>(task.action.macs());
  }
  CHECK(macs[0] == Approx(3 * macs[1]).epsilon(0.15));
  CHECK(macs[2] == Approx(macs[1]).epsilon(0.15));
  CHECK(macs[3] == 0);
}

TEST_CASE("attention: more cores that would crowd DRAM do not make it slower") {
  const std::string workload = plain_attention(8, 1, 40, 2000, R"(, "causal": true)");
  const std::vector<Result> results =
      run_all({{workload, {"cores.count=8"}}, {workload, {"cores.count=12"}}});
  CHECK(to_ns(results[1].time) < 1.05 * to_ns(results[0].time));
}

// An unfused softmax does not say what its mask hides, so the interpreter is told here.
Interpreter::Numbers unfused_result(const Experiment& experiment, const Operation& attention) {
  const AttentionSizes sizes(attention);
  const KeyMask mask = attention.get<AttentionForm>().mask;
  const Config config = load_config(experiment.config, experiment.settings);
  Interpreter interpreter;
  std::uint64_t first = 0;
  for (const Task& task : Compiled(experiment).tasks) {
    if (task.role == Task::Role::part) continue;
    Action action = task.action;
    check_operation({action});
    const bool ends_in_softmax =
        !action.then.empty() && action.then.back().function->name == "softmax";
    if (!ends_in_softmax && action.kind->name != "softmax") {
      interpreter.execute(action);
      continue;
    }
    View scores = action.inputs[0];
    if (ends_in_softmax) {
      action.then.pop_back();
      interpreter.execute(action);
      scores = action.output;
    }
    const IndexRange queries{sizes.position_of(first),
                             std::min(config.compile.tile[static_cast<std::size_t>(LoopName::m)],
                                      sizes.queries - first)};
    interpreter.execute(
        {.kind = &ops::online_softmax,
         .inputs = {scores},
         .output = action.output,
         .attributes = ScoreBlock{.mask = mask,
                                  .first_query = queries.begin,
                                  .queries = queries.count,
                                  .first_key = keys_seen(mask, queries, sizes.keys).begin}});
    first += queries.count;
  }
  return interpreter.contents("to");
}

TEST_CASE("attention: written out for cores that cannot fuse it, any form computes the same") {
  for (const std::uint64_t seed : seeds(100)) {
    Experiment split = RandomAttention(seed).on_split_cores();
    split.settings.emplace_back("compile.activations_in=l2");
    INFO("seed " << seed << ": " << split.workload << " " << split.settings[0]);
    Interpreter fused;
    Operation attention;
    for (const Task& task : Compiled({split.workload}).tasks) {
      if (task.role != Task::Role::open) continue;
      attention = {task.action};
      fused.execute(attention);
    }
    const bool agrees = unfused_result(split, attention) == fused.contents("to");
    REQUIRE(agrees);
  }
}

TEST_CASE("attention: written out, it has one row, skips hidden blocks, and keeps its order") {
  const auto split = [](const std::string& more) {
    return Experiment{.workload = plain_attention(4, 2, 512, 512, more),
                      .settings = {"compile.tile.m=128"},
                      .config = split_cores()};
  };
  std::vector<Experiment> experiments{split(""), split(R"(, "causal": true)"),
                                      split(R"(, "causal": true, "window": 129)")};
  for (const std::uint64_t seed : seeds(12))
    experiments.emplace_back(RandomAttention(seed).on_split_cores()).verify = true;
  const std::vector<Result> results = run_all(experiments);
  // Each head has 4 blocks of queries. They meet 4 blocks of keys, 1 to 4, or 2 but for the first.
  constexpr std::uint64_t of_a_block = 4ULL * 2 * 64 * 128 * 128;
  CHECK(results[0].macs == of_a_block * 16);
  CHECK(results[1].macs == of_a_block * 10);
  CHECK(results[2].macs == of_a_block * 7);
  for (const Result& result : results) {
    REQUIRE(result.ops.size() == 1);
    CHECK(result.ops[0].op == "attention");
  }
}

TEST_CASE("attention: fast-forward leaves out most of a prefill, and holds its figures") {
  const std::string file = scratch_json(plain_attention(32, 8, 4096, 4096, R"(, "causal": true)"));
  const Json quick = result_of(file, {"--set=simulation.fast_forward_from=0"});
  const Json exact = result_of(file, {"--exact"});
  CHECK(quick["simulation"]["detailed_share"] < 0.8);
  CHECK(quick["time_ns"].get<double>() == Approx(exact["time_ns"].get<double>()).epsilon(0.01));
  CHECK(quick["macs"] == exact["macs"]);
  CHECK(quick["ops"][0]["compute_cycles"] == exact["ops"][0]["compute_cycles"]);
  for (const char* name : {"dram", "l1"})
    CHECK(quick["memories"][name]["read_bytes"] == exact["memories"][name]["read_bytes"]);
}

TEST_CASE("attention: what does not go together is refused") {
  const auto compile = [](const std::string& workload,
                          const std::vector<std::string>& settings = {}) {
    return Compiled({workload, settings});
  };
  const auto gather = [&](const std::string& more) {
    return compile(
        trace(tensor("t", "8, 4", "dram") + tensor("y", "2, 4", "dram") +
                  tensor("i", "2", "dram", "i32", R"("values": [5, 1])"),
              R"({"op": "gather", "table": "t", "indices": "i", "to": "y", "permute": [1, 0])" +
                  more + "}"));
  };
  CHECK_THROWS_WITH(gather(""), Contains("expected the shape [4, 2]"));
  CHECK_THROWS_WITH(gather(R"(, "pool": 1)"), Contains("does not permute"));
  CHECK_THROWS_WITH(compile(plain_attention(6, 4, 8, 8)), Contains("6 query heads cannot share 4"));
  CHECK_THROWS_WITH(compile(plain_attention(4, 4, 9, 8, R"(, "causal": true)")),
                    Contains("9 queries and 8 keys"));
  CHECK_THROWS_WITH(compile(plain_attention(4, 4, 8, 8, R"(, "token_major": "v")")),
                    Contains("expected the shape [1, 8, 4, 64]"));
  CHECK_THROWS_WITH(compile(plain_attention(4, 4, 8, 8, R"(, "bias": "q")")),
                    Contains("[1, 4, 8, 8] of the scores"));
  CHECK_THROWS_WITH(compile(plain_attention(4, 4, 8, 8, R"(, "context": 4)")),
                    Contains("'context' needs 'pages'"));
  CHECK_THROWS_WITH(
      compile(plain_attention(4, 4, 8, 8, R"(, "pages": "q[0, 0, 0:1, 0:2]", "context": 17)")),
      Contains("2 pages of 8 tokens hold only 16"));
  CHECK_THROWS_WITH(compile(plain_attention(4, 4, 8, 8, R"(, "pages": "q[0, 0, 0:1, 0:2]")")),
                    Contains("are not known"));
  CHECK_THROWS_WITH(
      compile(plain_attention(4, 4, 2048, 2048), {"compile.tile.m=2048", "compile.tile.n=2048"}),
      Contains("its smallest block with the sizes of compile.tile needs"));
  CHECK_THROWS_WITH(compile(trace(tensor("s", "8, 8", "l1:0"),
                                  R"({"op": "online_softmax", "scores": "s", "to": "s"})")),
                    Contains("must be in a group"));
}

}  // namespace
}  // namespace millrace::test
