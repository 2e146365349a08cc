#include "sim/compile/lower/pipelined_kernel.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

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

PipelinedKernel::PipelinedKernel(const LoopNest& nest, const Choices& choices, const Worker& worker,
                                 const Shape& size, Labels& labels)
    : nest_(nest),
      loader_(choices.loader),
      worker_(worker),
      size_(size),
      engine_stream_(worker.engine_stream(labels)) {
  const std::uint64_t stages =
      loader_.schedule == LoaderSchedule::single ? 1 : std::max<std::uint64_t>(choices.buffers, 2);
  buffers_ = {is_ordered() ? 1 : stages, stages};
  const auto label = [&](std::string_view what, std::uint64_t number) {
    return labels.of(fmt::format("#{}.{}{}", worker.core, what, number));
  };
  barriers_ = label("barrier", 0);
  products_ = label("product", 0);
  results_ = label("result", 0);
  core_tasks_ = {label("task", 0), label("task", 1)};
  for (std::uint64_t stage = 0; stage < stages; ++stage)
    stage_loads_.push_back(label("load", stage));

  Action largest = nest.op().action();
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

void PipelinedKernel::begin(const Tile& box) {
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

Action PipelinedKernel::stage_at(std::uint64_t stage) const {
  Action part = nest_.op().action();
  nest_.cut(nest_.tile_at(box_, size_, nest_.orders()[0], std::min(stage, stages_ - 1)), part);
  return part;
}

View PipelinedKernel::buffer(std::size_t operand, std::uint64_t stage, const Shape& shape) const {
  return worker_.buffer(offsets_[operand] + stage_sizes_[operand] * (stage % buffers_of(operand)),
                        shape, types_[operand], stage_name);
}

void PipelinedKernel::add(Task task, Label label, std::vector<Label> after,
                          std::deque<Task>& tasks) {
  std::erase_if(after, [this](Label earlier) { return !in_use_.contains(earlier); });
  task.order.after = std::move(after);
  task.order.labels.insert(task.order.labels.begin(), label);
  in_use_.insert(task.order.labels.begin(), task.order.labels.end());
  tasks.push_back(std::move(task));
}

// A stage past the end of K is cleared, which takes the loader as long and fetches nothing.
void PipelinedKernel::add_job(std::size_t operand, std::uint64_t stage,
                              std::deque<Load>& loads) const {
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

void PipelinedKernel::emit_load(std::deque<Load>& loads, bool follows_products,
                                std::deque<Task>& tasks) {
  std::vector<Label> after{barriers_};
  if (follows_products) after.push_back(products_);
  const bool by_core = loader_.by == LoadIssuer::core;
  if (by_core) after.push_back(core_tasks_[loads_++ % 2]);
  for (Task& copy : loads.front().copies) {
    if (by_core) {
      copy.unit.kind = Unit::Kind::accesses;
      copy.action.edit<Rearrangement>().by_core =
          AccessLimits{.size = std::min(loader_.line * loader_.lanes, 64_KiB),
                       .in_flight = std::min<std::uint64_t>(loader_.lanes * loader_.planes, 65536)};
      copy.order.labels = {core_tasks_[loads_ % 2]};
    }
    add(std::move(copy), loads_of(loads.front().stage), after, tasks);
  }
  loads.pop_front();
}

// A barrier waits for the products so far, and for the loads of `stage`.
void PipelinedKernel::emit_barrier(std::uint64_t stage, std::deque<Task>& tasks) {
  add({.action = pause_action({to_time(loader_.barrier, worker_.params->clock)})}, barriers_,
      {barriers_, products_, loads_of(stage)}, tasks);
}

// The products come with K outermost. Without interleaving, the whole stage is one product.
std::vector<Action> PipelinedKernel::products_of(std::uint64_t stage, std::deque<Task>& tasks) {
  Action whole = stage_at(stage);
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

  std::vector<Action> products;
  for (std::uint64_t depth = 0; depth < k; depth += side) {
    const std::uint64_t deep = std::min(side, k - depth);
    const bool is_first = stage == 0 && depth == 0;
    const bool is_last = stage + 1 == stages_ && depth + deep == k;
    for (const StageBox& box : tiles_of(m, n, side)) {
      Action& product = products.emplace_back(whole);
      product.inputs = {
          boxed(depth + deep == k ? registers : whole.inputs[0], {box.row, box.rows, depth, deep}),
          boxed(whole.inputs[1], whole.get<MatmulForm>().transposes_b
                                     ? StageBox{box.column, box.columns, depth, deep}
                                     : StageBox{depth, deep, box.column, box.columns})};
      product.output = boxed(is_last ? result_ : sums_, box);
      if (!is_first) product.addend = keeps_sums_ ? std::nullopt : std::optional(sums_);
      if (product.addend) product.addend = boxed(*product.addend, box);
      product.keeps_sums = keeps_sums_ && !is_last;
    }
  }
  return products;
}

// A product on a cleared stage takes its time, and does no useful work.
void PipelinedKernel::emit_product(Action product, bool is_useful, std::deque<Task>& tasks) {
  const EngineModel& model = worker_.model();
  // No product of a kernel stands for a whole operation in SCALE-Sim's count.
  Task task{.action = std::move(product),
            .unit = {Unit::Kind::engine, worker_.core, worker_.engine},
            .origin = {.is_later_tile = true}};
  if (!is_useful)
    task = {.action = pause_action({model.clock.time_of(model.cost(task.work()).cycles)})};
  task.order.stream = engine_stream_;
  add(std::move(task), products_, {barriers_}, tasks);
}

void PipelinedKernel::emit_compute(std::uint64_t stage, std::deque<Task>& tasks) {
  std::array<std::deque<Load>, 2> jobs;
  if (buffers_[1] > 1) {
    add_job(0, stage + (is_ordered() ? 1 : buffers_[0] - 1), jobs[0]);
    add_job(1, stage + buffers_[1] - 1, jobs[1]);
  }
  std::vector<Action> products = products_of(stage, tasks);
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

void PipelinedKernel::emit_result(std::deque<Task>& tasks) {
  Action whole = stage_at(0);
  const View destination = std::exchange(whole.output, result_);
  std::size_t operand = types_.size() + (whole.addend ? 1 : 0);
  for (FusedStep& step : whole.then) {
    for (View& input : step.inputs) {
      const View loaded = worker_.buffer(offsets_[operand++], input.shape(), input.dtype());
      tasks.push_back(copy_task(worker_.core, std::exchange(input, loaded), loaded));
    }
  }
  if (!whole.then.empty()) {
    add({.action = fused_part_of(whole),
         .unit = {Unit::Kind::engine, worker_.core, *worker_.fused_engine}},
        results_, {products_}, tasks);
  }
  add(copy_task(worker_.core, result_, destination), results_, {products_}, tasks);
}

void PipelinedKernel::emit_step(std::deque<Task>& tasks) {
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
