#include "sim/compile/lower/tiles.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <queue>

#include "sim/compile/lower/multicast.hpp"
#include "sim/compile/lower/worker_tiles.hpp"
#include "sim/compile/network/seating.hpp"
#include "sim/compile/repeats/stretch_finder.hpp"
#include "sim/compile/tiling/wave_order.hpp"

namespace millrace {
namespace {

// By the estimate, a shorter stretch would be over before it could be seen to be steady.
constexpr double shortest_stretch_ns = 100'000;
// A stretch of so many steps has enough requests for that, however short it is.
constexpr double fewest_steps = 2048;
// So has one of this much work for the host, if it lasts a third of that time.
constexpr double least_host_work = 1U << 18U;
// Only so many blocks, or rounds of a block, are looked at for repeats. Each takes eight bytes.
constexpr std::uint64_t most_digests = 1U << 22U;

// Walks an operation block by block, and each block in rounds, in which every worker has one step.
// Both the blocks and the rounds may repeat.
class Tiling : public Lowering {
 public:
  Tiling(CompileContext& context, TilePlan plan)
      : context_(context),
        plan_(std::move(plan)),
        prefetcher_(context, outline_.staged),
        block_size_(outline_.blocks.size.empty() || outline_.in_waves ? nest_.extents()
                                                                      : outline_.blocks.size),
        blocks_(elements_of(nest_.trips(block_size_))),
        loads_(plan_.shares.size()) {
    if (outline_.in_waves) waves_.emplace(nest_, outline_);
    for (std::size_t i = 0; i < plan_.shares.size(); ++i)
      shares_.push_back({WorkerTiles(plan_, i, context)});
    for (const Tile& box : plan_.partition.boxes) steps_ += elements_of(trips_in(box));
  }

  // Workers advance side by side, so that each has its next tiles within the window. With
  // multicast, all whose turn it is take their steps together.
  bool emit(std::deque<Task>& tasks) override {
    if (due_.empty() && !enter_next_block()) return false;
    if (!context_.config.fabric.multicast) {
      emit_step(tasks);
      return true;
    }
    std::deque<Task> round;
    for (const double time = due_.top().first; !due_.empty() && due_.top().first == time;)
      emit_step(round);
    merge_into_multicasts(std::move(round), multicast_turn_++, context_.topology, tasks);
    return true;
  }

  std::optional<PeriodMark> next_mark() override {
    if (due_.empty()) {
      if (!of_blocks_) of_blocks_ = repeats_of_blocks();
      if (const auto mark = of_blocks_->next_mark(blocks_done_)) return mark;
      if (!enter_next_block()) return std::nullopt;
      of_rounds_ = repeats_of_rounds();
    }
    if (steps_in_rounds_ % busy_.size() == 0) {
      if (const auto mark = of_rounds_->next_mark(steps_in_rounds_ / busy_.size())) return mark;
    }
    // Once some workers are done, the others may have a stretch of their own.
    if (due_.size() == busy_.size() || steps_in_rounds_ % busy_.size() != 0) return std::nullopt;
    std::erase_if(busy_, [this](std::size_t i) { return shares_[i].step == shares_[i].end; });
    steps_in_rounds_ = 0;
    of_rounds_ = repeats_of_rounds();
    return of_rounds_->next_mark(0);
  }

  void leave_out(std::uint64_t periods) override {
    if (due_.empty()) {
      pass_blocks(of_blocks_->finder.leave_out(periods));
    } else {
      pass_rounds(of_rounds_->finder.leave_out(periods));
    }
  }

  Mapping mapping() const override {
    const TileShape& tile = outline_.tile;

    Mapping mapping{plan_.shares[0].worker.engine_name(), shares_.size(), nest_.describe(tile.size),
                    steps_};
    if (nest_.orders().size() > 1) {
      mapping.notes.emplace_back(tile.order == nest_.orders().front() ? "m_outer" : "n_outer");
    }
    mapping.notes.push_back(fmt::format("buffers={}", tile.buffer_sets));
    if (plan_.layout.keeps_sums) mapping.notes.emplace_back("keeps sums");
    const Shape& block = outline_.blocks.size;
    const std::string by =
        block.empty() || block == nest_.extents() ? "" : " by " + nest_.describe(block);
    if (const Staged& staged = outline_.staged; staged.operands.any()) {
      const char* const which = staged.operands.all() ? "a and b" : staged.has(0) ? "a" : "b";
      mapping.notes.push_back(fmt::format("stages {}{}", which, by));
    } else if (outline_.in_waves) {
      mapping.notes.push_back("in waves" + by);
    }
    if (outline_.division.split > 1)
      mapping.notes.push_back(fmt::format("split_k={}", plan_.partition.boxes.size()));
    if (outline_.division.by_owners)
      mapping.notes.push_back("shards of " + nest_.describe(plan_.partition.largest));
    if (outline_.was_timed) mapping.notes.emplace_back("timed");

    return mapping;
  }

 private:
  struct Share {
    WorkerTiles tiles;
    Tile box;  // This is what its team has of the block.
    Shape trips;
    // Its tiles are those of the box from `first` on, `stride` apart.
    std::uint64_t first = 0, stride = 1;
    std::uint64_t step = 0, end = 0;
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
    if (blocks_ == 1) return nest_.whole();
    return nest_.tile_at(nest_.whole(), nest_.trips(block_size_), outline_.tile.size,
                         outline_.blocks.order, index);
  }

  std::uint64_t depth_of(const Shape& trips) const {
    return nest_.has_reduction() ? trips.back() : 1;
  }

  // Teams cut their boxes into equally many tiles where they can, and so keep in step.
  Shape trips_in(const Tile& box) const {
    if (plan_.partition.boxes.size() == 1) return trips_of(box.size, outline_.tile.size);
    Shape trips = trips_of(plan_.partition.largest, outline_.tile.size);
    for (std::size_t loop = 0; loop < trips.size(); ++loop)
      trips[loop] = std::min(trips[loop], ceil_div(box.size[loop], outline_.tile.unit[loop]));
    return trips;
  }

  Tile tile_at(const Share& share, std::uint64_t step) const {
    const std::uint64_t depth = depth_of(share.trips);
    const std::uint64_t index = (share.first + step / depth * share.stride) * depth + step % depth;
    return waves_ ? waves_->step_at(index)
                  : nest_.tile_at(share.box, share.trips, outline_.tile.unit, outline_.tile.order,
                                  index);
  }

  void emit_step(std::deque<Task>& tasks) {
    const auto [time, index] = due_.top();
    due_.pop();
    Share& share = shares_[index];
    share.tiles.emit_step(tile_at(share, share.step), prefetcher_, tasks);
    ++steps_in_rounds_;
    tasks.back().progress = 1 / static_cast<double>(steps_);
    if (++share.step < share.end) {
      due_.emplace(time + plan_.shares[index].step_ns, index);
    } else {
      context_.next_buffer_set[plan_.shares[index].worker.core] = share.tiles.next_set();
    }
  }

  Action cut_to(const Tile& block) const {
    Action part = nest_.op().action();
    nest_.cut(block, part);
    return part;
  }

  // The fewest items of so many steps that make a stretch which is worth marking.
  std::uint64_t fewest_items(double steps_of_an_item) const {
    const double item_ns = outline_.estimate.ns * steps_of_an_item / real(steps_);
    const double item_work = outline_.estimate.host_work * steps_of_an_item / real(steps_);
    const double items =
        std::min({shortest_stretch_ns / item_ns, fewest_steps / steps_of_an_item,
                  std::max(shortest_stretch_ns / 3 / item_ns, least_host_work / item_work)});
    return static_cast<std::uint64_t>(
        std::clamp(std::ceil(items), real(StretchFinder::fewest_periods), 1e18));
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
      shares[i].tiles.pass_step(tile_at(shares[i], shares[i].step++), prefetcher, digest);
    return digest.value();
  }

  void pass_rounds(std::uint64_t rounds) {
    steps_in_rounds_ += rounds * busy_.size();
    for (; rounds > 0; --rounds) pass_round(shares_, prefetcher_);
  }

  // What L2 and the workers hold of the block before then stands for the last of these.
  void pass_blocks(std::uint64_t blocks) {
    blocks_done_ += blocks;
    const Tile block = block_at(blocks_done_ - 1);
    prefetcher_.pass_block(cut_to(block));
    Digest unused;
    for (const std::size_t i : busy_) {
      Share& share = shares_[i];
      share.box = block;
      share.tiles.pass_step(tile_at(share, share.end - 1), prefetcher_, unused);
    }
  }

  bool enter_next_block() {
    if (blocks_done_ == blocks_) return false;
    const Tile block = block_at(blocks_done_++);
    prefetcher_.enter(cut_to(block));
    steps_in_rounds_ = 0;
    busy_.clear();
    const std::vector<Tile>& boxes = plan_.partition.boxes;
    for (std::size_t team = 0; team < boxes.size(); ++team)
      share_out_box(boxes.size() == 1 ? block : boxes[team], team);
    return true;
  }

  // Gives each member of the team its part of the box's tiles.
  void share_out_box(const Tile& box, std::size_t team) {
    std::vector<std::size_t> members;
    std::vector<double> step_ns;
    std::vector<std::uint64_t> loads;
    for (std::size_t i = team; i < shares_.size(); i += plan_.partition.boxes.size()) {
      members.push_back(i);
      step_ns.push_back(plan_.shares[i].step_ns);
      loads.push_back(loads_[i]);
    }
    const Shape trips = trips_in(box);
    const std::uint64_t count = elements_of(trips) / depth_of(trips);
    const std::vector<std::uint64_t> tiles = share_out(count, step_ns, loads);
    std::uint64_t run = 0;
    // In waves, those that have a tile more than the rest stand first.
    std::array<std::uint64_t, 2> places{count % members.size(), 0};
    for (std::size_t member = 0; member < members.size(); ++member) {
      const std::size_t i = members[member];
      Share& share = shares_[i];
      std::tie(share.box, share.trips) = std::tie(box, trips);
      share.first = outline_.in_waves ? places.at(tiles[member] - count / members.size())++ : run;
      share.stride = outline_.in_waves ? members.size() : 1;
      share.step = 0;
      share.end = tiles[member] * depth_of(trips);
      run += tiles[member];

      loads_[i] += tiles[member];
      if (tiles[member] == 0) continue;
      due_.emplace(0, i);
      busy_.push_back(i);
    }
  }

  CompileContext& context_;
  TilePlan plan_;
  const PlanOutline& outline_ = plan_.outline;
  const LoopNest& nest_ = plan_.partition.nest;
  L2Prefetcher prefetcher_;
  std::optional<WaveOrder> waves_;
  Shape block_size_;
  std::uint64_t steps_ = 0, blocks_;
  std::uint64_t blocks_done_ = 0;
  std::uint64_t steps_in_rounds_ = 0;  // These have come since `busy_` last changed.
  std::uint64_t multicast_turn_ = 0;
  std::vector<Share> shares_;
  std::vector<std::uint64_t> loads_;  // Each share has had this many tiles.
  std::priority_queue<Due, std::vector<Due>, std::greater<>> due_;
  std::vector<std::size_t> busy_;  // These shares have tiles in the block.

  std::optional<Repeats> of_blocks_, of_rounds_;
};

}  // namespace

std::unique_ptr<Lowering> emit_tiles(CompileContext& context, TilePlan plan) {
  end_turn(context, plan);
  seat_for_multicast(context, plan);
  return std::make_unique<Tiling>(context, std::move(plan));
}

}  // namespace millrace
