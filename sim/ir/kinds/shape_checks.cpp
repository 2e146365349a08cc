#include "sim/ir/kinds/shape_checks.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace millrace {

Shape need_rank(const Operation& op, const View& view, std::size_t min, std::size_t max,
                std::string_view form) {
  Shape shape = view.shape();
  if (shape.size() < min || shape.size() > max) {
    op.fail(fmt::format("got {}; expected the dimensions {}", describe(view), form));
  }
  return shape;
}

void need_shape(const Operation& op, const View& view, const Shape& wanted) {
  if (view.shape() != wanted) wrong_shape(op, view, wanted, "");
}

void need_broadcast(const Operation& op, const View& view) {
  if (!broadcasts(view.shape(), op.output.shape())) {
    wrong_shape(op, view, op.output.shape(), " of the result, or one that broadcasts to it");
  }
}

void need_arity(const Operation& op, const VectorFunction& function, std::size_t count,
                std::string_view note) {
  if (count >= function.min_inputs && count <= function.max_inputs) return;
  const std::string most =
      function.max_inputs > function.min_inputs ? fmt::format(" to {}", function.max_inputs) : "";
  op.fail(fmt::format("'{}' takes {}{} inputs{}; got {}", function.name, function.min_inputs, most,
                      note, count));
}

void need_bounded_work(const Operation& op, long double per_output) {
  // This is far beyond any real operation, and far from overflow in the sums that are made of it.
  constexpr long double most_work = 0x1p56L;
  if (per_output * op.output.elements() > most_work) {
    op.fail("it needs more than 2^56 operations, which is the limit");
  }
}

void wrong_shape(const Operation& op, const View& view, const Shape& wanted,
                 std::string_view hint) {
  op.fail(fmt::format("got {}; expected the shape {}{}", describe(view), to_text(wanted), hint));
}

bool broadcasts(const Shape& from, const Shape& to) {
  return from.size() <= to.size() &&
         std::equal(from.rbegin(), from.rend(), to.rbegin(),
                    [](std::uint64_t a, std::uint64_t b) { return a == b || a == 1; });
}

}  // namespace millrace
