#include "sim/frontend/trace/trace_writer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "sim/compile/worker.hpp"
#include "sim/io/json/json_text.hpp"
#include "sim/io/quantity.hpp"

namespace millrace {
namespace {

// A name from another format may hold what the trace language would take for a parameter.
std::string plain(std::string name) {
  std::ranges::replace(name, '$', '_');
  return name;
}

Json list_of(const auto& numbers) {
  return std::vector<std::uint64_t>(numbers.begin(), numbers.end());
}

Json json_of(const Values& values) {
  if (values.kind == Values::Kind::listed) return values.list;
  if (values.kind == Values::Kind::uniform) return {{"uniform", true}, {"seed", values.seed}};
  return {{"zipf", values.exponent}, {"seed", values.seed}};
}

void add_window(const Operation& op, Json& json) {
  const Window& window = op.window;
  if (op.kind == OpKind::vector) json["kernel"] = window.kernel;
  json["stride"] = window.stride;
  json["pad"] = {window.pad_before[0], window.pad_before[1], window.pad_after[0],
                 window.pad_after[1]};
  if (window.dilation != Window::Pair{1, 1}) json["dilation"] = window.dilation;
  if (op.groups != 1) json["groups"] = op.groups;
}

void add_accesses(const Accesses& accesses, Json& json) {
  json.update({{"pattern", pattern_names[static_cast<std::size_t>(accesses.pattern)]},
               {"size", accesses.size.count()},
               {"stride", accesses.stride.count()},
               {"count", accesses.count},
               {"in_flight", accesses.in_flight},
               {"seed", accesses.seed}});
  if (accesses.rate) json["rate"] = bandwidth_units.format(accesses.rate->count());
}

void add_order(const Operation& op, Json& json) {
  for (const auto& [key, text] :
       {std::pair("name", &op.name), {"part_of", &op.part_of}, {"stream", &op.stream}}) {
    if (!text->empty()) json[key] = plain(*text);
  }
  for (const std::string& name : op.after) json["after"].push_back(plain(name));
  for (const std::string& name : op.within) json["within"].push_back(plain(name));
  if (op.continues_last) json["same_row"] = true;
}

// What the mirrors' operations come to, once their copies are written out.
OpKind kind_to_write(const Task& task) {
  if (task.role == Task::Role::open) return OpKind::begin;
  if (task.op.kind == OpKind::fetch) return OpKind::wait;
  return task.op.kind >= OpKind::prefetch ? OpKind::pause : task.op.kind;
}

}  // namespace

TraceWriter::TraceWriter(std::ostream& out, bool is_streamed, const Config& config,
                         const MemoryMap& memories, const std::string& description)
    : out_(out), is_streamed_(is_streamed), config_(config), memories_(memories) {
  out_ << R"({"version":1,"description":)" << json_text(description)
       << (is_streamed ? "}\n" : ",\n");
}

void TraceWriter::write_line(const std::string& line) {
  if (is_streamed_) {
    out_ << line << '\n';
  } else {
    ops_ += (ops_.empty() ? "" : ",\n") + line;
  }
}

void TraceWriter::finish() {
  if (!is_streamed_) out_ << "\"tensors\":{\n" << tensors_ << "},\n\"ops\":[\n" << ops_ << "]}\n";
}

std::string TraceWriter::declare(const Tensor& tensor, bool has_values) {
  Json json{{"shape", list_of(tensor.shape)}};
  if (tensor.base) {
    json.update({{"reshapes", name_of(tensor.base)}, {"offset", tensor.base_offset.count()}});
  } else {
    const MemoryInfo& memory = memories_[tensor.memory];
    json.update({{"dtype", info(tensor.dtype).name},
                 {"in", memory.name},
                 {"address", (tensor.address - memory.base).count()}});
    if (tensor.role == Role::weights) json["role"] = "weights";
    if (has_values) json["values"] = millrace::json_of(*tensor.values);
  }
  std::string name = tensor.name;
  for (std::size_t n = names_.size(); !names_.insert(name).second;)
    name = fmt::format("{}#{}", tensor.name, n++);

  // Values arrive where their tensor is declared, so that must stay in its place in the trace.
  const std::string member = json_text(name) + ":" + json_text(json);
  if (is_streamed_ || (!ops_.empty() && (has_values || tensor.base))) {
    write_line(R"({"tensors":{)" + member + "}}");
  } else {
    tensors_ += (tensors_.empty() ? "" : ",\n") + member;
  }
  return name;
}

const std::string& TraceWriter::name_of(const std::shared_ptr<const Tensor>& tensor) {
  // Only the compiler's own tensors were declared nowhere.
  if (tensor->name == tile_name && tensor->where.empty()) {
    std::string& name = tiles_[{tensor->address, tensor->shape, tensor->dtype}];
    if (name.empty()) name = declare(*tensor);
    return name;
  }
  if (!declared_.contains(tensor.get()))
    declared_.emplace(tensor.get(), Declared{tensor, declare(*tensor)});
  return declared_.at(tensor.get()).name;
}

std::string TraceWriter::text_of(const View& view) {
  const std::string& name = name_of(view.shared_tensor());
  if (view == View(view.shared_tensor())) return name;
  std::vector<std::string> axes;
  for (const View::Axis& axis : view.axes()) {
    std::string& text = axes.emplace_back(std::to_string(axis.begin));
    if (!axis.dropped) text += fmt::format(":{}", axis.last() + 1);
    if (axis.step != 1 && axis.count > 1) text += fmt::format(":{}", axis.step);
  }
  return fmt::format("{}[{}]", name, fmt::join(axes, ","));
}

Json TraceWriter::texts_of(const std::vector<View>& views) {
  Json texts = Json::array();
  for (const View& view : views) texts.push_back(text_of(view));
  return texts;
}

void TraceWriter::add_compute(const Task& task, Json& json) {
  const Operation& op = task.op;
  if (op.kind == OpKind::vector) {
    json["inputs"] = texts_of(op.inputs);
  } else {
    json[op.kind == OpKind::conv ? "input" : "a"] = text_of(op.inputs[0]);
    json[op.kind == OpKind::conv ? "weights" : "b"] = text_of(op.inputs[1]);
    if (op.inputs.size() > 2) json["scales"] = texts_of({op.inputs.begin() + 2, op.inputs.end()});
  }
  json["to"] = text_of(op.output);
  if (op.has_window()) add_window(op, json);
  if (op.addend) json["accumulate"] = text_of(*op.addend);
  for (const FusedStep& step : op.then)
    json["then"].push_back({{"op", step.function->name}, {"inputs", texts_of(step.inputs)}});
  for (const auto& [key, is_set] : {std::pair("transpose_b", op.transposes_b),
                                    {"keep_sums", op.keeps_sums},
                                    {"follows", op.follows}}) {
    if (is_set) json[key] = true;
  }
  json["core"] = task.unit.index;
  json["engine"] = config_.cores[task.unit.index].engines[task.unit.engine].name;
}

void TraceWriter::add_operands(const Task& task, Json& json) {
  const Operation& op = task.op;
  if (!op.permutation.empty() ||
      (op.function != nullptr && op.function->form == VectorForm::permuting)) {
    json["permute"] = list_of(op.permutation);
  }
  if (op.is_compute()) return add_compute(task, json);
  if (op.is_access()) {
    json["tensor"] = text_of(op.output ? op.output : op.inputs[0]);
    json["core"] = task.unit.index;
    return add_accesses(op.accesses, json);
  }
  json[op.kind == OpKind::gather ? "table" : "from"] = text_of(op.inputs[0]);
  if (op.kind != OpKind::copy) json["indices"] = text_of(op.inputs[1]);
  json[op.kind == OpKind::scatter ? "table" : "to"] = text_of(op.output);
  json["via"] = op.is_core_copy() ? op.via : task.unit.name(config_);
  if (op.is_core_copy())
    json.update({{"size", op.accesses.size.count()}, {"in_flight", op.accesses.in_flight}});
}

Json TraceWriter::json_of(const Task& task) {
  const Operation& op = task.op;
  const OpKind kind = kind_to_write(task);
  const std::string_view name =
      kind == OpKind::vector ? op.function->name : op_names[static_cast<std::size_t>(kind)];
  Json json{{"op", name}};
  if (op.op_name() != name) json["as"] = op.op_name();
  add_order(op, json);
  if (task.role != Task::Role::part && op.iteration != 0) json["iteration"] = op.iteration;
  if (task.role == Task::Role::part && !group_.empty()) json["part_of"] = group_;
  if (kind <= OpKind::write) {
    add_operands(task, json);
    return json;
  }
  op.for_each_read([&](const View& view) { json["reads"].push_back(text_of(view)); });
  if (op.output) json["writes"] = text_of(op.output);
  if (kind == OpKind::pause) json["time"] = to_text(Delay{op.duration});
  if (op.kind == OpKind::pause && !op.on_device) json["on"] = "host";
  return json;
}

void TraceWriter::add(const Task& task) {
  const Operation& op = task.op;
  if (task.role == Task::Role::close) return write_line(R"({"op":"end"})");
  if (op.kind == OpKind::initialize) {
    const std::shared_ptr<const Tensor>& tensor = op.output.shared_tensor();
    declared_.emplace(tensor.get(), Declared{tensor, declare(*tensor, true)});
    return;
  }
  if (task.role == Task::Role::open) group_ = plain(op.part_of.empty() ? op.name : op.part_of);
  write_line(json_text(json_of(task)));
}

}  // namespace millrace
