#pragma once

#include "sim/compile/attention/attention_cores.hpp"

namespace millrace {

// How long some work keeps each resource busy. The busiest one sets the pace.
struct AttentionLoad {
  // A buffer is busy from the start of its write to the end of its last read. An engine with
  // several roles counts under the first of them.
  enum Resource : std::size_t {
    dma = AttentionCore::roles,
    l1,
    query_buffers,
    key_buffers,
    value_buffers,
    score_buffers,
    result_buffers,
    // All cores share the last two.
    dram,
    shared_sram,
    resources,
  };

  std::array<double, resources> ns{};
  double moving_ns = 0, computing_ns = 0;  // These are the sums over its tasks, each run alone.
  // Two engines that take turns on two buffers wait this long, where a short step cannot hide the
  // work on its neighbours.
  double stall_ns = 0;

  void add(const AttentionLoad& other, double times = 1);
  double busiest_of_core_ns() const;
};

// Works out the load of a core's jobs from the engines' cost models and the DMA's parameters.
class AttentionEstimator {
 public:
  // `partials` is the memory through which the parts of a split context meet.
  AttentionEstimator(const CompileContext& context, const AttentionOperands& operands,
                     const AttentionBlocking& blocking, const AttentionCore& core,
                     MemoryId partials)
      : context_(context),
        operands_(operands),
        blocking_(blocking),
        core_(core),
        partials_(partials) {}

  AttentionLoad of_job(const AttentionJob& job);
  AttentionLoad of_block(const QueryBlock& block);
  AttentionLoad of_merge(const QueryBlock& block);
  // The room that the engines need besides the buffers, for the work that was asked about.
  Bytes scratch() const { return scratch_; }

 private:
  // `count` descriptors, each of so many runs. `span` reaches from its first byte to its last.
  struct Moves {
    MemoryId memory;
    std::uint64_t count, runs;
    Bytes run, span;
    double runs_together = 1;  // So many follow each other in that memory, though not in L1.
    std::optional<MemoryId> indices;
    double readers = 1;  // So many blocks load the same bytes, which a cache fetches once.
  };

  AttentionLoad of_step(const QueryBlock& block, std::uint64_t keys, bool continues);

  // Each of these adds to `load`, and returns the time from its start to its end.
  double move(AttentionLoad& load, const Moves& moves) const;
  double move_operand(AttentionLoad& load, AttentionOperand which, const QueryBlock& block,
                      std::uint64_t keys) const;
  double compute(AttentionLoad& load, AttentionCore::Role role, const Work& work);
  double apply(AttentionLoad& load, const VectorWork::Step& step, Bytes read, Bytes written);

  bool is_cached(MemoryId memory) const {
    return memory == context_.memories.dram() && context_.config.has_cache();
  }
  double latency_ns(MemoryId memory) const;
  // What so many bytes of scores, statistics or sums ask of L1.
  Bytes in_l1(Bytes held) const { return uses_registers_ ? 0_B : held; }

  const CompileContext& context_;
  const AttentionOperands& operands_;
  AttentionBlocking blocking_;
  const AttentionCore& core_;
  MemoryId partials_;
  bool uses_registers_ = AttentionBuffers(operands_, blocking_, core_).uses_registers();
  Bytes scratch_;
};

}  // namespace millrace
