#pragma once

#include "sim/frontend/onnx/builder.hpp"

// These functions rearrange values. They cost only where elements must move, and never on
// constants. A value's scales, and a constant's repeats, are rearranged with it.
namespace millrace::onnx {

// A transpose costs nothing until an operation needs the new order.
Value transpose(const Value& value, const Dims& permutation);
// Swaps the last two axes.
Value transpose(const Value& value);
Value reshape(Builder& builder, Value value, const Dims& dims);
// Makes two axes of one, of which the second has the extent `inner`.
Value split_axis(Builder& builder, const Value& value, std::size_t axis, std::int64_t inner);
// Finds an axis before `end` along which a constant both repeats and differs, as after a Tile, or a
// Reshape of an Expand.
std::optional<std::size_t> partly_repeated_axis(const Value& value, std::size_t end);
// Gives the repeats of `repeater` an axis of their own, in operands that broadcast with it.
ValueList with_repeats_apart(Builder& builder, ValueList operands, const Value& repeater,
                             std::size_t axis);
// Adds leading extents of 1 until the value has `rank`.
Value with_rank(Value value, std::size_t rank);
Value slice(Builder& builder, const Value& value, std::size_t axis, std::int64_t begin,
            std::int64_t count, std::int64_t step = 1);
Value concat(Builder& builder, ValueList parts, std::size_t axis);
Value gather(Builder& builder, Value table, const Value& indices, std::size_t axis);

// Declares a value to be filled piece by piece, with the types and the order of `model`.
Value blank_like(Builder& builder, const Value& model, const Dims& dims);
// Writes `piece`, which broadcasts, over `place`, which is a slice of a blank_like() value.
void paste(Builder& builder, const Value& piece, const Value& place);
void fill(Builder& builder, const Value& place);

// Returns the operand whose layout the others take: the largest non-constant, then the newest.
const Value& dominant_operand(const ValueList& values);

}  // namespace millrace::onnx
