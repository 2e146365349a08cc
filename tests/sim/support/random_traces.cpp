#include "tests/sim/support/random_traces.hpp"

#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>

#include "models/core/vector_functions.hpp"
#include "tests/sim/support/lab.hpp"
#include "tests/support/seeds.hpp"

namespace millrace::test {
namespace {

using Numbers = std::vector<std::uint64_t>;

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

// The tensors t0, t1 and so on, and indices into them.
std::string cubes(const std::vector<std::string>& memories, const std::string& drawn_in,
                  const std::string& listed_in) {
  std::string tensors = tensor("drawn", "12", drawn_in, "i16", R"("values": {"zipf": 1})") +
                        tensor("listed", "12", listed_in, "i64",
                               R"("values": [3, 3, 0, 11, 7, 3, 1, 2, 9, 9, 4, 5])");
  for (std::size_t i = 0; i < memories.size(); ++i) {
    tensors += tensor(fmt::format("t{}", i), "12, 12, 12", memories[i], "i16");
  }
  return tensors;
}

Numbers box_size(Random& random) {
  return {between(random, 1, 6), between(random, 1, 12), between(random, 1, 12)};
}

Numbers shuffled_axes(Random& random) {
  Numbers order{0, 1, 2};
  const std::uint64_t first = random.below(2);
  std::swap(order[first], order[between(random, 1, 2)]);
  return order;
}

Numbers permuted(const Numbers& size, const Numbers& order) {
  return {size[order[0]], size[order[1]], size[order[2]]};
}

// The members of a copy, gather or scatter from one cube to another.
std::string random_move(Random& random, std::size_t from, std::size_t to) {
  const Numbers size = box_size(random);
  const std::string part = box(random, size);
  const std::string table = box(random, {12, size[1], size[2]});
  std::string indices = one_of(random, {"drawn", "listed"});
  indices += box(random, {size[0]});
  const std::uint64_t kind = random.below(4);
  if (kind == 0) {
    return fmt::format(R"("op": "gather", "table": "t{}{}", "indices": "{}", "to": "t{}{}")", from,
                       table, indices, to, part);
  }
  if (kind == 1) {
    return fmt::format(R"("op": "scatter", "from": "t{}{}", "indices": "{}", "table": "t{}{}")",
                       from, part, indices, to, table);
  }
  const Numbers order = kind == 2 ? shuffled_axes(random) : Numbers{0, 1, 2};
  return fmt::format(R"("op": "copy", "from": "t{}{}", "to": "t{}{}", "permute": [{}])", from, part,
                     to, box(random, permuted(size, order)), listed(order));
}

class TraceMaker {
 public:
  TraceMaker(Random& random, const RandomMachine& machine)
      : random_(random), machine_(machine), memories_(machine.shared) {
    const std::string& home = machine.shared[0];
    memories_.insert(memories_.end(),
                     {home, "l1:0", "l1:0", fmt::format("l1:{}", machine.cores - 1)});
    for (std::uint64_t i = 1; machine.networks != 0 && i + 1 < machine.cores; ++i)
      memories_.push_back(fmt::format("l1:{}", i));
    if (machine.has_host) memories_.emplace_back("host");
    for (const int i : {0, 1}) {
      tensors_ += tensor(fmt::format("pinned{}", i), "144", home, "i16",
                         fmt::format(R"("address": {})", 3950 + 102 * i));
    }
    tensors_ += cubes(memories_, home, home);
    for (std::size_t i = 0; i < memories_.size(); ++i) {
      tensors_ +=
          fmt::format(R"("image{0}": {{"shape": [1, 12, 12, 12], "reshapes": "t{0}"}},)", i);
    }
    for (int i = 0; i < 3 && machine.has_host; ++i) {
      tensors_ += tensor(fmt::format("m{}", i), "7, 99", "host", "i8",
                         fmt::format(R"("mirror": "{}")", home));
    }
    for (std::uint64_t count = between(random, 1, 30); count > 0; --count) add_any();
    add_move();  // so that the checkers see traffic
  }

  std::string text() const { return trace(tensors_, ops_); }
  std::uint64_t macs() const { return macs_; }

 private:
  struct Pair {
    std::size_t from, to;
  };

  void add_any() {
    if (machine_.networks != 0 && one_in(random_, 5)) return add_multicast();
    const std::uint64_t kind = random_.below(17);
    if (kind < 6) return add_move();
    if (kind < 8) return add_vector();
    if (kind < 10) return add_accesses();
    if (kind == 10) return add_core_copy();
    if (kind == 11) return add_pooled_gather();
    if (kind == 12 && computes_ < 2) return add_compute();
    if (kind == 13 && machine_.has_host) return add_mirrored();
    if (kind == 14) return add_repeat();
    if (kind == 15) return add_pinned();
    if (one_in(random_, 2)) return add_attention();
    add_wait();
  }

  void add(const std::string& members) {
    std::string order;
    if (one_in(random_, 4)) order += fmt::format(R"(, "stream": {})", random_.below(2));
    if (named_ > 0 && one_in(random_, 4)) {
      order += fmt::format(R"(, "after": "op{}")", random_.below(named_));
    }
    if (machine_.networks != 0 && one_in(random_, 8))
      order += fmt::format(R"(, "not_before": "{} cycles")", random_.below(3000));
    ops_ += fmt::format(R"({{{}, "name": "op{}"{}}},)", members, named_++, order);
  }

  bool is_l1(std::size_t cube) const { return memories_[cube].starts_with("l1"); }

  // Two cubes that one DMA engine reaches, or with `by_core`, one core by itself.
  Pair pair(bool by_core) {
    while (true) {
      const Pair cubes{random_.below(memories_.size()), random_.below(memories_.size())};
      const std::string& from = memories_[cubes.from];
      const std::string& to = memories_[cubes.to];
      const bool is_free = machine_.is_open && !by_core;
      const bool is_near = from == "host" || to == "host"
                               ? !by_core && (from == memories_[0] || to == memories_[0])
                               : from == to || !is_l1(cubes.from) || !is_l1(cubes.to);
      if (cubes.from != cubes.to && (is_free || is_near)) return cubes;
    }
  }

  std::string core_of(Pair cubes) {
    const std::size_t cube = is_l1(cubes.from) ? cubes.from : cubes.to;
    return is_l1(cube) ? memories_[cube].substr(3) : std::to_string(random_.below(machine_.cores));
  }

  std::string view(std::size_t cube, const Numbers& size) {
    return fmt::format(R"("t{}{}")", cube, box(random_, size));
  }

  void add_move() {
    const auto [from, to] = pair(false);
    std::string move = random_move(random_, from, to);
    if (one_in(random_, 4) && memories_[from] != "host" && memories_[to] != "host") {
      move += fmt::format(R"(, "via": "core{}")", core_of({from, to}));
    }
    add(move + any_network());
  }

  std::string any_network() {
    return machine_.networks == 0
               ? ""
               : fmt::format(R"(, "network": {})", random_.below(machine_.networks));
  }

  void add_multicast() {
    const std::size_t from = pair(true).from;
    const Numbers size = box_size(random_);
    const std::string part = box(random_, size);
    std::vector<std::string> destinations;
    for (std::size_t cube = 0; cube < memories_.size(); ++cube) {
      if (cube != from && memories_[cube] != "host" && !one_in(random_, 3))
        destinations.push_back(fmt::format(R"("t{}{}")", cube, part));
    }
    if (destinations.size() < 2) return;
    const std::string source = view(from, size);
    add(fmt::format(R"("op": "copy", "from": {}, "to": [{}]{})", source,
                    fmt::join(destinations, ", "), any_network()));
  }

  std::string access_fields() {
    const std::string size = one_of(random_, {"2", "24", "64", "288"});
    return fmt::format(R"("size": {}, "in_flight": {})", size, between(random_, 1, 20));
  }

  void add_core_copy() {
    const Pair cubes = pair(true);
    const Numbers size = box_size(random_);
    const std::vector<std::string> fields{view(cubes.from, size), view(cubes.to, size),
                                          core_of(cubes), access_fields()};
    add(fmt::format(R"("op": "copy", "from": {}, "to": {}, "via": "core:{}", {})", fields[0],
                    fields[1], fields[2], fields[3]));
  }

  void add_accesses() {
    const std::size_t cube = pair(true).from;
    const std::vector<std::string> fields{
        one_of(random_, {"read", "write"}), core_of({cube, cube}), access_fields(),
        one_of(random_, {R"("pattern": "sequential")", R"("pattern": "random")",
                         R"("pattern": "dependent")", R"("stride": 300)", R"("rate": "3 GB/s")"})};
    add(fmt::format(R"("op": "{}", "tensor": "t{}[2:9]", "core": {}, {}, {}, "count": {})",
                    fields[0], cube, fields[1], fields[2], fields[3], between(random_, 1, 100)));
  }

  void add_pooled_gather() {
    const auto [from, to] = pair(true);
    add(fmt::format(
        R"("op": "gather", "table": "t{}[:, 3]", "indices": "drawn", "to": "t{}[2, 0:4]", {})",
        from, to, one_of(random_, {R"("pool": 3)", R"("offsets": [0, 1, 1, 7])"})));
  }

  void add_vector() {
    const VectorFunction& function = vector_functions[random_.below(vector_functions.size())];
    const auto [from, to] = pair(true);
    const Numbers size = box_size(random_);
    std::vector<std::string> inputs;
    while (inputs.size() < function.min_inputs) inputs.push_back(view(from, size));
    std::string result = view(to, size);
    if (function.form == VectorForm::window) {
      inputs = {fmt::format(R"("image{}")", from)};
      result = fmt::format(R"("image{}[:, :6, 6:]", "kernel": 3, "stride": 2, "pad": 1)", to);
    } else if (function.form == VectorForm::global_window) {
      inputs = {fmt::format(R"("image{}")", from)};
      result = fmt::format(R"("image{}[:, 4, 5]")", to);
    } else if (function.form == VectorForm::reducing) {
      Numbers reduced = size;
      reduced[random_.below(3)] = 1;
      result = view(to, reduced);
    } else if (function.form == VectorForm::permuting) {
      const Numbers order = shuffled_axes(random_);
      result =
          fmt::format(R"({}, "permute": [{}])", view(to, permuted(size, order)), listed(order));
    } else if (function.form == VectorForm::bags) {
      return add_pooled_gather();
    }
    add(fmt::format(R"("op": "{}", "inputs": [{}], "to": {})", function.name,
                    fmt::join(inputs, ", "), result));
  }

  void add_compute() {
    const RandomCompute compute(random_, machine_.shared, fmt::format("c{}", computes_++));
    tensors_ += compute.tensors;
    ops_ += compute.op + ",";
    macs_ += compute.macs;
  }

  void add_attention() {
    const auto [from, to] = pair(true);
    const Numbers size = box_size(random_);  // KV heads, queries, head size
    add(fmt::format(
        R"("op": "attention", "q": "image{0}[:, :{2}, :{4}, :{5}]", "k": "image{0}[:, :{3}, :, :{5}]",
                       "v": "image{0}[:, 6:{6}, :, 5:]", "to": "image{1}[:, :{2}, :{4}, :7]", "causal": true)",
        from, to, 2 * size[0], size[0], size[1], size[2], 6 + size[0]));
    // The last query sees 12 keys, and each earlier one a key less.
    macs_ += size[0] * size[1] * (25 - size[1]) * (size[2] + 7);
  }

  // Each of these is right whichever copy is current.
  void add_mirrored() {
    const std::string upload = R"({{"op": "prefetch", "tensor": "{0}", "to": "device"}},)";
    const std::string download = R"({{"op": "fetch", "tensor": "{0}", "to": "host"}},)";
    const std::string write = R"({{"op": "relu", "inputs": "{0}", "to": "{0}"}},)";
    const std::string steps =
        one_of(random_, {upload + write, upload + R"({{"op": "wait", "stream": 0}},)",
                         download + R"({{"op": "cache", "tensor": "{0}"}},)" + upload + write,
                         download + R"({{"op": "written", "tensor": "{0}", "on": "host"}},)",
                         upload + download + R"({{"op": "free", "tensor": "{0}"}},)",
                         R"({{"op": "allocate", "tensor": "{0}"}},)"});
    ops_ += fmt::format(fmt::runtime(steps), fmt::format("m{}", random_.below(3)));
  }

  // Two tensors that share some of their bytes, across 4 KiB.
  void add_pinned() {
    const std::string pinned = fmt::format("pinned{}", random_.below(2));
    const std::string row = fmt::format("t0[{}]", random_.below(12));
    const bool stores = one_in(random_, 2);
    add(fmt::format(R"("op": "copy", "from": "{}", "to": "{}")", stores ? row : pinned,
                    stores ? pinned : row));
  }

  void add_repeat() {
    const auto [from, to] = pair(false);
    add(fmt::format(R"("op": "repeat", "count": 3, "ops": [{{{}}}])",
                    random_move(random_, from, to)));
  }

  void add_wait() {
    if (one_in(random_, 3)) {
      ops_ += R"({"op": "barrier"},)";
    } else {
      add(fmt::format(R"("op": "pause", "time": "{} ns", "writes": "t0")",
                      between(random_, 1, 5000)));
    }
  }

  Random& random_;
  const RandomMachine& machine_;
  std::vector<std::string> memories_;  // of each cube
  std::string tensors_, ops_;
  std::uint64_t named_ = 0, computes_ = 0, macs_ = 0;
};

}  // namespace

RandomCompute::RandomCompute(Random& random) : RandomCompute(random, {"dram", "l2"}, "") {}

RandomCompute::RandomCompute(Random& random, const std::vector<std::string>& memories,
                             const std::string& prefix) {
  const std::string dtype = one_of(random, {"i8", "i8", "bf16", "i4", "f32"});
  const auto declare = [&](const std::string& name, const Numbers& shape) {
    tensors += tensor(prefix + name, listed(shape), one_of(random, memories), dtype);
  };
  const auto draw = [&](const Numbers& mosts) {
    Numbers values;
    for (const std::uint64_t most : mosts) {
      values.push_back(between(random, 1, prefix.empty() || most < 12 ? most : most / 2));
    }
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
    op = R"("op": "matmul", "a": "@a", "b": "@b")";
  } else if (kind == 1) {
    result = draw({9, 30, 40});
    declare("a", result);
    declare("b", {result[1], 1});
    op = R"("op": "mul", "inputs": ["@a", "@b"])";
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
      op += fmt::format(R"("op": "conv", "input": "@a", "weights": "@b", "groups": {})", size[3]);
    } else {
      op += fmt::format(R"("op": "max_pool", "inputs": "@a", "kernel": [{}, {}])", window[0],
                        window[1]);
    }
  }
  declare("y", result);
  declare("bias", {result.back()});
  const std::string extra = one_of(
      random,
      {"", R"(, "accumulate": true)", R"(, "then": [{"op": "add", "inputs": "@bias"}, "relu"])"});
  op = boost::replace_all_copy("{" + op + R"(, "to": "@y")" + extra + "}", "@", prefix);
}

std::string random_moves(Random& random, std::size_t count) {
  const std::vector<std::string> memories{"host", "dram", "dram", "l2", "l1:0", "l1:1"};
  std::string ops;
  while (count-- > 0) {
    const std::uint64_t from = random.below(memories.size());
    const std::uint64_t to = (from + between(random, 1, memories.size() - 1)) % memories.size();
    ops += "{" + random_move(random, from, to) + "},";
  }
  return trace(cubes(memories, "dram", "l2"), ops);
}

RandomTrace::RandomTrace(Random& random, const RandomMachine& machine) {
  const TraceMaker maker(random, machine);
  text = maker.text();
  macs = maker.macs();
}

}  // namespace millrace::test
