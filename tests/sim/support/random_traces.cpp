#include "tests/sim/support/random_traces.hpp"

#include <fmt/format.h>

#include <array>

#include "tests/sim/support/lab.hpp"

namespace millrace::test {
namespace {

using Numbers = std::vector<std::uint64_t>;

std::uint64_t between(Random& random, std::uint64_t least, std::uint64_t most) {
  return least + random.below(most - least + 1);
}

std::string one_of(Random& random, const std::vector<std::string>& options) {
  return options[random.below(options.size())];
}

std::string listed(const Numbers& numbers) {
  return fmt::format("{}", fmt::join(numbers, ", "));
}

// A random box of these extents in a cube of 12, with steps where they fit.
std::string box(Random& random, const Numbers& extents) {
  std::vector<std::string> axes;
  for (const std::uint64_t extent : extents) {
    const std::uint64_t step = extent <= 6 ? between(random, 1, 2) : 1;
    const std::uint64_t reach = (extent - 1) * step + 1;
    const std::uint64_t begin = between(random, 0, 12 - reach);
    axes.push_back(fmt::format("{}:{}:{}", begin, begin + reach, step));
  }
  return fmt::format("[{}]", fmt::join(axes, ", "));
}

}  // namespace

RandomCompute::RandomCompute(Random& random) {
  const std::string dtype = one_of(random, {"i8", "i8", "bf16", "i4", "f32"});
  const auto declare = [&](const std::string& name, const Numbers& shape) {
    tensors += tensor(name, listed(shape), one_of(random, {"dram", "l2"}), dtype);
  };
  const auto draw = [&](const Numbers& mosts) {
    Numbers values;
    for (const std::uint64_t most : mosts) values.push_back(between(random, 1, most));
    return values;
  };

  Numbers result;
  const std::uint64_t kind = random.below(4);
  if (kind == 0) {
    const Numbers size = draw({3, 70, 300, 70});  // batches, M, K, N
    declare("a", {size[0], size[1], size[2]});
    declare("b",
            random.below(2) == 0 ? Numbers{size[2], size[3]} : Numbers{size[0], size[2], size[3]});
    result = {size[0], size[1], size[3]};
    macs = size[0] * size[1] * size[2] * size[3];
    op = R"("op": "matmul", "a": "a", "b": "b")";
  } else if (kind == 1) {
    result = draw({9, 30, 40});
    declare("a", result);
    declare("b", {result[1], 1});
    op = R"("op": "mul", "inputs": ["a", "b"])";
  } else {
    const Numbers window = draw({3, 3, 2, 2});          // kernel height and width, stride, dilation
    const Numbers size = draw({2, 14, 14, 3, 12, 12});  // batch, height, width, groups, ins, outs
    const std::uint64_t pad = random.below(3);
    const auto side = [&](std::size_t i) {
      return (size[1 + i] + 4 + 2 * pad - (window[i] - 1) * window[3] - 1) / window[2] + 1;
    };
    declare("a", {size[0], size[1] + 4, size[2] + 4, size[3] * size[4]});
    result = {size[0], side(0), side(1), size[3] * size[kind == 2 ? 5 : 4]};
    op = fmt::format(R"("stride": {}, "dilation": {}, "pad": {}, )", window[2], window[3], pad);
    if (kind == 2) {
      declare("b", {result[3], window[0], window[1], size[4]});
      macs = result[0] * result[1] * result[2] * result[3] * window[0] * window[1] * size[4];
      op += fmt::format(R"("op": "conv", "input": "a", "weights": "b", "groups": {})", size[3]);
    } else {
      op += fmt::format(R"("op": "max_pool", "inputs": "a", "kernel": [{}, {}])", window[0],
                        window[1]);
    }
  }
  declare("y", result);
  declare("bias", {result.back()});
  const std::string extra = one_of(
      random,
      {"", R"(, "accumulate": true)", R"(, "then": [{"op": "add", "inputs": "bias"}, "relu"])"});
  op = "{" + op + R"(, "to": "y")" + extra + "}";
}

std::string random_moves(Random& random, std::size_t count) {
  const std::array memories{"host", "dram", "dram", "l2", "l1:0", "l1:1"};
  std::string tensors =
      tensor("drawn", "12", "dram", "i16", R"("values": {"zipf": 1})") +
      tensor("listed", "12", "l2", "i64", R"("values": [3, 3, 0, 11, 7, 3, 1, 2, 9, 9, 4, 5])");
  for (std::size_t i = 0; i < memories.size(); ++i) {
    tensors += tensor(fmt::format("t{}", i), "12, 12, 12", memories[i], "i16");
  }
  std::string ops;
  while (count-- > 0) {
    const std::uint64_t from = random.below(memories.size());
    const std::uint64_t to = (from + between(random, 1, memories.size() - 1)) % memories.size();
    const Numbers size{between(random, 1, 6), between(random, 1, 12), between(random, 1, 12)};
    const std::string part = box(random, size);
    const std::string table = box(random, {12, size[1], size[2]});
    const std::string indices = one_of(random, {"drawn", "listed"}) + box(random, {size[0]});
    const std::uint64_t kind = random.below(4);
    if (kind == 0) {
      ops += fmt::format(R"({{"op": "gather", "table": "t{}{}", "indices": "{}", "to": "t{}{}"}},)",
                         from, table, indices, to, part);
    } else if (kind == 1) {
      ops +=
          fmt::format(R"({{"op": "scatter", "from": "t{}{}", "indices": "{}", "table": "t{}{}"}},)",
                      from, part, indices, to, table);
    } else {
      Numbers order{0, 1, 2};
      if (kind == 2) std::swap(order[random.below(2)], order[between(random, 1, 2)]);
      ops += fmt::format(
          R"({{"op": "copy", "from": "t{}{}", "to": "t{}{}", "permute": [{}]}},)", from, part, to,
          box(random, {size[order[0]], size[order[1]], size[order[2]]}), listed(order));
    }
  }
  return trace(tensors, ops);
}

}  // namespace millrace::test
