#include <fmt/core.h>

#include <algorithm>

#include "sim/ir/kinds/common_fields.hpp"
#include "sim/ir/kinds/product.hpp"
#include "sim/ir/kinds/shape_checks.hpp"

namespace millrace {
namespace {

std::vector<OpField> matmul_fields() {
  return std::vector{
             fields::input(0, "a", "M x K."), fields::input(1, "b", "K x N."),
             fields::flag("transpose_b", &MatmulForm::transposes_b, "Whether `b` is N x K."),
             fields::count("masked", &MatmulForm::masked,
                           "In a group, its multiply-accumulates that a mask makes useless.", 0,
                           UINT64_MAX)} +
         product_fields();
}

void check_matmul(const Operation& op) {
  const bool transposes_b = op.get<MatmulForm>().transposes_b;
  const Shape a = need_rank(op, op.inputs[0], 2, max_rank - 1, "[up to 5 batches..., M, K]");
  Shape b = need_rank(op, op.inputs[1], 2, max_rank - 1, "[up to 5 batches..., K, N]");
  b[b.size() - (transposes_b ? 1 : 2)] = a.back();
  need_shape(op, op.inputs[1], b);
  if (transposes_b) std::swap(b[b.size() - 2], b.back());

  const Shape batches_a(a.begin(), a.end() - 2);
  const Shape batches_b(b.begin(), b.end() - 2);
  Shape result(std::max(batches_a.size(), batches_b.size()), 1);
  for (const Shape& batches : {batches_a, batches_b}) {
    std::transform(batches.rbegin(), batches.rend(), result.rbegin(), result.rbegin(),
                   [](std::uint64_t x, std::uint64_t y) { return std::max(x, y); });
  }
  if (!broadcasts(batches_a, result) || !broadcasts(batches_b, result)) {
    op.fail(fmt::format("the batches of {} and {} must be equal or 1", describe(op.inputs[0]),
                        describe(op.inputs[1])));
  }
  result.insert(result.end(), {a[a.size() - 2], b.back()});
  need_shape(op, op.output, result);
  need_bounded_work(op, a.back());
  check_scales(op, b);
  if (const std::uint64_t all = op.output.elements() * a.back(); op.get<MatmulForm>().masked > all)
    op.fail(fmt::format("'masked' is more than its {} multiply-accumulates", all));
}

// Batches that share their `b` stream through the engine as further rows.
Work matmul_work(const Action& action) {
  MatrixWork work = product_work(action);
  work.k = action.inputs[0].shape().back();
  work.n = action.output.shape().back();
  work.batches = action.inputs[1].elements() / (work.k * work.n);
  work.m = action.output.elements() / (work.batches * work.n);
  work.masked = action.get<MatmulForm>().masked;
  return work;
}

LoopSpace matmul_loops(Action& action) {
  LoopSpace space;
  space.output = space.loop_over(action.output.shape(), {LoopName::m, LoopName::n});
  const std::size_t m = space.output.size() - 2;
  const std::size_t n = m + 1;
  space.loops[m].granule = &EngineModel::Granules::m;
  space.loops[n].granule = &EngineModel::Granules::n;
  const LoopSpace::AxisMap k{{{space.loops.size(), 1}}};
  space.loops.push_back({action.inputs[0].shape().back(), LoopName::k, &EngineModel::Granules::k});
  Shape columns_first{n};
  for (std::size_t loop = 0; loop < n; ++loop) columns_first.push_back(loop);
  space.orders.push_back(columns_first);

  LoopSpace::AxisMaps a = space.output;
  LoopSpace::AxisMaps b = space.output;
  a[n] = b[m] = k;
  const LoopSpace::AxisMaps depth_first = b;
  if (action.get<MatmulForm>().transposes_b) std::swap(b[m], b[n]);
  space.inputs = {broadcast_maps(action.inputs[0].shape(), a),
                  broadcast_maps(action.inputs[1].shape(), b)};
  Shape extents = action.output.shape();
  extents[m] = space.loops.back().extent;
  add_scale_maps(space, action, depth_first, extents);
  return space;
}

}  // namespace

const OpKind ops::matmul{.name = "matmul",
                         .category = OpKind::Category::product,
                         .fields = matmul_fields,
                         .check = check_matmul,
                         .work = matmul_work,
                         .loops = matmul_loops};

}  // namespace millrace
