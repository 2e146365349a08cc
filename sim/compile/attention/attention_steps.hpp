#pragma once

#include "sim/compile/attention/attention_cores.hpp"

namespace millrace {

// Makes one core's tasks. Hazards on the buffers put them in order, but for one stream that keeps a
// softmax from holding up the rescaling, and so the product, of the step before it.
class AttentionSteps {
 public:
  // `pages` has the values of any page table. `stream` is the core's own.
  AttentionSteps(const AttentionOperands& operands, const AttentionBlocking& blocking,
                 const AttentionCore& core, const IndexValues& pages, Label stream)
      : operands_(operands),
        blocking_(blocking),
        core_(core),
        pages_(pages),
        stream_(stream),
        buffers_(operands, blocking, core) {}

  // Adds a step of a block. Unless it `continues` earlier ones, it loads the queries.
  void step(const QueryBlock& block, IndexRange keys, bool continues, std::deque<Task>& tasks);
  // One of these two follows a block's last step. `partials` is
  // [sequences, KV heads, rows, parts, partial_width()].
  void store_result(const QueryBlock& block, std::deque<Task>& tasks);
  void store_part(const QueryBlock& block, const View& partials, std::deque<Task>& tasks);
  // Makes the block's result from all its parts.
  void merge(const QueryBlock& block, const View& partials, std::deque<Task>& tasks);

 private:
  using Use = AttentionBuffers::Use;

  // This has a row for each of the block's.
  View buffer(Use use, const QueryBlock& block, std::uint64_t width, DataType dtype) const;
  View buffer(Use use, const Shape& shape, DataType dtype) const;
  Bytes offset(Use use) const;

  View load(AttentionOperand which, const QueryBlock& block, IndexRange keys,
            std::deque<Task>& tasks) const;
  View result_tile(const QueryBlock& block) const;
  void transfer(AttentionOperand which, const QueryBlock& block, IndexRange keys,
                std::deque<Task>& tasks) const;
  Task gather(const AttentionOperands::Pieces& pieces, std::uint64_t index, View to) const;
  void adjust_scores(const QueryBlock& block, IndexRange keys, std::deque<Task>& tasks) const;
  void run(AttentionCore::Role role, Action action, std::deque<Task>& tasks) const;
  void scale(const View& sums, const QueryBlock& block, RowStatistic by, View to,
             std::deque<Task>& tasks) const;

  const AttentionOperands& operands_;
  const AttentionBlocking& blocking_;
  const AttentionCore& core_;
  const IndexValues& pages_;
  Label stream_;
  AttentionBuffers buffers_;
  std::uint64_t blocks_done_ = 0, steps_done_ = 0;
  View queries_;
};

}  // namespace millrace
