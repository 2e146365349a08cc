#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>

#include "models/kit/base/random.hpp"
#include "tests/sim/compile/compiled.hpp"
#include "tests/sim/compile/interpreter.hpp"
#include "tests/sim/support/program.hpp"
#include "tests/sim/support/scratch.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

using Catch::Contains;

// Draws windows of any kernel, stride, dilation and padding, with residuals and concatenations.
class WindowNetwork {
 public:
  explicit WindowNetwork(Random& random) : random_(random) {
    Image image = declare({draw(1, 3), draw(6, 20), draw(6, 20), draw(1, 3)}, "input");
    for (std::uint64_t blocks = draw(2, 5); blocks > 0; --blocks) image = block(image);
    apply(R"("op": "gelu", "inputs": ")" + image.name + '"', image.shape, "output");
  }

  std::string text() const { return trace(tensors_, ops_); }
  std::vector<std::string> outputs;

 private:
  struct Image {
    std::string name;
    Shape shape;
  };

  std::uint64_t draw(std::uint64_t least, std::uint64_t most) {
    return least + random_.below(most - least + 1);
  }

  Image declare(const Shape& shape, const std::string& role) {
    const std::string name = fmt::format("t{}", count_++);
    tensors_ += fmt::format(R"("{}": {{"shape": {}, "dtype": "i8", "role": "{}"}},)", name,
                            to_text(shape), role);
    if (role == "output") outputs.push_back(name + ".host");
    return {name, shape};
  }

  Image apply(const std::string& fields, const Shape& shape, const std::string& role = "") {
    Image result = declare(shape, !role.empty() ? role : draw(0, 7) == 0 ? "output" : "temporary");
    ops_ += fmt::format(R"({{{}, "to": "{}"}},)", fields, result.name);
    return result;
  }

  Image window(const Image& input, bool keeps_shape) {
    Shape shape = input.shape;
    Shape kernel;
    Shape stride;
    Shape dilation;
    Shape pad(4);
    for (const std::size_t side : {0, 1}) {
      kernel.push_back(draw(1, 4));
      stride.push_back(keeps_shape || draw(0, 1) == 0 ? 1 : draw(2, 3));
      dilation.push_back(draw(0, 1) == 0 ? 1 : draw(2, 4));
      const std::uint64_t halo = (kernel[side] - 1) * dilation[side];
      pad[side] = draw(0, halo);
      pad[side + 2] = keeps_shape || shape[side + 1] <= halo ? halo - pad[side] : draw(0, halo + 1);
      shape[side + 1] = (shape[side + 1] + pad[side] + pad[side + 2] - halo - 1) / stride[side] + 1;
    }
    const std::string form = fmt::format(R"("stride": {}, "dilation": {}, "pad": {})",
                                         to_text(stride), to_text(dilation), to_text(pad));
    if (draw(0, 3) == 0) {
      return apply(fmt::format(R"("op": "max_pool", "inputs": "{}", "kernel": {}, {})", input.name,
                               to_text(kernel), form),
                   shape);
    }
    if (!keeps_shape) shape[3] = draw(1, 3);
    const Image weights = declare({shape[3], kernel[0], kernel[1], input.shape[3]}, "weights");
    return apply(fmt::format(R"("op": "conv", "input": "{}", "weights": "{}", {})", input.name,
                             weights.name, form),
                 shape);
  }

  Image sum(const Image& a, const Image& b) {
    return apply(fmt::format(R"("op": "add", "inputs": ["{}", "{}"])", a.name, b.name), a.shape);
  }

  Image block(const Image& input) {
    const std::uint64_t kind = draw(0, 4);
    const Shape& shape = input.shape;
    if (kind == 0) return sum(window(window(input, true), true), input);
    if (kind == 1) {
      const Image made = window(input, true);
      return sum(made,
                 declare(draw(0, 1) == 0 ? Shape{shape[2], 1} : Shape{shape[1], 1, 1}, "weights"));
    }
    if (kind != 2) return window(input, false);
    const Image first = window(input, true);
    const Image second = window(first, true);
    const Image both = declare({shape[0], shape[1], shape[2], 2 * shape[3]}, "temporary");
    ops_ += fmt::format(R"({{"op": "copy", "from": "{1}", "to": "{0}[:, :, :, :{3}]"}},
                           {{"op": "copy", "from": "{2}", "to": "{0}[:, :, :, {3}:]"}},)",
                        both.name, first.name, second.name, shape[3]);
    return window(both, false);
  }

  Random& random_;
  std::string tensors_, ops_;
  std::uint64_t count_ = 0;
};

struct Computed {
  std::vector<Interpreter::Numbers> outputs;
  std::uint64_t macs = 0;
  bool has_pieces = false;
  bool has_dilated_tiles = false;
};

Computed compute_windows(const WindowNetwork& network, std::vector<std::string> settings) {
  settings.emplace_back("cores.count=2");
  const Compiled compiled({network.text(), settings});
  Interpreter interpreter;
  Computed computed;
  for (const Task& task : compiled.tasks) {
    computed.has_pieces = computed.has_pieces || task.origin.piece.number != 0;
    if (task.role == Task::Role::open) continue;
    check_operation({task.action});
    interpreter.execute(task.action);
    if (task.action.is_product()) computed.macs += macs_of(task.work());
    const Window& window = task.action.get<Window>();
    computed.has_dilated_tiles = computed.has_dilated_tiles || window.reach(0) > window.kernel[0];
  }
  for (const std::string& name : network.outputs)
    computed.outputs.push_back(interpreter.contents(name));
  return computed;
}

TEST_CASE("depth-first: strips and phases of random windows compute what whole layers do") {
  Random random(19);
  int cut = 0;
  int phased = 0;
  for (int round = 0; round < 60; ++round) {
    const WindowNetwork network(random);
    const std::vector<std::string> settings{
        fmt::format("compile.strip.batch={}", random.below(3)),
        fmt::format("compile.strip.height={}", 2 + random.below(6)),
        fmt::format("compile.strip.width={}", 3 * random.below(4)),
        fmt::format("compile.buffers={}", 1 + random.below(2)),
        fmt::format("compile.fuse={}", random.below(3) != 0),
        fmt::format("compile.phases={}", round % 3 == 0 ? "on" : "off")};
    INFO(network.text() << fmt::format("\n--set {}", fmt::join(settings, " --set ")));
    const Computed whole = compute_windows(network, {"compile.phases=off"});
    const Computed strips = compute_windows(network, settings);
    const bool agrees = strips.outputs == whole.outputs;
    REQUIRE(agrees);
    CHECK(strips.macs == whole.macs);
    CHECK(!whole.has_pieces);
    cut += strips.has_pieces ? 1 : 0;
    phased += whole.has_dilated_tiles && !strips.has_dilated_tiles ? 1 : 0;
  }
  CHECK(cut > 40);
  CHECK(phased > 3);
}

// Three convolutions. The input and the output take 16 KiB, and each result between them 256 KiB.
std::string wide_middle(const std::string& of_second = "", const std::string& later = "") {
  const auto declare = [](const char* name, const char* shape, const char* role) {
    return tensor(name, shape, "auto", "i8", fmt::format(R"("role": "{}")", role));
  };
  return trace(
      declare("x", "1, 64, 64, 4", "input") + declare("y", "1, 64, 64, 4", "output") +
          declare("s", "1, 64, 64, 64", "temporary") + declare("t", "1, 64, 64, 64", "temporary") +
          declare("u", "64, 1, 1, 4", "weights") + declare("v", "64, 3, 3, 1", "weights") +
          declare("w", "4, 1, 1, 64", "weights") + tensor("z", "64", "dram"),
      R"({"op": "conv", "name": "first", "input": "x", "weights": "u", "to": "s"},
                  {"op": "conv", "name": "second", "input": "s", "weights": "v", "to": "t", "groups": 64, "pad": 1)" +
          of_second + R"(}, {"op": "conv", "input": "t", "weights": "w", "to": "y"},)" + later);
}

std::vector<std::string> on_slow_dram(std::vector<std::string> settings) {
  settings.insert(settings.begin(), {"dram.channels=1", "l2.size=192KiB"});
  return settings;
}

std::size_t cut_operations(const Experiment& experiment) {
  return std::ranges::count_if(Compiled(experiment).tasks, [](const Task& task) {
    return task.origin.piece.of != 0 && task.origin.piece.number == 0;
  });
}

TEST_CASE("depth-first: activations that do not fit stay out of DRAM, and layers keep their rows") {
  const std::vector<Result> results =
      run_all({{wide_middle(), on_slow_dram({"compile.depth_first=false"})},
               {wide_middle(), on_slow_dram({}), {}, plain_machine(), true},
               {wide_middle(), on_slow_dram({"host.launch=1ms"})}});
  const Result& whole = results[0];
  const Result& strips = results[1];
  CHECK(memory(whole, "dram").traffic.writes.bytes == 32_KiB + 512_KiB);
  // The upload and the output are written there, and so may be rows of a halo.
  CHECK(memory(strips, "dram").traffic.writes.bytes < 32_KiB + 64_KiB);
  CHECK(strips.time < whole.time);
  REQUIRE(strips.ops.size() == 5);
  for (std::size_t i = 0; i < 5; ++i) {
    CHECK(strips.ops[i].name == whole.ops[i].name);
    CHECK(strips.ops[i].op == whole.ops[i].op);
    CHECK(strips.ops[i].macs == whole.ops[i].macs);
  }
  CHECK(op(strips, "second").macs == 64UL * 64 * 64 * 9);
  // The host launches two transfers and three layers.
  CHECK(to_ns(results[2].time) == Approx(5e6).margin(1e5));
}

TEST_CASE("depth-first: nothing is cut where the activations fit") {
  const auto cut = [](std::vector<std::string> settings) {
    return cut_operations({wide_middle(), on_slow_dram(std::move(settings))});
  };
  CHECK(cut({}) == 3);
  CHECK(cut({"l2.size=1MiB"}) == 0);
  CHECK(cut({"l2.size=1MiB", "l2.mode=cache"}) == 0);
  CHECK(cut({"l2.size=256KiB", "l2.mode=cache"}) > 0);
  // Two thirds of the L1s hold the two results together.
  CHECK(cut({"cores.count=1"}) == 0);
  CHECK(cut({"cores.reaches_other_l1=true", "cores.l1.size=256KiB"}) == 0);
  CHECK(cut({"compile.activations_in=[]"}) == 0);
}

TEST_CASE("depth-first: a batch that the L1s cannot hold goes through them image by image") {
  std::string batch = wide_middle();
  boost::replace_all(batch, "[1, 64, 64", "[8, 64, 64");
  const Result result = run_one(
      {batch,
       {"dram.channels=1", "l2=null", "cores.reaches_other_l1=true", "cores.l1.size=512KiB"},
       {},
       plain_machine(),
       true});
  CHECK(memory(result, "dram").traffic.writes.bytes == 32_KiB * 8);
  CHECK(op(result, "second").macs == 8UL * 64 * 64 * 64 * 9);
}

TEST_CASE("depth-first: the order and the choices of a layer hold for all its pieces") {
  const std::vector<std::string> forced{"compile.strip.height=16"};
  CHECK(cut_operations({wide_middle(), forced}) == 3);
  CHECK(cut_operations({wide_middle(R"(, "after": "first")"), forced}) == 2);
  CHECK(cut_operations({wide_middle(R"(, "stream": 1)"), forced}) == 0);
  CHECK(cut_operations({wide_middle(), {forced[0], "compile.ops.first.depth_first=false"}}) == 2);

  // A tile of the second layer is the only product with a halo.
  const Compiled compiled({wide_middle(), {forced[0], "compile.ops.second.tile.height=1"}});
  std::uint64_t tiles = 0;
  for (const Task& task : compiled.tasks) {
    if (task.role != Task::Role::part || task.action.get<Window>().kernel[0] != 3) continue;
    CHECK(task.action.output.shape()[1] == 1);
    ++tiles;
  }
  CHECK(tiles >= 64);

  const Result result = run_one(
      {wide_middle(
           "", R"({"op": "relu", "name": "late", "after": "second", "inputs": "z", "to": "z"})"),
       forced});
  CHECK(op(result, "second").start < op(result, "first").end);
  CHECK(op(result, "late").start >= op(result, "second").end);
}

TEST_CASE("depth-first: compile shows a row for each layer, with its strips") {
  const Outcome shown = run_program(
      {"compile", "generic", scratch_json(wide_middle()), "--set", "compile.strip.height=16"});
  CHECK(std::ranges::count(shown.out, '\n') == 4);
  CHECK_THAT(shown.out, Contains("depth-first in 4 strips of up to [1, 16, 64, 64]"));
  // The halo makes the later layers lag by a row.
  CHECK_THAT(shown.out, Contains("depth-first in 5 strips of up to [1, 16, 64, 4]"));
}

TEST_CASE("depth-first: strips too small to hold in memory are refused") {
  const std::string shape = "1, 2000, 2000, 1";
  const std::string layers = trace(
      tensor("x", shape, "dram") + tensor("t", shape, "auto") + tensor("y", shape, "dram"),
      R"({"op": "max_pool", "inputs": "x", "to": "t", "kernel": 1}, {"op": "max_pool", "inputs": "t", "to": "y", "kernel": 1})");
  CHECK_THROWS_WITH(Compiled({layers, {"compile.strip.height=1", "compile.strip.width=1"}}),
                    Contains("into 8000000 pieces"));
}

// The bytes of `x` that tiles load, for a 3 x 3 convolution without padding.
Bytes loaded_of_dilated(const std::string& form, const std::string& result,
                        std::vector<std::string> settings) {
  settings.insert(settings.end(), {"cores.count=1", "compile.staging=off", "dram.channels=1"});
  const Compiled compiled(
      {trace(tensor("x", "1, 48, 48, 64", "dram") + tensor("w", "16, 3, 3, 64", "dram") +
                 tensor("y", result, "dram"),
             R"({"op": "conv", "input": "x", "weights": "w", "to": "y", )" + form + "}"),
       settings});
  Bytes loaded;
  for (const Task& task : compiled.tasks) {
    if (task.action.is(ops::copy) && task.action.inputs[0].tensor().name == "x")
      loaded += task.action.moved_bytes();
  }
  return loaded;
}

TEST_CASE("dilation: a tile loads no gaps of its halo") {
  const auto loaded = [](const char* phases) {
    return loaded_of_dilated(R"("dilation": [8, 1])", "1, 32, 46, 16",
                             {"compile.tile.height=2", "compile.tile.width=46", "compile.tile.n=16",
                              std::string("compile.phases=") + phases});
  };
  // Each of 16 tiles spans 2 + 16 rows, but needs only 2 + 2 once its rows lie 8 apart.
  constexpr Bytes row{48UL * 64};
  CHECK(loaded("off") == row * (16UL * 18));
  CHECK(loaded("auto") == row * (16UL * 4));
  // With a stride as large as the dilation, every other row and column is never read.
  CHECK(loaded_of_dilated(R"("dilation": 2, "stride": 2)", "1, 22, 22, 16",
                          {"compile.tile.height=22", "compile.tile.width=22"}) ==
        Bytes{24UL * 24 * 64});
}

TEST_CASE("dilation: a kernel whose halo does not fit L1 runs in phases") {
  const auto loaded = [](const char* phases) {
    return loaded_of_dilated(
        R"("dilation": 20)", "1, 8, 8, 16",
        {"cores.l1.size=32KiB", "compile.tile.k=64", std::string("compile.phases=") + phases});
  };
  CHECK_THROWS_WITH(loaded("off"), Contains("does not fit"));
  // It may split only the rows, and then loads 3 of them for each row of the result.
  CHECK(loaded("auto") <= Bytes{8UL * 3 * 48 * 64});
}

}  // namespace
}  // namespace millrace::test
