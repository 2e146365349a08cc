#include "sim/frontend/trace/read_operation.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/predicate.hpp>
#include "sim/frontend/trace/read_accesses.hpp"
#include "sim/ir/check_operation.hpp"
#include "sim/machine/parameter_text.hpp"

namespace millrace {
namespace {

using Keys = std::vector<std::string_view>;

// With `repeat`, which the trace reader takes, for the sake of messages.
const Keys& operation_names() {
  static const Keys names = [] {
    Keys all{"repeat"};
    std::ranges::remove_copy(op_names, std::back_inserter(all), "");
    for (const VectorFunction& function : vector_functions) all.push_back(function.name);
    return all;
  }();
  return names;
}

// The place of an operation among `names`. Some functions that are not modelled are one letter from
// one that is, which must not be offered in their place.
std::size_t find_operation(const Node& node, std::string_view what, const std::string& text,
                           const Keys& names) {
  static const Keys lookalikes{"and",   "asin", "atanh", "crelu", "elu",   "erfc",
                               "geglu", "glu",  "prelu", "reglu", "rrelu", "rsqrt",
                               "sign",  "sinc", "sinh",  "sum",   "tan"};
  if (std::ranges::count(lookalikes, boost::to_lower_copy(text)) != 0) {
    node.fail(
        fmt::format("there is no {} '{}', and none of a like name stands for it", what, text));
  }
  return find_name(node, what, text, names);
}

constexpr std::uint64_t largest_window = 1U << 16U;

// A single value may stand for a list of one.
std::vector<Node> one_or_many(const Node& node) {
  return node.is_list() ? node.items() : std::vector{node};
}

class OperationReader {
 public:
  OperationReader(const Node& node, const Scope& scope) : node_(node), scope_(scope) {}

  Operation read() {
    const Node op = node_.at("op");
    const std::string_view name =
        operation_names()[find_operation(op, "operation", scope_.text(op), operation_names())];
    op_.function = find_vector_function(name);
    op_.kind = op_.function != nullptr
                   ? OpKind::vector
                   : static_cast<OpKind>(std::ranges::find(op_names, name) - op_names.begin());
    switch (op_.kind) {
      case OpKind::copy:
        read_copy();
        break;
      case OpKind::gather:
        read_gather();
        break;
      case OpKind::scatter:
        read_scatter();
        break;
      case OpKind::conv:
        read_conv();
        break;
      case OpKind::matmul:
        read_matmul();
        break;
      case OpKind::vector:
        read_vector();
        break;
      case OpKind::read:
      case OpKind::write:
        read_own_accesses();
        break;
      case OpKind::barrier:
      case OpKind::end:
        allow({});
        break;
      case OpKind::wait:
      case OpKind::pause:
      case OpKind::begin:
        read_marker();
        break;
      default:
        read_residency();
    }
    read_common();
    if (op_.kind == OpKind::wait && op_.stream.empty() && op_.after.empty() && op_.inputs.empty() &&
        !op_.output)
      op_.kind = OpKind::barrier;
    return std::move(op_);
  }

 private:
  View view(std::string_view key) const { return scope_.view(node_.at(key)); }
  std::string text(std::string_view key) const {
    const std::optional<Node> value = node_.find(key);
    return value ? scope_.text(*value) : "";
  }

  bool flag(std::string_view key) const {
    const std::optional<Node> value = node_.find(key);
    return value && value->flag();
  }

  // A string with parameters in it is then read as `--set` reads its value.
  Json with_params(const Node& node) const {
    if (node.is_text()) return *parse_argument(scope_.text(node), node.where());
    Json json = node.json();
    if (node.is_object()) {
      for (const Node& member : node.members()) json[member.key()] = with_params(member);
    }
    return json;
  }

  void read_report() {
    if (const auto as = node_.find("as")) {
      op_.reported_as = operation_names()[as->choice("operation", operation_names())];
    }
    op_.continues_last = flag("same_row");
    if (const auto iteration = node_.find("iteration")) {
      op_.iteration = scope_.count(*iteration, 0, most_iterations - 1);
    }
    if (const auto within = node_.find("within")) {
      for (const Node& name : one_or_many(*within)) op_.within.push_back(scope_.text(name));
    }
  }

  // Of one that takes no unit, but has its place among the reads and writes of others.
  void read_marker() {
    if (op_.kind == OpKind::pause) {
      allow({"reads", "writes", "time", "on"});
      if (const auto side = node_.find("on")) read_side(*side);
      read_value(
          {"time", param::Period{&op_.duration, Time{}, Time{picoseconds_per_second}}},
          node_.at("time").replaced_by(std::make_shared<Json>(with_params(node_.at("time")))));
    } else {
      allow({"reads", "writes"});
    }
    if (const auto reads = node_.find("reads")) op_.inputs = views(*reads);
    if (node_.find("writes")) op_.output = view("writes");
  }

  void allow(Keys keys) const {
    keys.insert(keys.end(), {"op", "name", "part_of", "after", "stream", "as", "same_row", "within",
                             "iteration"});
    if (op_.is_compute()) {
      keys.insert(keys.end(), {"core", "engine", "accumulate", "then", "compile"});
      if (op_.kind != OpKind::vector) keys.insert(keys.end(), {"keep_sums", "follows"});
    } else if (op_.moves_data()) {
      keys.insert(keys.end(), {"core", "via"});
    }
    node_.allow_only(keys);
  }

  void read_common() {
    read_order(node_, scope_, op_);
    op_.via = boost::to_lower_copy(text("via"));
    if (op_.via.starts_with("core:") && op_.kind != OpKind::copy) {
      node_.fail_at("via", fmt::format("a gather or scatter by a core's own loads and stores is "
                                       "not modelled; its DMA engine is 'core{}.dma'",
                                       op_.via.substr(5)));
    }
    read_report();
    if (const auto choices = node_.find("compile")) {
      op_.choices = std::make_shared<Node>(
          choices->replaced_by(std::make_shared<Json>(with_params(*choices))));
    }
    op_.keeps_sums = flag("keep_sums");
    op_.follows = flag("follows");
    op_.engine = text("engine");
    if (const auto core = node_.find("core")) op_.core = scope_.count(*core, 0);
    if (const auto accumulate = node_.find("accumulate")) {
      if (accumulate->is_text()) {
        op_.addend = scope_.view(*accumulate);
      } else if (accumulate->flag()) {
        op_.addend = op_.output;
      }
    }
    if (const auto then = node_.find("then")) {
      for (const Node& step : one_or_many(*then)) op_.then.push_back(read_fused(step));
    }
  }

  FusedStep read_fused(const Node& node) const {
    Keys names;
    for (const VectorFunction& function : vector_functions) {
      if (function.form <= VectorForm::rowwise) names.push_back(function.name);
    }
    const Node name = node.is_object() ? node.at("op") : node;
    FusedStep step{find_vector_function(
        names[find_operation(name, "operation to fuse", scope_.text(name), names)])};
    if (node.is_object()) {
      node.allow_only({"op", "inputs"});
      if (const auto inputs = node.find("inputs")) step.inputs = views(*inputs);
    }
    return step;
  }

  std::vector<View> views(const Node& list) const {
    std::vector<View> all;
    for (const Node& item : one_or_many(list)) all.push_back(scope_.view(item));
    return all;
  }

  void read_copy() {
    if (boost::istarts_with(text("via"), "core:")) {
      allow({"from", "to", "permute", "size", "in_flight"});
      op_.accesses = read_access_limits(node_, scope_);
    } else {
      allow({"from", "to", "permute"});
    }
    op_.inputs = {view("from")};
    op_.output = view("to");
    if (const std::optional<Node> permute = node_.find("permute")) read_permutation(*permute);
  }

  void read_permutation(const Node& permute) {
    const std::size_t rank = op_.inputs[0].shape().size();
    const std::string wanted = fmt::format("each of the {} dimensions of {} once, counting from 0",
                                           rank, describe(op_.inputs[0]));
    if (permute.size() != rank) permute.expected(wanted);
    for (const Node& item : permute.items()) {
      const std::uint64_t dimension = scope_.count(item, 0);
      if (dimension >= rank || std::ranges::count(op_.permutation, dimension) != 0) {
        permute.expected(wanted);
      }
      op_.permutation.push_back(dimension);
    }
  }

  void read_gather() {
    allow({"table", "indices", "to", "pool", "offsets"});
    op_.inputs = {view("table"), view("indices")};
    op_.output = view("to");
    if (const auto pool = node_.find("pool")) op_.pool = scope_.count(*pool, 1);
    const std::optional<Node> offsets = node_.find("offsets");
    if (!offsets) return;
    if (op_.pool != 0) offsets->fail("give either 'pool' or 'offsets'");
    if (offsets->is_text()) {
      op_.inputs.push_back(scope_.view(*offsets));
      return;
    }
    if (offsets->size() == 0) offsets->expected("a tensor, or a list that starts with 0");
    for (const Node& item : offsets->items()) op_.offsets.push_back(scope_.count(item, 0));
  }

  void read_scatter() {
    allow({"table", "indices", "from"});
    op_.inputs = {view("from"), view("indices")};
    op_.output = view("table");
  }

  void read_scales() {
    if (const auto scales = node_.find("scales")) {
      for (View& each : views(*scales)) op_.inputs.push_back(std::move(each));
    }
  }

  void read_conv() {
    allow({"input", "weights", "to", "stride", "pad", "dilation", "groups", "scales"});
    op_.inputs = {view("input"), view("weights")};
    read_scales();
    op_.output = view("to");
    if (const auto groups = node_.find("groups")) op_.groups = scope_.count(*groups, 1);
    if (const Shape weights = op_.inputs[1].shape(); weights.size() == 4) {
      op_.window.kernel = {weights[1], weights[2]};
    }
    read_window();
  }

  void read_matmul() {
    allow({"a", "b", "to", "transpose_b", "scales"});
    if (const auto transpose = node_.find("transpose_b")) op_.transposes_b = transpose->flag();
    op_.inputs = {view("a"), view("b")};
    read_scales();
    op_.output = view("to");
  }

  void read_vector() {
    if (op_.function->form == VectorForm::window) {
      allow({"inputs", "to", "kernel", "stride", "pad", "dilation"});
      op_.window.kernel = op_.window.stride = read_pair(node_.at("kernel"));
      read_window();
    } else if (op_.function->form == VectorForm::permuting) {
      allow({"inputs", "to", "permute"});
    } else {
      allow({"inputs", "to"});
    }
    op_.inputs = views(node_.at("inputs"));
    op_.output = view("to");
    if (op_.function->form == VectorForm::permuting && !op_.inputs.empty()) {
      read_permutation(node_.at("permute"));
    }
  }

  void read_own_accesses() {
    allow({"tensor", "core", "pattern", "size", "count", "stride", "in_flight", "rate", "seed"});
    const View tensor = view("tensor");
    op_.accesses = read_accesses(node_, scope_, tensor);
    if (op_.kind == OpKind::write) {
      op_.output = tensor;
    } else {
      op_.inputs = {tensor};
    }
  }

  void read_side(const Node& side) {
    op_.on_device = find_name(side, "side", scope_.text(side), {"device", "host"}) == 0;
  }

  void read_residency() {
    if (op_.kind == OpKind::written) {
      allow({"tensor", "on", "exclusive"});
      read_side(node_.at("on"));
      if (const auto exclusive = node_.find("exclusive")) op_.exclusive = exclusive->flag();
    } else if (op_.kind == OpKind::prefetch || op_.kind == OpKind::fetch) {
      allow({"tensor", "to"});
      read_side(node_.at("to"));
    } else {
      allow({"tensor"});
    }
    op_.inputs = {view("tensor")};
    const Tensor& tensor = op_.inputs[0].tensor();
    if (tensor.mirror.empty() || op_.inputs[0].elements() != elements_of(tensor.shape)) {
      node_.at("tensor").expected(R"(the whole of a tensor that has a "mirror")");
    }
  }

  void read_window() {
    Window& window = op_.window;
    if (const auto stride = node_.find("stride")) window.stride = read_pair(*stride);
    if (const auto dilation = node_.find("dilation")) window.dilation = read_pair(*dilation);
    const std::optional<Node> pad = node_.find("pad");
    if (!pad) return;
    const std::vector<Node> sides = one_or_many(*pad);
    if (sides.empty() || sides.size() == 3 || sides.size() > 4) {
      pad->expected("one number; height and width; or top, left, bottom and right");
    }
    const auto side = [&](std::size_t i) {
      return scope_.count(sides[i % sides.size()], 0, largest_window);
    };
    window.pad_before = {side(0), side(1)};
    window.pad_after = {side(2), side(3)};
  }

  Window::Pair read_pair(const Node& node) const {
    const std::vector<Node> sides = one_or_many(node);
    if (sides.empty() || sides.size() > 2) node.expected("one number, or height and width");
    return {scope_.count(sides.front(), 1, largest_window),
            scope_.count(sides.back(), 1, largest_window)};
  }

  const Node& node_;
  const Scope& scope_;
  Operation op_;
};

}  // namespace

void read_order(const Node& node, const Scope& scope, Operation& op) {
  op.where = node.where();
  if (const auto name = node.find("name")) op.name = scope.text(*name);
  if (const auto part_of = node.find("part_of")) op.part_of = scope.text(*part_of);
  if (const auto stream = node.find("stream")) {
    op.stream = stream->is_text() ? scope.text(*stream) : std::to_string(scope.count(*stream, 0));
  }
  if (const auto after = node.find("after")) {
    for (const Node& name : one_or_many(*after)) op.after.push_back(scope.text(name));
  }
}

Operation read_operation(const Node& node, const Scope& scope) {
  Operation op = OperationReader(node, scope).read();
  check_operation(op);
  return op;
}

}  // namespace millrace
