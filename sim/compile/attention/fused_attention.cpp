#include "sim/compile/attention/fused_attention.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <queue>

#include "models/dram/dram_params.hpp"
#include "sim/compile/attention/attention_rounds.hpp"
#include "sim/compile/attention/attention_steps.hpp"
#include "sim/compile/repeats/stretch_finder.hpp"
#include "sim/compile/work_limits.hpp"

namespace millrace {
namespace {

IndexValues page_numbers(const LoweringJob& job) {
  const View* const table = page_table_of(job.op);
  if (table == nullptr) return {};
  return job.tracker.indices(job.op, *table, job.op.inputs[key_operand].shape()[0]);
}

// Emits the rounds of jobs, which may repeat, and then the merges of any split contexts.
class FusedAttention : public Lowering {
 public:
  explicit FusedAttention(LoweringJob& job)
      : context_(job.context),
        operands_(job.op),
        pages_(page_numbers(job)),
        plan_(plan_attention(job, operands_)),
        grid_(operands_.sizes(), operands_.form().mask, plan_.blocking),
        rounds_(context_, operands_, plan_),
        stagger_(steps_to_the_next_bank()) {
    check_duration(job.op, plan_.total_ns);
    for (const AttentionCore& core : plan_.cores) {
      const Label stream = context_.labels.of(fmt::format("#{}.softmax", core.worker.core));
      shares_.push_back({AttentionSteps(operands_, plan_.blocking, core, pages_, stream)});
    }
    context_.next_core = plan_.cores[busy_cores() - 1].worker.core + 1;
    if (plan_.blocking.parts > 1) borrow_partials();
  }

  // Cores advance side by side, so that each has its next steps within the window.
  bool emit(std::deque<Task>& tasks) override {
    if (due_.empty() && rounds_.dealt() == rounds_.count()) return emit_merge(tasks);
    if (due_.empty()) enter_round();
    const auto [time, index] = due_.top();
    due_.pop();
    Share& share = shares_[index];
    const Pending pending = share.blocks.front();
    const QueryBlock& block = pending.block;
    const std::uint64_t step = (share.step + index * stagger_) % grid_.steps_of(block);
    share.steps.step(block, grid_.keys_of_step(block, step), share.step > 0, tasks);
    tasks.back().progress = pending.step_progress;
    if (++share.step == grid_.steps_of(block)) {
      if (partials_.empty()) {
        share.steps.store_result(block, tasks);
      } else {
        share.steps.store_part(block, partials_[block.number], tasks);
      }
      share.step = 0;
      share.blocks.pop_front();
    }
    if (!share.blocks.empty()) due_.emplace(time + pending.step_ns, index);
    return true;
  }

  std::optional<PeriodMark> next_mark() override {
    if (!due_.empty()) return std::nullopt;
    if (!digests_) digests_ = digests_of_rounds();
    if (rounds_.dealt() > digests_->size()) return std::nullopt;
    return finder_.next_mark(rounds_.dealt(), std::span(*digests_).subspan(rounds_.dealt()));
  }

  void leave_out(std::uint64_t periods) override {
    for (std::uint64_t rounds = finder_.leave_out(periods); rounds > 0; --rounds) rounds_.deal();
  }

  Mapping mapping() const override {
    const AttentionBlocking& blocking = plan_.blocking;
    Mapping mapping{plan_.cores[0].worker.engine_name(), busy_cores(),
                    fmt::format("m={} n={}", blocking.queries, blocking.keys), grid_.steps()};
    if (blocking.kv_heads > 1) mapping.tile.insert(0, fmt::format("groups={} ", blocking.kv_heads));
    if (blocking.sequences > 1)
      mapping.tile.insert(0, fmt::format("batch={} ", blocking.sequences));
    if (blocking.members > 1)
      mapping.notes.push_back(fmt::format("{} heads share keys", blocking.members));
    mapping.notes.push_back(fmt::format("buffers={}", blocking.buffer_sets));
    if (blocking.is_online) mapping.notes.emplace_back("online softmax");
    if (blocking.parts > 1) mapping.notes.push_back(fmt::format("split_k={}", blocking.parts));
    return mapping;
  }

 private:
  struct Pending {
    QueryBlock block;
    double step_ns, step_progress;
  };
  struct Share {
    AttentionSteps steps;
    std::deque<Pending> blocks;
    std::uint64_t step = 0;  // It counts within the first of those.
  };
  using Due = std::pair<double, std::size_t>;

  std::size_t busy_cores() const { return std::min<std::size_t>(plan_.cores.size(), grid_.jobs()); }

  // The keys of different heads often lie a power of two apart, and so in different rows of the
  // same banks. Cores that read the same keys are better off together.
  std::uint64_t steps_to_the_next_bank() const {
    const View& keys = operands_.whole(key_operand);
    if (keys.memory() != context_.memories.dram() || operands_.form().is_paged ||
        grid_.blocks_of_a_head() > 1)
      return 0;
    const DramParams& dram = *context_.config.dram;
    const std::uint64_t row_of_all_groups =
        dram.capacity().count() / (dram.rows * dram.banks_per_group * dram.ranks);
    const std::size_t tokens = operands_.form().is_token_major[key_operand] ? 1 : 2;
    return ceil_div(row_of_all_groups,
                    (keys.tensor().stride(keys.axis_of(tokens)) * plan_.blocking.keys).count());
  }

  void borrow_partials() {
    const Bytes each = partials_of_a_block(operands_.sizes(), plan_.blocking);
    const Address start = context_.borrow(plan_.partials, each * grid_.blocks());
    for (std::uint64_t number = 0; number < grid_.blocks(); ++number) {
      const QueryBlock block = grid_.block(number);
      partials_.push_back(
          scratch_view({.name = "partials",
                        .shape = {block.sequences.count, block.kv_heads.count, block.rows(),
                                  plan_.blocking.parts, partial_width(operands_.sizes())},
                        .dtype = DataType::f32},
                       {plan_.partials, start + each * number}));
    }
  }

  void enter_round() {
    for (const auto& [job, core, duration] : rounds_.deal()) {
      double steps = 0;
      for (const QueryBlock& block : job) steps += static_cast<double>(grid_.steps_of(block));
      if (shares_[core].blocks.empty()) due_.emplace(0, core);
      for (const QueryBlock& block : job) {
        shares_[core].blocks.push_back(
            {block, to_ns(duration) / steps, 1 / steps / static_cast<double>(grid_.jobs())});
      }
    }
  }

  bool emit_merge(std::deque<Task>& tasks) {
    if (merged_ == partials_.size()) return false;
    shares_[merged_ % shares_.size()].steps.merge(grid_.block(merged_), partials_[merged_], tasks);
    ++merged_;
    return true;
  }

  std::vector<std::uint64_t> digests_of_rounds() const {
    // A shorter stretch would be over before it could be seen to be steady.
    constexpr double shortest_ns = 100'000;
    constexpr std::uint64_t most_rounds = 1U << 20U;
    std::vector<std::uint64_t> digests;
    if (plan_.total_ns < shortest_ns) return digests;
    for (AttentionRounds rounds = rounds_; rounds.dealt() < std::min(rounds.count(), most_rounds);)
      digests.push_back(rounds.pass());
    return digests;
  }

  CompileContext& context_;
  AttentionOperands operands_;
  IndexValues pages_;
  AttentionPlan plan_;
  AttentionGrid grid_;
  AttentionRounds rounds_;
  std::uint64_t stagger_;  // Each core starts so many steps further into its keys than the last.
  std::deque<Share> shares_;
  std::priority_queue<Due, std::vector<Due>, std::greater<>> due_;
  std::vector<View> partials_;  // A split context has one for each block of queries.
  std::size_t merged_ = 0;
  std::optional<std::vector<std::uint64_t>> digests_;
  StretchFinder finder_;
};

}  // namespace

std::unique_ptr<Lowering> lower_attention(LoweringJob& job) {
  return std::make_unique<FusedAttention>(job);
}

}  // namespace millrace
