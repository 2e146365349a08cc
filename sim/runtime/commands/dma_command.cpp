#include "sim/runtime/commands/dma_command.hpp"

#include <algorithm>
#include <utility>

namespace millrace {
namespace {

struct Dimension {
  std::uint64_t count;
  Bytes stride;
};
using Dimensions = std::vector<Dimension>;

// Lists the dimensions of the view's shape. The last counts bytes if elements are smaller.
Dimensions dimensions_of(const View& view) {
  Dimensions dimensions;
  for (std::size_t i = 0; i < view.axes().size(); ++i) {
    const View::Axis& axis = view.axes()[i];
    if (!axis.dropped) dimensions.push_back({axis.count, view.tensor().stride(i) * axis.step});
  }
  if (view.tensor().is_packed()) {
    dimensions.back().count = size_of(view.dtype(), dimensions.back().count).count();
  }
  return dimensions;
}

// Makes loops that walk both sides in step, splitting a dimension where the other side has a seam.
std::vector<TransferLoop> walk_together(Dimensions from, Dimensions to) {
  std::vector<TransferLoop> loops;
  const auto has_more = [](Dimensions& dimensions) {
    while (!dimensions.empty() && dimensions.back().count == 1) dimensions.pop_back();
    return !dimensions.empty();
  };
  while (has_more(from) && has_more(to)) {
    const std::uint64_t count = std::min(from.back().count, to.back().count);
    loops.insert(loops.begin(), {count, from.back().stride, to.back().stride});
    for (Dimension* side : {&from.back(), &to.back()}) {
      *side = {side->count / count, side->stride * count};
    }
  }
  return loops;
}

Transfer copy_transfer(const View& from, const View& to, const Shape& permutation) {
  const Dimensions source = dimensions_of(from);
  Dimensions permuted;
  for (std::size_t i = 0; i < source.size(); ++i)
    permuted.push_back(source.at(permutation.empty() ? i : permutation[i]));
  Transfer transfer{from.span().begin, to.span().begin, size_of(from.dtype()),
                    walk_together(permuted, dimensions_of(to))};
  // The source is read in the order of addresses.
  std::ranges::stable_sort(transfer.loops, std::greater{}, &TransferLoop::read_stride);
  transfer.coalesce();
  return transfer;
}

Descriptor indexed_descriptor(const Action& move, IndexValues values) {
  const bool is_scatter = move.is(ops::scatter);
  const View& from = move.inputs[0];
  const View& indices = move.inputs[1];
  Dimensions source = dimensions_of(from);
  Dimensions target = dimensions_of(move.output);
  const Dimensions written = target;
  for (std::size_t i = 0; i < move.permutation().size(); ++i)
    target[move.permutation()[i]] = written[i];
  // With no stride, the rows' loops join neither the run nor the loops within a row.
  Dimension& rows = (is_scatter ? target : source).front();
  const Bytes row_stride = std::exchange(rows, {indices.elements(), Bytes{}}).stride;

  Transfer transfer{from.span().begin, move.output.span().begin, size_of(from.dtype()),
                    walk_together(source, target)};
  transfer.coalesce();
  return {std::move(transfer), Indexing{is_scatter, row_stride, copy_transfer(indices, indices, {}),
                                        size_of(indices.dtype()), std::move(values)}};
}

}  // namespace

Descriptor descriptor_of(const Task& task) {
  const Action& move = task.action;
  Descriptor descriptor =
      move.is(ops::copy)
          ? Descriptor{copy_transfer(move.inputs[0], move.output, move.permutation())}
          : indexed_descriptor(move, task.indices);
  descriptor.network = move.network;
  for (const View& view : move.more_outputs) descriptor.also_to.push_back(view.span().begin);
  descriptor.continues = move.get<Rearrangement>().continues;
  return descriptor;
}

}  // namespace millrace
