#pragma once

#include "sim/ir/operation.hpp"

namespace millrace {

// The checks of the kinds are made of these. Each fails in the name of `op`.

// Returns the view's shape. `form` names the dimensions that are expected.
Shape need_rank(const Operation& op, const View& view, std::size_t min, std::size_t max,
                std::string_view form);
void need_shape(const Operation& op, const View& view, const Shape& wanted);
// The view must broadcast to the output.
void need_broadcast(const Operation& op, const View& view);
void need_arity(const Operation& op, const VectorFunction& function, std::size_t count,
                std::string_view note);
// `per_output` is the number of operations that one element of the output takes.
void need_bounded_work(const Operation& op, long double per_output);
[[noreturn]] void wrong_shape(const Operation& op, const View& view, const Shape& wanted,
                              std::string_view hint);

bool broadcasts(const Shape& from, const Shape& to);

}  // namespace millrace
