#include "sim/frontend/onnx/regroup.hpp"

#include <algorithm>
#include <ranges>

namespace millrace::onnx {
namespace {

// Dimensions of a tensor that a view crosses as if they were one.
struct Run {
  std::uint64_t extent;
  View::Axis axis;
};

// Returns the runs, innermost first.
std::vector<Run> runs_of(const View& view) {
  std::vector<Run> runs{{1, {}}};
  for (std::size_t i = view.axes().size(); i-- > 0;) {
    const std::uint64_t extent = view.tensor().shape[i];
    View::Axis axis = view.axes()[i];
    if (axis.count == 1) axis.step = 1;
    const std::uint64_t inner = runs.back().extent;
    if (runs.back().axis.count == inner && axis.step == 1) {
      runs.back() = {extent * inner, {axis.begin * inner, axis.count * inner}};
    } else if (extent > 1) {
      runs.push_back({extent, {axis.begin, axis.count, axis.step}});
    }
  }
  return runs;
}

}  // namespace

Shape shape_of(const Dims& dims) {
  if (dims.size() > max_rank) {
    refuse("the shape {} has more than {} dimensions", text_of(dims), max_rank);
  }
  return dims.empty() ? Shape{1} : Shape(dims.begin(), dims.end());
}

Transposition simplified(const Transposition& move, bool merges) {
  Transposition result = move;
  auto& [extents, permutation] = result;
  const auto remove = [&result](std::int64_t axis) {
    result.extents.erase(result.extents.begin() + axis);
    std::erase(result.permutation, axis);
    for (std::int64_t& each : result.permutation) each -= each > axis ? 1 : 0;
  };
  for (std::int64_t axis = std::ssize(extents); axis-- > 0;) {
    if (extents[axis] == 1) remove(axis);
  }
  for (std::size_t i = permutation.size(); merges && i-- > 1;) {
    if (permutation[i] != permutation[i - 1] + 1) continue;
    extents[permutation[i - 1]] *= extents[permutation[i]];
    remove(permutation[i]);
  }
  return result;
}

std::optional<Box> regrouped(const View& view, const Dims& shape) {
  const Shape wanted = shape_of(shape);
  std::size_t left = wanted.size();
  std::vector<Run> found;
  for (const auto& [extent, axis] : runs_of(view)) {
    if (axis.count == 1) {
      if (extent > 1) found.push_back({extent, {.begin = axis.begin, .dropped = true}});
      continue;
    }
    std::uint64_t inner = 1;
    for (; left > 0 && inner * wanted[left - 1] < axis.count; inner *= wanted[--left]) {
      found.push_back({wanted[left - 1], {.count = wanted[left - 1]}});
    }
    if (left == 0) return std::nullopt;
    --left;
    if (inner * wanted[left] != axis.count || extent % inner != 0 || axis.begin % inner != 0 ||
        (axis.step != 1 && inner != 1)) {
      return std::nullopt;
    }
    found.push_back({extent / inner, {axis.begin / inner, wanted[left], axis.step}});
  }
  found.insert(found.end(), left, {1, {}});
  if (found.size() > max_rank) return std::nullopt;
  Box box;
  for (const auto& run : std::views::reverse(found)) {
    box.whole.push_back(run.extent);
    box.axes.push_back(run.axis);
  }
  if (dense_size(box.whole, view.dtype()) != view.tensor().size()) return std::nullopt;
  return box;
}

std::optional<Dims> in_frame(const Dims& operand, const Dims& result, const Dims& frame) {
  Dims shape(frame.size(), 1);
  // Each dimension covers a range of strides. It is kept if it meets one that the operand has.
  std::int64_t low = 1;
  for (std::size_t f = frame.size(); f-- > 0; low *= frame[f]) {
    std::int64_t stride = 1;
    for (std::size_t r = result.size(); r-- > 0; stride *= result[r]) {
      if (operand[r] > 1 && stride < low * frame[f] && low < stride * result[r])
        shape[f] = frame[f];
    }
  }
  return count_of(shape) == count_of(operand) ? std::optional(shape) : std::nullopt;
}

}  // namespace millrace::onnx
