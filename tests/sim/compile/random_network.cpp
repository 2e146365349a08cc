#include "tests/sim/compile/random_network.hpp"

#include <fmt/format.h>

namespace millrace::test {
namespace {

class NetworkMaker {
 public:
  explicit NetworkMaker(Random& random) : random_(random), dtype_(pick({"i8", "bf16", "f32"})) {
    current_ = declare({between(1, 2), between(4, 12), between(4, 12), 4 * between(1, 6)}, "input");
    for (std::uint64_t layers = between(2, 6); layers > 0; --layers) add_layer();
    tensors_ += fmt::format(R"("out": {{"shape": {}, "dtype": "{}", "role": "output"}},)",
                            to_text(current_.shape), dtype_);
    ops_ += fmt::format(R"({{"op": "gelu", "inputs": "{}", "to": "out"}})", current_.name);
  }

  std::string text() const { return trace(tensors_, ops_); }

  std::uint64_t between(std::uint64_t least, std::uint64_t most) {
    return least + random_.below(most - least + 1);
  }
  std::string pick(const std::vector<std::string>& options) {
    return options[random_.below(options.size())];
  }

 private:
  struct Value {
    std::string name;
    Shape shape;
  };

  Value declare(const Shape& shape, const std::string& role = "temporary") {
    Value value{fmt::format("t{}", count_++), shape};
    tensors_ += fmt::format(R"("{}": {{"shape": {}, "dtype": "{}", "role": "{}"}},)", value.name,
                            to_text(shape), dtype_, role);
    return value;
  }

  Value reshape(const Value& from, const Shape& shape) {
    Value value{fmt::format("t{}", count_++), shape};
    tensors_ += fmt::format(R"("{}": {{"shape": {}, "reshapes": "{}"}},)", value.name,
                            to_text(shape), from.name);
    return value;
  }

  Value apply(const std::string& fields, const Shape& shape) {
    Value result = declare(shape);
    ops_ += fmt::format(R"({{{}, "to": "{}"}},)", fields, result.name);
    return result;
  }

  Value conv(const Value& input, std::uint64_t outs, std::uint64_t stride) {
    const Shape& in = input.shape;
    const std::uint64_t groups = in[3] % 4 == 0 && outs % 4 == 0 && between(0, 2) == 0 ? 4 : 1;
    const std::uint64_t kernel = 2 * between(0, 1) + 1;
    const std::uint64_t dilation = between(1, 2);
    const Value weights = declare({outs, kernel, kernel, in[3] / groups}, "weights");
    return apply(
        fmt::format(
            R"("op": "conv", "input": "{}", "weights": "{}", "groups": {}, "stride": {}, "dilation": {}, "pad": {})",
            input.name, weights.name, groups, stride, dilation, kernel / 2 * dilation),
        {in[0], ceil_div(in[1], stride), ceil_div(in[2], stride), outs});
  }

  Value add(const Value& a, const Value& b) {
    return apply(fmt::format(R"("op": "add", "inputs": ["{}", "{}"])", a.name, b.name), b.shape);
  }

  Value unary(const std::string& op, const Value& input, const Shape& shape,
              const std::string& more = "") {
    return apply(fmt::format(R"("op": "{}", "inputs": "{}"{})", op, input.name, more), shape);
  }

  Value dense(const Value& input) {
    const Shape& in = input.shape;
    const std::uint64_t n = 4 * between(1, 12);
    const bool transposes = between(0, 1) == 0;
    const Value weights = declare(transposes ? Shape{n, in[3]} : Shape{in[3], n}, "weights");
    const Value rows = reshape(input, {in[0], in[1] * in[2], in[3]});
    const Value product =
        apply(fmt::format(R"("op": "matmul", "a": "{}", "b": "{}", "transpose_b": {})", rows.name,
                          weights.name, transposes),
              {in[0], in[1] * in[2], n});
    return reshape(add(declare({n}, "weights"), product), {in[0], in[1], in[2], n});
  }

  Value concat(const Value& input) {
    const Value branch = conv(input, 8, 1);
    Shape shape = input.shape;
    shape[3] += 8;
    Value both = declare(shape);
    ops_ += fmt::format(
        R"({{"op": "copy", "from": "{1}", "to": "{0}[:, :, :, :8]"}}, {{"op": "copy", "from": "{2}", "to": "{0}[:, :, :, 8:]"}},)",
        both.name, branch.name, input.name);
    return both;
  }

  void add_layer() {
    const Value in = current_;
    const Shape& shape = in.shape;
    const std::uint64_t kind = between(0, 7);
    if (kind <= 1) {
      const std::uint64_t stride = between(1, 2);
      const Value sums = conv(in, 4 * between(1, 8), stride);
      current_ = unary("relu", add(declare({sums.shape[3]}, "weights"), sums), sums.shape);
    } else if (kind == 2) {
      current_ = add(in, conv(conv(in, 8, 1), shape[3], 1));
    } else if (kind == 3) {
      current_ = dense(in);
    } else if (kind == 4) {
      current_ = concat(in);
    } else if (kind == 5) {
      current_ = unary("max_pool", in, shape, R"(, "kernel": 3, "stride": 1, "pad": 1)");
    } else if (kind == 6) {
      current_ = unary("transpose", in, {shape[0], shape[3], shape[1], shape[2]},
                       R"(, "permute": [0, 3, 1, 2])");
    } else {
      current_ = add(unary("reduce_sum", in, {shape[0], 1, 1, shape[3]}), in);
    }
  }

  Random& random_;
  std::string dtype_, tensors_, ops_;
  std::uint64_t count_ = 0;
  Value current_;
};

}  // namespace

Experiment random_network(Random& random) {
  NetworkMaker maker(random);
  Experiment experiment{maker.text()};
  const std::uint64_t cores = maker.between(1, 4);
  const auto set = [&](const std::string& key, const std::vector<std::string>& options) {
    experiment.settings.push_back(key + "=" + maker.pick(options));
  };
  set("cores.count", {std::to_string(cores)});
  set("cores.l1.size", {"8KiB", "16KiB", "64KiB"});
  set("l2.size", {"4KiB", "16KiB", "1MiB"});
  set("dma.packet", {"16B", "4KiB"});
  set("cores.engines.matrix.rows", {"4", "16"});
  set("cores.engines.matrix.columns", {"4", "16"});
  set("cores.engines.matrix.dataflow", {"ws", "ws", "is", "os"});
  set("cores.engines.matrix.overlap_folds", {"true", "true", "false"});
  set("compile.buffers", {"1", "2", "3"});
  set("compile.tile.k", {"0", "0", "4"});
  set("compile.split_k", {"0", "0", "3"});
  set("compile.keep_sums", {"true", "false"});
  set("compile.staging", {"auto", "on", "off"});
  set("compile.instances", {std::to_string(maker.between(1, cores))});
  set("compile.loader.schedule", {"auto", "auto", "single", "multi", "ordered"});
  set("compile.loader.by", {"core", "dma"});
  set("compile.loader.pattern_a", {"cyclic", "strided", "tilewise", "ordered"});
  // The ordered schedule interleaves by keeping `a` in registers, which hold no numbers here.
  const bool is_ordered = experiment.settings.rbegin()[2].ends_with("ordered");
  set("compile.loader.interleave", {"false", is_ordered ? "false" : "true"});
  set("compile.loader.tile", {"4"});
  set("compile.loader.lanes", {"2", "32"});
  set("compile.loader.barrier", {"0", "7ns"});
  set("compile.strip.batch", {"0", "0", "0", "1"});
  set("compile.strip.height", {"0", "0", "3"});
  set("compile.strip.width", {"0", "0", "0", "5"});
  set("compile.phases", {"auto", "on"});
  set("cores.reaches_other_l1", {"true", "false"});
  set("fabric.multicast", {"true", "false"});
  experiment.params = {"iterations=" + maker.pick({"1", "1", "3"})};
  return experiment;
}

}  // namespace millrace::test
