#include "sim/compile/lower/embedding_bag.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "sim/compile/memory/no_room.hpp"
#include "sim/io/quantity.hpp"

namespace millrace {
namespace {

Action sum_of(View rows, View sums) {
  return vector_action("sum_rows", {std::move(rows)}, std::move(sums));
}

// Lists where each bag starts, and where the last one ends. Bags of equal size need no list.
std::vector<std::uint64_t> bag_bounds(const Operation& op, const IndexTracker& tracker) {
  const auto& [pool, offsets] = op.get<Bags>();
  if (pool != 0) return {};
  std::vector<std::uint64_t> bounds = offsets.empty() ? tracker.listed(op, op.inputs[2]) : offsets;
  const std::uint64_t lookups = op.inputs[1].elements();
  if (bounds.size() == op.output.shape()[0]) bounds.push_back(lookups);
  for (std::size_t i = 0; i < bounds.size(); ++i) {
    const std::uint64_t least = i + 1 == bounds.size() ? lookups : i == 0 ? 0 : bounds[i - 1];
    const std::uint64_t most = i == 0 ? 0 : lookups;
    if (bounds[i] < least || bounds[i] > most) {
      op.fail(fmt::format(
          "offset {} is {}; expected {} to {}: offsets rise from 0 to the number of indices", i,
          bounds[i], least, most));
    }
  }
  return bounds;
}

// Views contiguous indices as one list, whatever their shape.
View flattened(const View& indices) {
  if (indices.shape().size() == 1 || !indices.is_contiguous()) return indices;
  auto list = std::make_shared<Tensor>(
      Tensor{.name = indices.tensor().name, .shape = {indices.elements()}});
  make_reshape(*list, indices);
  return View(list, indices.layout());
}

class EmbeddingBags : public Lowering {
 public:
  EmbeddingBags(CompileContext& context, const Operation& op, std::optional<std::size_t> core,
                const Choices& choices, const IndexTracker& tracker)
      : context_(context),
        op_(op),
        values_(tracker.indices(op, indices(), table().shape()[0])),
        bounds_(bag_bounds(op, tracker)),
        bags_(op.output.shape()[0]),
        width_(table().shape()[1]),
        sets_(choices.buffers) {
    op_.inputs[1] = flattened(indices());
    const Operation sum{sum_of(table(), op.output), {.where = op.origin.where}};
    workers_ = find_workers(context, sum, core, choices);
    keep_workers_with_room();
    // There is at least one chunk for each set of buffers on each core, so that all of them
    // overlap.
    even_share_ = ceil_div(indices().elements(), workers_.size() * sets_);
  }

  bool emit(std::deque<Task>& tasks) override {
    if (bag_ == bags_) return false;
    const Worker& worker = workers_[turn_ % workers_.size()];
    if (rows_done_ == 0 && fits(worker, rows_in(bag_, 1), 1, false)) {
      emit_whole_bags(worker, tasks);
    } else {
      emit_part_of_bag(worker, tasks);
    }
    if (rows_done_ == 0) {
      ++turn_;
      context_.next_core = worker.core + 1;
    }
    return true;
  }

  Mapping mapping() const override {
    return {.engine = workers_[0].engine_name(),
            .cores = std::min<std::size_t>(workers_.size(), bags_),
            .steps = 0,
            .notes = {fmt::format("buffers={}", sets_)}};
  }

 private:
  const View& table() const { return op_.inputs[0]; }
  const View& indices() const { return op_.inputs[1]; }
  std::uint64_t pool() const { return op_.get<Bags>().pool; }
  const View* offsets() const { return op_.inputs.size() > 2 ? &op_.inputs[2] : nullptr; }
  std::uint64_t start_of(std::uint64_t bag) const {
    return bounds_.empty() ? bag * pool() : bounds_[bag];
  }
  std::uint64_t rows_in(std::uint64_t bag, std::uint64_t bags) const {
    return start_of(bag + bags) - start_of(bag);
  }

  // A set of buffers holds a split bag's running sum, the results, the offsets, then the rows.
  struct SetLayout {
    Bytes results, offsets, rows, size;
  };
  SetLayout layout_of(const Worker& worker, std::uint64_t rows, std::uint64_t bags,
                      bool is_split) const {
    SetLayout layout;
    if (is_split) layout.results = worker.aligned(size_of(DataType::i32, width_));
    layout.offsets =
        layout.results + worker.aligned(dense_size({bags, width_}, op_.output.dtype()));
    layout.rows = layout.offsets +
                  (offsets() != nullptr ? worker.aligned(size_of(offsets()->dtype(), bags)) : 0_B);
    layout.size = layout.rows + dense_size({rows, width_}, table().dtype());
    return layout;
  }
  bool fits(const Worker& worker, std::uint64_t rows, std::uint64_t bags, bool is_split) const {
    return layout_of(worker, rows, bags, is_split).size <= worker.set_size(sets_);
  }

  void keep_workers_with_room() {
    const auto is_cramped = [this](const Worker& worker) { return !fits(worker, 1, 1, true); };
    for (; std::ranges::all_of(workers_, is_cramped); --sets_) {
      if (sets_ > 1) continue;
      const Worker& first = workers_[0];
      const Bytes needed = layout_of(first, 1, 1, true).size;
      throw NoRoom(
          op_.place(),
          fmt::format("'{}' does not fit: summing a row needs {} of L1, and core {} has {} free",
                      table().tensor().name, to_text(needed), first.core, to_text(first.room.size)),
          first.l1, needed - first.set_size(1));
    }
    std::erase_if(workers_, is_cramped);
  }

  Bytes take_set(const Worker& worker) {
    return worker.set_size(sets_) * (context_.next_buffer_set[worker.core]++ % sets_);
  }

  void emit_whole_bags(const Worker& worker, std::deque<Task>& tasks) {
    std::uint64_t bags = 1;
    while (bag_ + bags < bags_ && rows_in(bag_, bags) < even_share_ &&
           fits(worker, rows_in(bag_, bags + 1), bags + 1, false)) {
      ++bags;
    }
    const std::uint64_t rows = rows_in(bag_, bags);
    const SetLayout layout = layout_of(worker, rows, bags, false);
    const Bytes set = take_set(worker);
    const View result = result_tile(worker, set + layout.results, bags);
    // Empty bags still have their zeros written.
    Action sum =
        sum_of(rows == 0 ? result : gather(worker, set + layout.rows, rows, tasks), result);
    finish_bags(worker, std::move(sum), set + layout.offsets, bags, tasks);
  }

  // A bag too large for L1 stays on one core, which adds it up in 32 bits, part by part.
  void emit_part_of_bag(const Worker& worker, std::deque<Task>& tasks) {
    const SetLayout layout = layout_of(worker, 0, 1, true);
    const std::uint64_t room =
        (worker.set_size(sets_) - layout.size).count() / size_of(table().dtype(), width_).count();
    const std::uint64_t rows = std::min(room, rows_in(bag_, 1) - rows_done_);
    const Bytes set = take_set(worker);
    Action sum = sum_of(gather(worker, set + layout.rows, rows, tasks),
                        worker.buffer(set, {1, width_}, partial_sum_type(table().dtype())));
    if (rows_done_ > 0) sum.addend = running_sum_;
    running_sum_ = sum.output;
    rows_done_ += rows;
    if (rows_done_ < rows_in(bag_, 1)) {
      worker.run(std::move(sum), tasks);
      return;
    }
    sum.output = result_tile(worker, set + layout.results, 1);
    finish_bags(worker, std::move(sum), set + layout.offsets, 1, tasks);
  }

  View result_tile(const Worker& worker, Bytes offset, std::uint64_t bags) const {
    if (worker.holds(op_.output)) return op_.output.narrowed(0, bag_, bags);
    return worker.buffer(offset, {bags, width_}, op_.output.dtype());
  }

  // Gathers the next `rows` rows, and returns their buffer.
  View gather(const Worker& worker, Bytes offset, std::uint64_t rows,
              std::deque<Task>& tasks) const {
    const std::uint64_t first = start_of(bag_) + rows_done_;
    View part = indices();
    if (part.shape().size() == 1) {
      part.narrow(0, first, rows);
    } else {
      part.narrow(0, bag_, ceil_div(rows, pool()));
      part.narrow(1, rows_done_, std::min(rows, pool()));
    }
    View tile = worker.buffer(offset, {rows, width_}, table().dtype());

    tasks.push_back({.action = {.kind = &ops::gather,
                                .inputs = {table(), part},
                                .output = tile,
                                .network = op_.network},
                     .unit = Unit::dma_of(worker.core),
                     .indices = indices_from(values_, first)});
    return tile;
  }

  void finish_bags(const Worker& worker, Action sum, Bytes offsets_at, std::uint64_t bags,
                   std::deque<Task>& tasks) {
    if (offsets() != nullptr) {
      sum.inputs.push_back(worker.buffer(offsets_at, {bags}, offsets()->dtype()));
      tasks.push_back(
          copy_task(worker.core, offsets()->narrowed(0, bag_, bags), sum.inputs.back()));
    }
    const View result = sum.output;
    worker.run(std::move(sum), tasks);
    if (!worker.holds(op_.output)) {
      tasks.push_back(copy_task(worker.core, result, op_.output.narrowed(0, bag_, bags)));
    }
    tasks.back().progress = static_cast<double>(bags) / static_cast<double>(bags_);
    bag_ += bags;
    rows_done_ = 0;
  }

  CompileContext& context_;
  Operation op_;
  IndexValues values_;
  std::vector<std::uint64_t> bounds_;
  std::uint64_t bags_;
  std::uint64_t width_;
  std::uint64_t sets_;
  std::vector<Worker> workers_;
  std::uint64_t even_share_ = 1;

  std::size_t turn_ = 0;
  std::uint64_t bag_ = 0;
  std::uint64_t rows_done_ = 0;  // This counts within a split bag.
  View running_sum_;
};

}  // namespace

std::unique_ptr<Lowering> lower_embedding_bags(LoweringJob& job) {
  const std::optional<std::size_t> core = job.required_core();
  if (!job.op.directives.via.empty())
    job.op.fail("cores do the pooling; choose one with 'core', not 'via'");
  return std::make_unique<EmbeddingBags>(job.context, job.op, core, job.choices(), job.tracker);
}

}  // namespace millrace
