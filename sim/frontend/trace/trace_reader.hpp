#pragma once

#include <filesystem>

#include "sim/frontend/memory_need.hpp"
#include "sim/frontend/trace/groups.hpp"
#include "sim/frontend/trace/macros.hpp"
#include "sim/frontend/trace/scope.hpp"
#include "sim/io/files/text_file.hpp"

namespace millrace {

// Whether a line of a trace, or a parameter's value, refers to `$chip`.
bool names_the_chip(std::string_view text);

// Reads the trace language: one document, or a stream of lines. Repeats and calls are unrolled as
// it goes.
class TraceReader : public Workload {
 public:
  // `head` is the document, if the caller has already read it from the file.
  TraceReader(TextFile file, bool is_streamed, const std::vector<std::string>& params,
              std::optional<Node> head = std::nullopt, const Parallelism& place = {});

  std::optional<Statement> next() override;
  double progress() const override { return progress_; }
  WorkloadInfo info() const override;

 private:
  // A list of operations that is being read, over a part of the whole workload's progress.
  struct Loop {
    Node ops;
    std::uint64_t rounds;
    std::string index;
    double start, share;
    std::uint64_t round = 0;
    std::size_t position = 0;
    Operation inherited;  // It hands these fields down to its operations.
    bool varies = false;  // Its count, or its macro, may depend on the index of an outer loop.
    // Only a call has these two.
    std::string macro;
    ParamValues callers_params;

    double progress() const;
  };

  std::optional<Node> next_line();
  Declarations read_tensors(const Node& tensors);
  Operation operation_of(const Node& node);
  void enter_repeat(const Node& node, double start);
  void enter_call(const Node& node, double start);
  // `entries` is what one of its rounds comes to, at least.
  void enter(const Node& node, Loop loop, double entries);
  std::optional<Node> next_in_loops();
  void inherit_from_loops(Operation& op) const;
  bool may_depend_on_index(const Node& node) const;
  double times_to_count() const;
  void check_memory(const Node& node) const;

  TextFile file_;
  std::filesystem::path folder_;
  std::string name_;
  Scope scope_;
  ParamValues params_;
  ParamValues of_machine_;  // These are among `params_`, but are no settings of the trace.
  Macros macros_;
  GroupRules groups_;
  std::uint64_t iterations_ = 1;
  std::optional<Declarations> first_tensors_;
  std::vector<Loop> loops_;
  double progress_ = 0;
  MemoryNeed need_;
  bool is_held_whole_ = false;  // The compiler reads all further operations before it runs any.
  // These count what got a seed because the trace gave them none.
  std::uint64_t seeded_tensors_ = 0;
  std::uint64_t seeded_accesses_ = 0;
};

}  // namespace millrace
