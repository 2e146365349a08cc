#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "models/core/vector_functions.hpp"
#include "sim/ir/view.hpp"

namespace millrace {

class Node;

enum class OpKind {
  copy,     // inputs: from
  gather,   // inputs: table, indices, and perhaps offsets
  scatter,  // inputs: from, indices; the output is the table
  conv,     // inputs: input, weights, then any scales and zero points of the weights
  matmul,   // inputs: a, b, then any scales and zero points of b
  vector,
  read,   // inputs: tensor
  write,  // the output is the tensor
  // The rest take no unit, and only a pause takes time.
  initialize,  // gives a tensor its declared values
  barrier,
  wait,
  pause,
  begin,  // of a group, whose operations are the parts of one
  end,
  // inputs: the mirrored tensor
  prefetch,
  fetch,
  written,
  allocate,
  cache,
  free,
};

// In the order of OpKind. Users cannot write those without a name.
inline constexpr auto op_names = std::to_array<std::string_view>(
    {"copy",     "gather", "scatter", "conv",     "matmul", "",      "read",
     "write",    "",       "barrier", "wait",     "pause",  "begin", "end",
     "prefetch", "fetch",  "written", "allocate", "cache",  "free"});

enum class Pattern { sequential, strided, random, dependent };
inline constexpr auto pattern_names =
    std::to_array<std::string_view>({"sequential", "strided", "random", "dependent"});

// A core's own loads or stores, at places `stride` apart.
struct Accesses {
  Pattern pattern = Pattern::sequential;
  Bytes size;
  Bytes stride;
  std::uint64_t count = 0;
  std::uint64_t in_flight = 0;
  std::uint64_t seed = 0;
  std::optional<Bandwidth> rate;

  std::uint64_t places_in(Bytes room) const { return (room - size).count() / stride.count() + 1; }
};

// How a convolution or a pool moves over its input. Each pair is height, then width.
struct Window {
  using Pair = std::array<std::uint64_t, 2>;
  Pair kernel{1, 1};
  Pair stride{1, 1};
  Pair dilation{1, 1};
  Pair pad_before{};
  Pair pad_after{};

  std::uint64_t reach(std::size_t side) const { return (kernel[side] - 1) * dilation[side] + 1; }
};

// A vector function applied to an operation's result before that leaves L1.
struct FusedStep {
  const VectorFunction* function;
  std::vector<View> inputs;  // besides the result
};

// One operation of the trace language: as a user wrote it, or a tile that the compiler made.
struct Operation {
  OpKind kind = OpKind::barrier;
  std::vector<View> inputs;
  View output;  // empty if it writes nothing

  Shape permutation;
  std::string via;
  std::uint64_t pool = 0;
  std::vector<std::uint64_t> offsets;  // where they are given as a list

  const VectorFunction* function = nullptr;
  Window window;
  std::uint64_t groups = 1;
  bool transposes_b = false;  // it is N x K, as a convolution's weights are
  std::optional<View> addend;
  std::vector<FusedStep> then;
  std::optional<std::size_t> core;
  std::string engine;
  bool keeps_sums = false;              // in the engine, for its next tile; `output` is not written
  bool follows = false;                 // an earlier tile of the same operation
  std::shared_ptr<const Node> choices;  // for the compiler

  Accesses accesses;  // of a copy by a core too
  Time duration;
  bool on_device = true;  // the side that a prefetch, a fetch or `written` is about
  bool exclusive = true;

  std::string where;
  std::string name;
  std::string part_of;
  std::string stream;
  std::vector<std::string> after;
  std::vector<std::string> within;  // the names of the repeats around it
  // Where one operation became several: the first has its name, and the others share its row.
  std::string_view reported_as;
  bool continues_last = false;
  std::uint64_t iteration = 0;

  bool is_pooled() const {
    return pool != 0 || !offsets.empty() || (kind == OpKind::gather && inputs.size() == 3);
  }
  bool is_compute() const {
    return kind == OpKind::conv || kind == OpKind::matmul || kind == OpKind::vector;
  }
  bool has_window() const {
    return kind == OpKind::conv || (kind == OpKind::vector && function->form == VectorForm::window);
  }
  bool is_access() const { return kind == OpKind::read || kind == OpKind::write; }
  bool is_core_copy() const { return kind == OpKind::copy && via.starts_with("core:"); }
  bool writes() const { return output && !keeps_sums; }
  bool needs_a_unit() const { return kind <= OpKind::write; }
  bool moves_data() const { return kind <= OpKind::scatter; }
  // By a copy, a scatter, or a gather without pooling.
  Bytes moved_bytes() const { return (kind == OpKind::scatter ? inputs[0] : output).bytes(); }
  // Of a gather or a scatter.
  const View& table() const { return kind == OpKind::gather ? inputs[0] : output; }
  std::string_view op_name() const;

  // Everything it reads: the inputs, the addend, then the fused steps' inputs.
  template <class Visit>
  void for_each_read(Visit visit) const {
    visit_reads(*this, visit);
  }
  template <class Visit>
  void for_each_read(Visit visit) {
    visit_reads(*this, visit);
  }

  // Where it was written, with its kind and name, as messages give it.
  std::string place() const;
  [[noreturn]] void fail(const std::string& message) const;

 private:
  template <class Self, class Visit>
  static void visit_reads(Self& self, Visit& visit) {
    for (auto& input : self.inputs) visit(input);
    if (self.addend) visit(*self.addend);
    for (auto& step : self.then) {
      for (auto& input : step.inputs) visit(input);
    }
  }
};

}  // namespace millrace
