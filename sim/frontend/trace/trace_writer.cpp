#include "sim/frontend/trace/trace_writer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "sim/io/json/json_text.hpp"
#include "sim/ir/shards.hpp"

namespace millrace {
namespace {

Json json_of(const Values& values) {
  if (values.kind == Values::Kind::listed) return values.list;
  if (values.kind == Values::Kind::uniform) return {{"uniform", true}, {"seed", values.seed}};
  return {{"zipf", values.exponent}, {"seed", values.seed}};
}

// The reader labels an operation by its `name` and its `part_of`, so `within` leaves those out.
void drop_labels_of_names(Operation& op, const Labels& labels) {
  std::vector<Label>& own = op.order.labels;
  for (const std::string* name : {&op.origin.name, &op.origin.part_of}) {
    const auto found =
        std::ranges::find_if(own, [&](Label label) { return labels.name_of(label) == *name; });
    if (found != own.end()) own.erase(found);
  }
}

}  // namespace

TraceWriter::TraceWriter(std::ostream& out, bool is_streamed, const Config& config,
                         const MemoryMap& memories, const Labels& labels, std::string description)
    : out_(out),
      is_streamed_(is_streamed),
      config_(config),
      memories_(memories),
      labels_(labels),
      description_(std::move(description)) {}

void TraceWriter::begin(std::string_view stage) {
  out_ << R"({"version":1,"description":)" << json_text(description_) << R"(,"compiled":")" << stage
       << '"';
  // The messages of its collectives suit only this number.
  if (config_.chips > 1) out_ << R"(,"chips":)" << config_.chips;
  out_ << (is_streamed_ ? "}\n" : ",\n");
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

Json TraceWriter::declaration_of(const View& whole, bool has_values) {
  const Tensor& tensor = whole.tensor();
  Json json{{"shape", std::vector<std::uint64_t>(tensor.shape.begin(), tensor.shape.end())}};
  if (tensor.base) {
    json.update({{"reshapes", name_of(View(tensor.base, whole.layout()))},
                 {"offset", tensor.base_offset.count()}});
    return json;
  }
  json["dtype"] = info(tensor.dtype).name;
  if (whole.layout()) {
    const MemoryInfo& memory = memories_[whole.memory()];
    const Shards* const shards = whole.layout()->shards.get();
    const Address address = (shards != nullptr ? shards->parts()[0] : whole).layout()->address;
    json.update({{"in", memory.name}, {"address", (address - memory.base).count()}});
    if (shards != nullptr) json["shard"] = shards->form_of(whole).cuts;

  } else {
    json["in"] = tensor.in;
    if (tensor.pinned_at) json["address"] = tensor.pinned_at->count();
    if (!tensor.shard.empty()) json["shard"] = tensor.shard;
    if (!tensor.mirror.empty()) json["mirror"] = tensor.mirror;
  }
  // Once a tensor is placed, only the role of weights still has an effect.
  const bool has_role = whole.layout() ? whole.holds_weights()
                                       : tensor.role != Role::temporary || tensor.is_short_lived;
  if (has_role) json["role"] = role_names[static_cast<std::size_t>(tensor.role)];
  if (tensor.is_in_registers) json["registers"] = true;
  if (has_values) json["values"] = json_of(*tensor.values);
  return json;
}

std::string TraceWriter::unique_name(const Tensor& tensor) {
  std::string name = tensor.name;
  for (std::size_t n = names_.size(); !names_.insert(name).second;)
    name = fmt::format("{}#{}", tensor.name, n++);
  return name;
}

std::string TraceWriter::declare_placed(const View& whole, bool has_values) {
  const std::string declaration = json_text(declaration_of(whole, has_values));
  std::string name = unique_name(whole.tensor());
  const std::string member = json_text(name) + ":" + declaration;
  // Values arrive where their tensor is declared, so that must stay in its place in the trace.
  if (is_streamed_ || (!ops_.empty() && (has_values || whole.tensor().base))) {
    write_line(R"({"tensors":{)" + member + "}}");
  } else {
    tensors_ += (tensors_.empty() ? "" : ",\n") + member;
  }
  return name;
}

// They stay one statement, since the pinned tensors of a statement are placed before its others.
void TraceWriter::add(const Declarations& tensors) {
  std::string members;
  for (const std::shared_ptr<Tensor>& tensor : tensors) {
    const View whole(tensor);
    const std::string name = unique_name(*tensor);
    members +=
        fmt::format("{}{}:{}",
                    members.empty() ? ""
                    : is_streamed_  ? ","
                                    : ",\n",
                    json_text(name), json_text(declaration_of(whole, tensor->values != nullptr)));
    declared_[{tensor.get(), nullptr}] = {whole, name};
  }
  write_line(R"({"tensors":{)" + members + "}}");
}

const std::string& TraceWriter::name_of(const View& view) {
  const Tensor& tensor = view.tensor();
  // Only the compiler's own tensors were declared nowhere.
  if (tensor.name == tile_name && tensor.where.empty()) {
    std::string& name =
        tiles_[{view.tensor_address(), tensor.shape, tensor.dtype, tensor.is_in_registers}];
    if (name.empty()) name = declare_placed(view, false);
    return name;
  }
  Declared& declared = declared_[{&tensor, view.layout().get()}];
  if (!declared.whole) declared = {view, declare_placed(view, false)};
  return declared.name;
}

std::string TraceWriter::text_of(const View& view) {
  const std::string& name = name_of(view);
  if (view == View(view.shared_tensor(), view.layout())) return name;
  std::vector<std::string> axes;
  for (const View::Axis& axis : view.axes()) {
    std::string& text = axes.emplace_back(std::to_string(axis.begin));
    if (!axis.dropped) text += fmt::format(":{}", axis.last() + 1);
    if (axis.step != 1 && axis.count > 1) text += fmt::format(":{}", axis.step);
  }
  return fmt::format("{}[{}]", name, fmt::join(axes, ","));
}

std::string TraceWriter::text_of(Label label) const {
  return without_parameters(labels_.name_of(label));
}

void TraceWriter::write_operation(const Operation& op) {
  if (op.is(ops::initialize)) {
    declared_[{&op.output.tensor(), op.output.layout().get()}] = {op.output,
                                                                  declare_placed(op.output, true)};
    return;
  }
  Json json{{"op", op.kind->name}};
  for (const OpField& field : fields_of(*op.kind)) {
    if (Json value = field.write(op, *this); !value.is_null()) json[field.key] = std::move(value);
  }
  write_line(json_text(json));
}

void TraceWriter::add(Operation op) {
  drop_labels_of_names(op, labels_);
  write_operation(op);
}

Directives TraceWriter::directives_for(const Task& task) const {
  const Unit unit = task.unit;
  if (task.action.is_core_copy()) return {.via = fmt::format("core:{}", unit.index)};
  if (task.action.moves_data()) return {.via = unit.name(config_)};
  if (task.action.is_compute())
    return {unit.index, config_.cores[unit.index].engines[unit.engine].name};
  return {unit.index};
}

void TraceWriter::add(const Task& task) {
  if (task.role == Task::Role::close) return write_line(R"({"op":"end"})");
  const bool opens = task.role == Task::Role::open;
  // A `begin` has the order of a whole operation, and lists what that reads and writes.
  const bool lists_pieces = opens || has_shards(task.action);
  Operation op{lists_pieces ? marker_on_pieces(task.action, opens ? ops::begin : *task.action.kind)
                            : task.action,
               task.origin, task.order, directives_for(task)};
  op.origin.reported_as = task.op_name();
  drop_labels_of_names(op, labels_);
  if (opens) group_ = op.origin.part_of.empty() ? op.origin.name : op.origin.part_of;
  if (task.role == Task::Role::part) {
    op.origin.part_of = group_;
    op.origin.iteration = 0;
  }
  write_operation(op);
}

}  // namespace millrace
