#pragma once

#include <span>

#include "sim/compile/options.hpp"
#include "sim/ir/program.hpp"

namespace millrace {

struct PassContext {
  const Config& config;
  OperationOptions& options;
  Labels& labels;
  std::uint64_t iterations = 1;
  Parallelism parallelism;  // run_passes() takes this from the workload.
};

// A step of the compiler that rewrites a whole program, before any tensor has a place.
struct Pass {
  std::string_view name;  // `compile --after` takes it.
  void (*run)(Program& program, const PassContext& context);
};

// The passes, in the order in which they run.
std::span<const Pass> passes();

// The stages of the compiler, in order: `read`, each pass, `schedule` and `lower`.
std::vector<std::string_view> stage_names();
std::size_t stage_named(std::string_view name);
// The place in that list of the last stage that a workload has been through.
std::size_t stages_done(const Workload& workload);

// Whether the passes must see `statement` and all that follows it. A workload that places all its
// tensors itself and runs once gives them nothing to do, so it can be streamed, up to any attention
// that needs temporaries, or any operation between chips.
bool needs_whole_program(const Statement& statement, const Config& config,
                         std::uint64_t iterations);

// Reads `first` and the rest of the workload, and runs the first `count` passes on them, but for
// those that the workload has been through.
Program run_passes(Statement first, Workload& workload, PassContext context,
                   std::size_t count = passes().size());

}  // namespace millrace
