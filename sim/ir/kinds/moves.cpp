#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>

#include "sim/ir/kinds/accesses.hpp"
#include "sim/ir/kinds/common_fields.hpp"
#include "sim/ir/kinds/shape_checks.hpp"

namespace millrace {
namespace {

void read_via(const FieldValue& value, Operation& op) {
  const std::string& via = op.directives.via = boost::to_lower_copy(value.text());
  if (!via.starts_with("core:")) return;
  if (!op.is(ops::copy)) {
    value.node.fail(
        fmt::format("a gather or scatter by a core's own loads and stores is not "
                    "modelled; its DMA engine is 'core{}.dma'",
                    via.substr(5)));
  }
  op.edit<Rearrangement>().by_core = AccessLimits{};
}

std::vector<OpField> route_fields() {
  return {fields::core(),
          {"via",
           {fields::Form::text},
           "The DMA engine, or for a copy `core:N`.",
           read_via,
           [](const Operation& op, ValueWriter&) {
             return op.directives.via.empty() ? Json() : Json(op.directives.via);
           }},
          {"network",
           {fields::Form::count},
           "Which of the fabric's networks it takes, from 0.",
           [](const FieldValue& value, Operation& op) {
             op.network = value.count(0);
             if (op.network != 0 && op.is_core_copy())
               value.node.fail("a core's own loads and stores take network 0; use its DMA engine");
           },
           [](const Operation& op, ValueWriter&) {
             return op.network == 0 ? Json() : Json(op.network);
           }}};
}

AccessLimits& limits_of_core_copy(const FieldValue& value, Operation& op) {
  if (!op.is_core_copy()) value.node.fail(R"(only a copy with "via": "core:N" takes this key)");
  return *op.edit<Rearrangement>().by_core;
}

std::vector<OpField> copy_fields() {
  const OpField size{
      "size",
      {fields::Form::size},
      "Of each of the core's accesses; by default 64 B.",
      [](const FieldValue& value, Operation& op) {
        limits_of_core_copy(value, op).size = read_size_within(value, largest_access);
      },
      [](const Operation& op, ValueWriter&) {
        return op.is_core_copy() ? Json(op.get<Rearrangement>().by_core->size.count()) : Json();
      }};
  const OpField in_flight{
      "in_flight",
      {fields::Form::count, 1},
      "The core's accesses at a time.",
      [](const FieldValue& value, Operation& op) {
        limits_of_core_copy(value, op).in_flight = value.count(1, most_accesses_in_flight);
      },
      [](const Operation& op, ValueWriter&) {
        return op.is_core_copy() ? Json(op.get<Rearrangement>().by_core->in_flight) : Json();
      }};
  return std::vector{
             fields::input(0, "from", "The source."),
             fields::required(fields::outputs("to",
                                              "The destination: a tensor, or a part of one such as "
                                              "`x[0:64, :]`. A list of them makes a multicast.")),
             fields::permute()} +
         route_fields() +
         std::vector{size, in_flight,
                     fields::flag("continues", &Rearrangement::continues,
                                  "Whether it is a further turn of the descriptor before it, which "
                                  "pays no start-up.")};
}

void read_offsets(const FieldValue& value, Operation& op) {
  if (op.get<Bags>().pool != 0) value.node.fail("give either 'pool' or 'offsets'");
  if (value.node.is_text()) return op.inputs.push_back(value.view());
  if (value.node.size() == 0) value.node.expected("a tensor, or a list that starts with 0");
  for (const FieldValue& item : value.items()) op.edit<Bags>().offsets.push_back(item.count(0));
}

OpField indices_field() {
  return fields::input(1, "indices", "With known `values`.");
}

std::vector<OpField> gather_fields() {
  const OpField offsets{"offsets",
                        {fields::Form::text_or_counts},
                        "Sums the bags that start there: a tensor or a list.",
                        read_offsets,
                        [](const Operation& op, ValueWriter& writer) {
                          if (op.inputs.size() > 2) return Json(writer.text_of(op.inputs[2]));
                          return op.get<Bags>().offsets.empty() ? Json()
                                                                : Json(op.get<Bags>().offsets);
                        }};
  OpField permute = fields::permute();
  permute.read = [read = permute.read](const FieldValue& value, Operation& op) {
    if (op.sums_bags()) value.node.fail("a gather that sums its rows does not permute them");
    read(value, op);
  };
  return std::vector{fields::input(0, "table", "The rows."),
                     indices_field(),
                     fields::output("to", "The destination."),
                     fields::count("pool", &Bags::pool, "Sums each so many rows.", 1),
                     offsets,
                     permute} +
         route_fields();
}

std::vector<OpField> scatter_fields() {
  return std::vector{fields::input(0, "from", "The source."), indices_field(),
                     fields::output("table", "The rows.")} +
         route_fields();
}

// A seam is where one dimension ends and the next begins, counted in elements.
std::vector<std::uint64_t> seams_of(const Shape& shape) {
  std::vector<std::uint64_t> seams{1};
  for (std::size_t i = shape.size(); i-- > 0;) {
    if (shape[i] > 1) seams.push_back(seams.back() * shape[i]);
  }
  return seams;
}

// [6, 4] and [2, 3, 4] go together. [4, 6] does not: that is more likely a forgotten permute.
bool regroups(const Shape& a, const Shape& b) {
  const auto seams_a = seams_of(a);
  const auto seams_b = seams_of(b);
  return seams_a.back() == seams_b.back() &&
         (std::ranges::includes(seams_a, seams_b) || std::ranges::includes(seams_b, seams_a));
}

// `moved` is the shape in which the elements of `from` arrive in `to`.
void check_move(const Operation& op, const View& from, const View& to, const Shape& moved) {
  if (from.dtype() != to.dtype() && !op.is_core_copy()) {
    op.fail(
        fmt::format("{} and {} differ in type, and a DMA engine does not convert; use 'cast', or "
                    "a copy with \"via\": \"core:N\"",
                    describe(from), describe(to)));
  }
  if (!regroups(moved, to.shape()))
    wrong_shape(op, to, moved, ", or that with dimensions merged or split");
  const std::uint64_t bits = std::min(info(from.dtype()).bits, info(to.dtype()).bits);
  const std::uint64_t row_from = from.axes().back().count;
  const std::uint64_t row_to = to.axes().back().count;
  if (row_from != row_to && (row_from * bits % 8 != 0 || row_to * bits % 8 != 0)) {
    op.fail("regrouping rows that end within a byte is not modelled");
  }
}

// A dimension of one position has no stride to speak of.
std::vector<Bytes> strides_of(const View& view) {
  std::vector<Bytes> strides;
  for (std::size_t i = 0; i < view.axes().size(); ++i) {
    const View::Axis& axis = view.axes()[i];
    if (axis.count > 1) strides.push_back(view.tensor().stride(i) * axis.step);
  }
  return strides;
}

void check_multicast(const Operation& op) {
  if (op.is_core_copy())
    op.fail("a multicast by a core's own loads and stores is not modelled; use its DMA engine");
  for (const View& view : op.more_outputs) {
    need_shape(op, view, op.output.shape());
    if (view.dtype() != op.output.dtype() || strides_of(view) != strides_of(op.output)) {
      op.fail(
          fmt::format("{} and {} differ in type or strides, and a multicast writes all its "
                      "destinations alike",
                      describe(op.output), describe(view)));
    }
  }
}

void check_whole_bytes(const Operation& op) {
  const View& from = op.inputs[0];
  const Shape shape = from.shape();
  const Shape& permutation = op.permutation();
  if ((from.tensor().is_packed() || op.output.tensor().is_packed()) && !permutation.empty() &&
      permutation.back() + 1 != shape.size()) {
    op.fail(fmt::format("moving the last dimension of {} would split bytes, which is not modelled",
                        describe(from)));
  }
}

void check_copy(const Operation& op) {
  check_whole_bytes(op);
  const View& from = op.inputs[0];
  check_move(op, from, op.output, permuted(from.shape(), op.permutation()));
  if (op.is_multicast()) check_multicast(op);
}

void check_bags(const Operation& op) {
  const auto& [pool, listed_offsets] = op.get<Bags>();
  const View& indices = op.inputs[1];
  const std::uint64_t width = need_rank(op, op.table(), 2, 2, "[rows, width]")[1];
  std::uint64_t bags = need_rank(op, op.output, 2, 2, "[bags, width]")[0];
  if (pool == 0) {
    need_rank(op, indices, 1, 1, "[lookups]");
    const std::uint64_t offsets = listed_offsets.empty()
                                      ? need_rank(op, op.inputs[2], 1, 1, "[bags]")[0]
                                      : listed_offsets.size();
    if (offsets != bags + 1) bags = offsets;
  } else {
    const Shape shape = indices.shape();
    if (!indices.is_contiguous() && shape.size() != 1 && shape != Shape{shape[0], pool}) {
      op.fail(
          fmt::format("got {}; indices that are not contiguous must be [lookups] or [bags, pool]",
                      describe(indices)));
    }
    if (indices.elements() % pool != 0) {
      op.fail(fmt::format("{} does not fall into bags of {}", describe(indices), pool));
    }
    bags = indices.elements() / pool;
  }
  need_shape(op, op.output, {bags, width});
}

void check_look_up(const Operation& op) {
  const View& table = op.table();
  const View& rows = op.is(ops::gather) ? op.output : op.inputs[0];
  const Shape table_shape =
      need_rank(op, table, table.tensor().is_packed() ? 2 : 1, max_rank, "[rows, ...]");
  if (op.sums_bags()) return check_bags(op);
  Shape moved = table_shape;
  moved[0] = op.inputs[1].elements();
  if (moved[0] > max_elements / (table.elements() / table_shape[0]))
    wrong_shape(op, rows, moved, "");
  if (!op.permutation().empty()) {
    moved = permuted(moved, op.permutation());
    need_shape(op, rows, moved);
    check_whole_bytes(op);
  }
  check_move(op, table, rows, moved);
}

}  // namespace

const OpKind ops::copy{
    .name = "copy", .category = OpKind::Category::move, .fields = copy_fields, .check = check_copy};
const OpKind ops::gather{.name = "gather",
                         .category = OpKind::Category::move,
                         .fields = gather_fields,
                         .check = check_look_up};
const OpKind ops::scatter{.name = "scatter",
                          .category = OpKind::Category::move,
                          .fields = scatter_fields,
                          .check = check_look_up};

}  // namespace millrace
