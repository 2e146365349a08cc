#pragma once

#include <map>
#include <optional>

#include "sim/ir/action.hpp"

namespace millrace {

// A run of a view's positions along one of its axes that lies in one part of that dimension.
struct AxisSpan {
  std::size_t part;
  std::uint64_t first;  // This counts the view's positions.
  View::Axis axis;      // These are the same positions, counted within the part.
};

// Cuts a dimension into so many parts, whose sizes are multiples of `unit` and as equal as can be.
std::vector<std::uint64_t> even_starts(std::uint64_t extent, std::uint64_t parts,
                                       std::uint64_t unit);
std::uint64_t count_parts(const Cuts& cuts);
// The shape of a part, which is numbered row-major.
Shape part_shape(const Shape& shape, const Cuts& cuts, std::size_t part);
std::vector<AxisSpan> spans_of(const View::Axis& axis, const std::vector<std::uint64_t>& starts);

// The parts of a tensor are boxes of its reshape too, if they start at multiples of this along
// `dimension`. It is 0 if that dimension may not be cut at all.
std::uint64_t unit_for_reshape(const Shape& shape, std::size_t dimension, const Shape& reshaped);
// The same parts as boxes of the reshape, if they are boxes there.
std::optional<Cuts> reshaped_cuts(const Shape& shape, const Cuts& cuts, const Shape& reshaped);

// The parts of a tensor that is spread over the L1s of consecutive cores. Each is a dense tensor of
// its own, and only those appear in tasks.
class Shards {
 public:
  struct Form {
    Cuts cuts;
    std::vector<View> parts;
  };

  Shards(Shape shape, Form own) : shape_(std::move(shape)) {
    forms_.emplace(shape_, std::move(own));
  }

  const std::vector<View>& parts() const { return forms_.at(shape_).parts; }
  // The shards as a view's tensor sees them. It fails for a reshape in which they are no boxes.
  const Form& form_of(const View& view) const;

 private:
  Shape shape_;
  // The parts of a reshape are made once, so that equal views of them compare equal.
  mutable std::map<Shape, Form> forms_;
};

// What a view has in one shard.
struct ShardPiece {
  View view;
  Shape begin;  // It starts at this position of the whole view's shape.
};

// The pieces come in the order of the cores. A view that is not sharded is its own only piece.
std::vector<ShardPiece> pieces_of(const View& view);
// The piece of a sharded view that is in this L1, if that is all of the view.
std::optional<View> whole_piece_in(const View& view, MemoryId l1);
bool has_shards(const Action& action);
// A marker of this kind that reads and writes the pieces of all that `action` does.
Action marker_on_pieces(const Action& action, const OpKind& kind);
// The longest piece that is contiguous, and in one shard, wherever it starts.
Bytes run_within_shards(const View& view);

}  // namespace millrace
