#pragma once

#include <span>

#include "sim/compile/attention/attention_operands.hpp"
#include "sim/compile/lower/lowering.hpp"

namespace millrace {

// A core that has engines for all the steps of an attention.
struct AttentionCore {
  enum Role : std::size_t { scoring, mixing, vector, roles };

  Worker worker;
  std::array<std::size_t, roles> engines;
  bool can_rescale;  // An online softmax needs this.
  bool can_merge;    // The parts of a split context need this.

  const EngineModel& model(Role role) const { return *worker.params->engines[engines[role]].model; }
  bool holds(const AttentionOperands& operands, AttentionOperand which) const {
    return operands.is_usable_in_place(which) && worker.holds(operands.whole(which));
  }
};

// Whether any of these cores is one.
bool can_fuse_attention(std::span<const CoreParams> cores, const Operation& attention);

// Lists them, starting with the one whose turn it is. Fails if there is none.
std::vector<AttentionCore> find_attention_cores(LoweringJob& job);

// Where the buffers of a block and of its steps lie in a core's room.
class AttentionBuffers {
 public:
  // The last four serve the merging of parts, and lie over the others.
  enum Use : std::size_t {
    queries = query_operand,
    keys = key_operand,
    values = value_operand,
    results = result_operand,
    bias,
    scores,
    statistics,
    sums,
    partials,
    weights,
    merged_statistics,
    merged,
    uses,
  };

  AttentionBuffers(const AttentionOperands& operands, const AttentionBlocking& blocking,
                   const AttentionCore& core);

  // The buffers of a use take turns.
  Bytes offset(Use use, std::uint64_t turn) const {
    return places_[use].start + places_[use].size * (turn % places_[use].sets);
  }
  Bytes size() const { return size_; }
  // Scores, statistics and sums stay in the registers of a tensor core, if they all fit there.
  bool uses_registers() const { return uses_registers_; }

 private:
  struct Place {
    Bytes start, size;
    std::uint64_t sets = 1;
  };

  std::array<Place, uses> places_;
  Bytes size_;
  bool uses_registers_ = false;
};

// A part of a split context leaves so many numbers of 32 bits for each row: its sums, and then its
// statistics.
inline std::uint64_t partial_width(const AttentionSizes& sizes) {
  return sizes.value_size + row_statistics;
}

}  // namespace millrace
