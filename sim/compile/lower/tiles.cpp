#include "sim/compile/lower/tiles.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <queue>

#include "sim/compile/lower/worker_tiles.hpp"
#include "sim/compile/repeats/stretch_finder.hpp"

namespace millrace {
namespace {

// By the estimate, a shorter stretch would be over before it could be seen to be steady.
constexpr double shortest_stretch_ns = 100'000;
// Only so many blocks, or rounds of a block, are looked at for repeats. Each takes eight bytes.
constexpr std::uint64_t most_digests = 1U << 22U;

// Walks an operation block by block, and each block in rounds, in which every worker has one step.
// Both the blocks and the rounds may repeat.
class Tiling : public Lowering {
 public:
  Tiling(CompileContext& context, LoopNest nest, TilePlan plan)
      : context_(context),
        nest_(std::move(nest)),
        plan_(std::move(plan)),
        prefetcher_(context, plan_.staged),
        steps_(elements_of(nest_.trips(plan_.tile.size))),
        blocks_(elements_of(nest_.trips(plan_.block))),
        loads_(plan_.shares.size()) {
    for (const TilePlan::Share& share : plan_.shares) {
      shares_.push_back({WorkerTiles(nest_, plan_, share.worker, context)});
      context.next_core = share.worker.core + 1;
    }
  }

  // Workers advance side by side, so that each has its next tiles within the window.
  bool emit(std::deque<Task>& tasks) override {
    if (due_.empty() && !enter_next_block()) return false;
    const auto [time, index] = due_.top();
    due_.pop();
    Share& share = shares_[index];
    share.tiles.emit_step(tile_at(share.step), prefetcher_, tasks);
    ++steps_in_block_;
    tasks.back().progress = 1 / static_cast<double>(steps_);
    if (++share.step < share.end) {
      due_.emplace(time + plan_.shares[index].step_ns, index);
    } else {
      context_.next_buffer_set[plan_.shares[index].worker.core] = share.tiles.next_set();
    }
    return true;
  }

  std::optional<PeriodMark> next_mark() override {
    if (due_.empty()) {
      if (!of_blocks_) of_blocks_ = repeats_of_blocks();
      if (const auto mark = of_blocks_->next_mark(blocks_done_)) return mark;
      if (!enter_next_block()) return std::nullopt;
      of_rounds_ = repeats_of_rounds();
    }
    if (steps_in_block_ % busy_.size() != 0) return std::nullopt;
    return of_rounds_->next_mark(steps_in_block_ / busy_.size());
  }

  void leave_out(std::uint64_t periods) override {
    if (due_.empty()) {
      pass_blocks(of_blocks_->finder.leave_out(periods));
    } else {
      pass_rounds(of_rounds_->finder.leave_out(periods));
    }
  }

  Mapping mapping() const override {
    const TileShape& tile = plan_.tile;
    Mapping mapping{plan_.shares[0].worker.engine_name(), shares_.size(), nest_.describe(tile.size),
                    steps_};
    if (nest_.orders().size() > 1) {
      mapping.notes.emplace_back(tile.order == nest_.orders().front() ? "m_outer" : "n_outer");
    }
    mapping.notes.push_back(fmt::format("buffers={}", tile.buffer_sets));
    if (plan_.layout.keeps_sums) mapping.notes.emplace_back("keeps sums");
    if (plan_.staged.operands.any()) {
      const char* const which = plan_.staged.operands.all() ? "a and b"
                                : plan_.staged.has(0)       ? "a"
                                                            : "b";
      const bool is_whole = plan_.block == nest_.extents();
      mapping.notes.push_back(
          fmt::format("stages {}{}", which, is_whole ? "" : " by " + nest_.describe(plan_.block)));
    }
    return mapping;
  }

 private:
  struct Share {
    WorkerTiles tiles;
    std::uint64_t step = 0, end = 0;  // These count within the block.
  };
  using Due = std::pair<double, std::size_t>;

  struct Repeats {
    StretchFinder finder;
    std::vector<std::uint64_t> digests;

    std::optional<PeriodMark> next_mark(std::uint64_t position) {
      if (digests.empty() || position > digests.size()) return std::nullopt;
      return finder.next_mark(position, std::span(digests).subspan(position));
    }
  };

  Tile block_at(std::uint64_t index) const {
    return nest_.tile_at(nest_.whole(), plan_.block, plan_.block_order, index);
  }
  Tile tile_at(std::uint64_t step) const {
    return nest_.tile_at(block_, plan_.tile.size, plan_.tile.order, step);
  }
  Action cut_to(const Tile& block) const {
    Action part = nest_.op().action();
    nest_.cut(block, part);
    return part;
  }

  // The fewest items of so many steps that make a stretch which is worth marking.
  std::uint64_t fewest_items(double steps_of_an_item) const {
    const double item_ns = plan_.total_ns * steps_of_an_item / real(steps_);
    return static_cast<std::uint64_t>(std::clamp(std::ceil(shortest_stretch_ns / item_ns),
                                                 real(StretchFinder::fewest_periods), 1e18));
  }

  Repeats repeats_of_blocks() const {
    const std::uint64_t fewest = fewest_items(real(steps_) / real(blocks_));
    Repeats repeats{StretchFinder(fewest)};
    if (blocks_ < fewest) return repeats;
    std::vector<View> last_inputs(nest_.op().inputs.size());
    for (std::uint64_t index = 0; index < std::min(blocks_, most_digests); ++index) {
      Action part = cut_to(block_at(index));
      Digest digest;
      for_each_view(part, [&](const View& view, bool /*writes*/) { digest << view.shape(); });
      for (std::size_t i = 0; i < last_inputs.size(); ++i)
        digest << (part.inputs[i] == last_inputs[i]);
      last_inputs = std::move(part.inputs);
      repeats.digests.push_back(digest.value());
    }
    return repeats;
  }

  // Workers of unequal speed keep no rounds. Each worker's last step belongs to none.
  Repeats repeats_of_rounds() const {
    const std::uint64_t fewest = fewest_items(real(busy_.size()));
    Repeats repeats{StretchFinder(fewest)};
    std::uint64_t rounds = most_digests;
    for (const std::size_t i : busy_) {
      if (plan_.shares[i].step_ns != plan_.shares[busy_[0]].step_ns) return repeats;
      rounds = std::min(rounds, shares_[i].end - shares_[i].step - 1);
    }
    if (rounds < fewest) return repeats;
    std::vector<Share> shares = shares_;
    L2Prefetcher prefetcher = prefetcher_;
    while (repeats.digests.size() < rounds)
      repeats.digests.push_back(pass_round(shares, prefetcher));
    return repeats;
  }

  std::uint64_t pass_round(std::vector<Share>& shares, L2Prefetcher& prefetcher) const {
    Digest digest;
    for (const std::size_t i : busy_)
      shares[i].tiles.pass_step(tile_at(shares[i].step++), prefetcher, digest);
    return digest.value();
  }

  void pass_rounds(std::uint64_t rounds) {
    steps_in_block_ += rounds * busy_.size();
    for (; rounds > 0; --rounds) pass_round(shares_, prefetcher_);
  }

  // What L2 and the workers hold of the block before then stands for the last of these.
  void pass_blocks(std::uint64_t blocks) {
    blocks_done_ += blocks;
    block_ = block_at(blocks_done_ - 1);
    prefetcher_.pass_block(cut_to(block_));
    Digest unused;
    for (const std::size_t i : busy_)
      shares_[i].tiles.pass_step(tile_at(shares_[i].end - 1), prefetcher_, unused);
  }

  bool enter_next_block() {
    if (blocks_done_ == blocks_) return false;
    block_ = block_at(blocks_done_++);
    prefetcher_.enter(cut_to(block_));
    steps_in_block_ = 0;
    busy_.clear();

    const Shape trips = trips_of(block_.size, plan_.tile.size);
    const std::uint64_t depth = nest_.has_reduction() ? trips.back() : 1;
    const auto tiles = share_out(elements_of(trips) / depth, plan_.shares, loads_);
    std::uint64_t step = 0;
    for (std::size_t i = 0; i < shares_.size(); ++i) {
      shares_[i].step = step;
      shares_[i].end = step += tiles[i] * depth;
      loads_[i] += tiles[i];
      if (tiles[i] == 0) continue;
      due_.emplace(0, i);
      busy_.push_back(i);
    }
    return true;
  }

  CompileContext& context_;
  LoopNest nest_;
  TilePlan plan_;
  L2Prefetcher prefetcher_;
  std::uint64_t steps_, blocks_;
  std::uint64_t blocks_done_ = 0, steps_in_block_ = 0;
  Tile block_;
  std::vector<Share> shares_;
  std::vector<std::uint64_t> loads_;  // Each share has had this many tiles.
  std::priority_queue<Due, std::vector<Due>, std::greater<>> due_;
  std::vector<std::size_t> busy_;  // These shares have tiles in the block.
  std::optional<Repeats> of_blocks_, of_rounds_;
};

}  // namespace

std::unique_ptr<Lowering> emit_tiles(CompileContext& context, LoopNest nest, TilePlan plan) {
  return std::make_unique<Tiling>(context, std::move(nest), std::move(plan));
}

}  // namespace millrace
