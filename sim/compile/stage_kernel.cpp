#include "sim/compile/stage_kernel.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "sim/compile/commands.hpp"

namespace millrace {
namespace {

constexpr std::string_view stage_name = "stage";

View boxed(View view, const StageBox& box) {
  const std::size_t rank = view.shape().size();
  view.narrow(rank - 2, box.row, box.rows);
  view.narrow(rank - 1, box.column, box.columns);
  return view;
}

std::array<std::uint64_t, 2> sides_of(const View& view) {
  const Shape shape = view.shape();
  return {shape[shape.size() - 2], shape.back()};
}

// A DMA engine that is given a whole job takes rows that follow each other in one descriptor.
std::vector<LoadTask> as_one_task(const std::vector<LoadTask>& job) {
  LoadTask whole;
  for (const LoadTask& task : job) {
    for (const StageBox& box : task) {
      StageBox* const last = whole.empty() ? nullptr : &whole.back();
      if (last != nullptr &&
          box == StageBox{last->row + last->rows, box.rows, last->column, last->columns}) {
        last->rows += box.rows;
      } else {
        whole.push_back(box);
      }
    }
  }
  return {whole};
}

}  // namespace

StageKernel::StageKernel(const LoopNest& nest, const Choices& choices, const Worker& worker,
                         const Shape& size)
    : nest_(nest), loader_(choices.loader), worker_(worker), size_(size) {
  const std::uint64_t stages =
      loader_.schedule == LoaderSchedule::single ? 1 : std::max<std::uint64_t>(choices.buffers, 2);
  buffers_ = {is_ordered() ? 1 : stages, stages};
  Operation largest = nest.op();
  nest.cut_largest(size, largest);
  for (const View& input : largest.inputs) types_.push_back(input.dtype());
  if (loader_.convert) types_[1] = types_[0];

  const auto reserve = [this](Bytes bytes) {
    return std::exchange(end_, end_ + worker_.aligned(bytes));
  };
  const auto add_operand = [&](const View& view) {
    const std::size_t operand = offsets_.size();
    if (operand >= types_.size()) return offsets_.push_back(reserve(view.bytes()));
    stage_sizes_.push_back(worker_.aligned(dense_size(view.shape(), types_[operand])));
    offsets_.push_back(reserve(stage_sizes_[operand] * buffers_of(operand)));
  };
  largest.for_each_read(add_operand);
  add_operand(largest.output);
  const Bytes sums = size_of(DataType::i32, largest.output.elements());
  keeps_sums_ = choices.keep_sums && sums <= worker_.model().room_for_sums();
  sums_at_ = reserve(keeps_sums_ ? 0_B : sums);
  registers_at_ = reserve(is_ordered() && loader_.interleave ? stage_sizes_[0] : 0_B);
}

void StageKernel::begin(const Tile& box) {
  box_ = box;
  stages_ = ceil_div(box.size.back(), size_.back());
  // The kernel's loop takes all its buffers in each round, with or without data for them.
  steps_ = round_up(stages_, buffers_[1]);
  step_ = 0;
  const View output = stage_at(0).output;
  result_ = worker_.buffer(offsets_.back(), output.shape(), output.dtype(), stage_name);
  sums_ = keeps_sums_
              ? result_
              : worker_.buffer(sums_at_, output.shape(), partial_sum_type(types_[0]), stage_name);
}

Operation StageKernel::stage_at(std::uint64_t stage) const {
  Operation part = nest_.op();
  nest_.cut(nest_.tile_at(box_, size_, nest_.orders()[0], std::min(stage, stages_ - 1)), part);
  return part;
}

View StageKernel::buffer(std::size_t operand, std::uint64_t stage, const Shape& shape) const {
  return worker_.buffer(offsets_[operand] + stage_sizes_[operand] * (stage % buffers_of(operand)),
                        shape, types_[operand], stage_name);
}

std::string StageKernel::name(std::string_view what, std::uint64_t number) const {
  return fmt::format("#{}.{}{}", worker_.core, what, number);
}

void StageKernel::add(Task task, const std::string& called, std::vector<std::string> after,
                      std::deque<Task>& tasks) {
  std::erase_if(after, [this](const std::string& each) { return !named_.contains(each); });
  task.op.after = std::move(after);
  task.op.name = called;
  named_.insert(called);
  named_.insert(task.op.within.begin(), task.op.within.end());
  tasks.push_back(std::move(task));
}

// A stage past the end of K is cleared, which takes the loader as long and fetches nothing.
void StageKernel::add_job(std::size_t operand, std::uint64_t stage, std::deque<Load>& loads) const {
  if (stage >= steps_) return;
  const std::vector<View> inputs = stage_at(stage).inputs;
  const View& source = inputs[operand];
  const View to = buffer(operand, stage, source.shape());
  const View& from = stage < stages_ ? source : to;
  const auto [rows, columns] = sides_of(source);
  std::vector<LoadTask> job = load_tasks(
      rows, columns, source.dtype(), operand == 0 ? loader_.pattern_a : loader_.pattern_b, loader_);
  if (loader_.by == LoadIssuer::dma && !loader_.interleave) job = as_one_task(job);
  for (const LoadTask& task : job) {
    Load& load = loads.emplace_back(Load{stage});
    for (const StageBox& box : task)
      load.copies.push_back(copy_task(worker_.core, boxed(from, box), boxed(to, box)));
  }
  if (operand == 0 || stage >= stages_) return;
  for (std::size_t scales = 2; scales < inputs.size(); ++scales) {
    loads.back().copies.push_back(
        copy_task(worker_.core, inputs[scales], buffer(scales, stage, inputs[scales].shape())));
  }
}

void StageKernel::emit_load(std::deque<Load>& loads, bool follows_products,
                            std::deque<Task>& tasks) {
  std::vector<std::string> after{name("barrier")};
  if (follows_products) after.push_back(name("product"));
  const bool by_core = loader_.by == LoadIssuer::core;
  if (by_core) after.push_back(name("task", loads_++ % 2));
  for (Task& copy : loads.front().copies) {
    if (by_core) {
      copy.unit.kind = Unit::Kind::accesses;
      copy.op.via = fmt::format("core:{}", worker_.core);
      copy.op.accesses = {
          .size = std::min(loader_.line * loader_.lanes, 64_KiB),
          .in_flight = std::min<std::uint64_t>(loader_.lanes * loader_.planes, 65536)};
      copy.op.within = {name("task", loads_ % 2)};
    }
    add(std::move(copy), name("load", loads.front().stage % buffers_[1]), after, tasks);
  }
  loads.pop_front();
}

// It waits for the products so far, and for the loads of `stage`.
void StageKernel::emit_barrier(std::uint64_t stage, std::deque<Task>& tasks) {
  add({.op = {.kind = OpKind::pause, .duration = to_time(loader_.barrier, worker_.params->clock)}},
      name("barrier"), {name("barrier"), name("product"), name("load", stage % buffers_[1])},
      tasks);
}

// With K outermost. Without interleaving, the whole stage is one product.
std::vector<Operation> StageKernel::products_of(std::uint64_t stage, std::deque<Task>& tasks) {
  Operation whole = stage_at(stage);
  whole.then.clear();
  for (const std::size_t operand : {0, 1})
    whole.inputs[operand] = buffer(operand, stage, whole.inputs[operand].shape());
  if (whole.addend && stage == 0) {
    const View loaded = worker_.buffer(offsets_[types_.size()], whole.addend->shape(),
                                       whole.addend->dtype(), stage_name);
    tasks.push_back(copy_task(worker_.core, *std::exchange(whole.addend, loaded), loaded));
  }
  const auto [m, k] = sides_of(whole.inputs[0]);
  const std::uint64_t n = sides_of(result_)[1];
  const std::uint64_t side = loader_.interleave ? loader_.tile : std::max({m, n, k});
  // By its last step along K the ordered schedule has `a` in registers, and may load over it.
  const View registers =
      is_ordered() && loader_.interleave
          ? worker_.buffer(registers_at_, whole.inputs[0].shape(), types_[0], stage_name)
          : whole.inputs[0];

  std::vector<Operation> products;
  for (std::uint64_t depth = 0; depth < k; depth += side) {
    const std::uint64_t deep = std::min(side, k - depth);
    const bool is_first = stage == 0 && depth == 0;
    const bool is_last = stage + 1 == stages_ && depth + deep == k;
    for (const StageBox& box : tiles_of(m, n, side)) {
      Operation& product = products.emplace_back(whole);
      product.inputs = {
          boxed(depth + deep == k ? registers : whole.inputs[0], {box.row, box.rows, depth, deep}),
          boxed(whole.inputs[1], whole.transposes_b
                                     ? StageBox{box.column, box.columns, depth, deep}
                                     : StageBox{depth, deep, box.column, box.columns})};
      product.output = boxed(is_last ? result_ : sums_, box);
      if (!is_first) product.addend = keeps_sums_ ? std::nullopt : std::optional(sums_);
      if (product.addend) product.addend = boxed(*product.addend, box);
      product.keeps_sums = keeps_sums_ && !is_last;
      product.follows = true;
    }
  }
  return products;
}

// One on a cleared stage takes its time, and does no useful work.
void StageKernel::emit_product(Operation product, bool is_useful, std::deque<Task>& tasks) {
  const EngineModel& model = worker_.model();
  Task task{.op = std::move(product), .unit = {Unit::Kind::engine, worker_.core, worker_.engine}};
  if (!is_useful) {
    task = {.op = {.kind = OpKind::pause,
                   .duration = model.clock.time_of(model.cost(work_of(task.op)).cycles)}};
  }
  task.op.stream = worker_.engine_stream();
  add(std::move(task), name("product"), {name("barrier")}, tasks);
}

void StageKernel::emit_compute(std::uint64_t stage, std::deque<Task>& tasks) {
  std::array<std::deque<Load>, 2> jobs;
  if (buffers_[1] > 1) {
    add_job(0, stage + (is_ordered() ? 1 : buffers_[0] - 1), jobs[0]);
    add_job(1, stage + buffers_[1] - 1, jobs[1]);
  }
  std::vector<Operation> products = products_of(stage, tasks);
  const std::size_t loads = jobs[0].size() + jobs[1].size();
  const std::size_t first_slot = products.size() - std::min(loads, products.size());
  const std::size_t slot_of_b = first_slot + jobs[0].size();
  const auto [m, n] = sides_of(result_);
  const std::size_t last_depth = ceil_div(m, loader_.tile) * ceil_div(n, loader_.tile);
  const bool may_load_a = !is_ordered() || first_slot + last_depth >= products.size();

  for (const std::size_t operand : {0, 1}) {
    while (!loader_.interleave && (!is_ordered() || operand == 1) && !jobs[operand].empty())
      emit_load(jobs[operand], false, tasks);
  }
  for (std::size_t slot = 0; slot < products.size(); ++slot) {
    emit_product(std::move(products[slot]), stage < stages_, tasks);
    std::deque<Load>& job = jobs[slot < slot_of_b ? 0 : 1];
    if (loader_.interleave && slot >= first_slot && !job.empty() &&
        (slot >= slot_of_b || may_load_a))
      emit_load(job, true, tasks);
  }
  for (std::deque<Load>& job : jobs) {
    while (!job.empty()) emit_load(job, true, tasks);
  }
}

void StageKernel::emit_result(std::deque<Task>& tasks) {
  Operation whole = stage_at(0);
  const View destination = std::exchange(whole.output, result_);
  std::size_t operand = types_.size() + (whole.addend ? 1 : 0);
  for (FusedStep& step : whole.then) {
    for (View& input : step.inputs) {
      const View loaded = worker_.buffer(offsets_[operand++], input.shape(), input.dtype());
      tasks.push_back(copy_task(worker_.core, std::exchange(input, loaded), loaded));
    }
  }
  if (!whole.then.empty()) {
    add({.op = fused_part_of(whole),
         .unit = {Unit::Kind::engine, worker_.core, *worker_.fused_engine}},
        name("result"), {name("product")}, tasks);
  }
  add(copy_task(worker_.core, result_, destination), name("result"), {name("product")}, tasks);
}

void StageKernel::emit_step(std::deque<Task>& tasks) {
  const bool is_single = buffers_[1] == 1;
  if (is_single) emit_barrier(step_, tasks);
  if (is_single || step_ == 0) {
    std::deque<Load> loads;
    for (std::uint64_t ahead = 0; ahead < buffers_[1]; ++ahead) {
      for (const std::size_t operand : {0, 1}) {
        if (ahead == 0 || ahead + 1 < buffers_[operand]) add_job(operand, step_ + ahead, loads);
      }
    }
    while (!loads.empty()) emit_load(loads, true, tasks);
  }
  emit_barrier(step_, tasks);
  emit_compute(step_, tasks);
  if (++step_ == steps_) emit_result(tasks);
}

}  // namespace millrace
