#include "sim/frontend/trace/read_accesses.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "sim/io/quantity.hpp"

namespace millrace {
namespace {

constexpr Bytes largest_access = 64_KiB;
constexpr std::uint64_t most_accesses = 1ULL << 40U;

Bytes size_within(const Node& node, const Scope& scope, Bytes most) {
  const Bytes size = scope.size(node);
  if (size == Bytes{} || size > most)
    node.expected(fmt::format("a size from 1 B to {}", to_text(most)));
  return size;
}

Bandwidth read_rate(const Node& node, const Scope& scope, Bytes total) {
  const std::uint64_t rate =
      node.is_text() ? bandwidth_units.parse(scope.text(node)).value_or(0) : 0;
  if (rate == 0)
    node.expected("a bandwidth above zero, with its unit (" + bandwidth_units.unit_names() + ")");
  if (total.count() / rate > 86'400) node.expected("a rate at which the accesses take under a day");
  return Bandwidth{rate};
}

}  // namespace

Accesses read_access_limits(const Node& node, const Scope& scope) {
  const std::optional<Node> size = node.find("size");
  const std::optional<Node> in_flight = node.find("in_flight");
  return {.size = size ? size_within(*size, scope, largest_access) : 64_B,
          .in_flight = in_flight ? scope.count(*in_flight, 1, 65536) : 16};
}

bool draws_its_places(const Operation& op) {
  const Accesses& accesses = op.accesses;
  const Bytes room = (op.output ? op.output : op.inputs[0]).bytes();
  return accesses.pattern == Pattern::random ||
         (accesses.pattern == Pattern::dependent && accesses.count < accesses.places_in(room));
}

Accesses read_accesses(const Node& node, const Scope& scope, const View& tensor) {
  const Bytes room = tensor.bytes();
  if (!tensor.is_contiguous())
    node.at("tensor").expected("a contiguous view; 'stride' spaces the accesses");

  Accesses accesses{.size = std::min(64_B, room)};
  const std::optional<Node> stride = node.find("stride");
  if (stride) accesses.pattern = Pattern::strided;
  if (const auto pattern = node.find("pattern")) {
    accesses.pattern = static_cast<Pattern>(find_name(
        *pattern, "pattern", scope.text(*pattern), {pattern_names.begin(), pattern_names.end()}));
  }
  if (const auto size = node.find("size"))
    accesses.size = size_within(*size, scope, std::min(largest_access, room));
  accesses.stride = stride || accesses.pattern == Pattern::strided
                        ? size_within(node.at("stride"), scope, MemoryMap::largest_memory)
                        : accesses.size;
  if (accesses.pattern == Pattern::sequential && accesses.stride != accesses.size) {
    stride->fail("sequential accesses follow each other; use the pattern 'strided'");
  }

  const auto count = [&](std::string_view key, std::uint64_t fallback, std::uint64_t least,
                         std::uint64_t most) {
    const std::optional<Node> value = node.find(key);
    return value ? scope.count(*value, least, most) : fallback;
  };
  accesses.count =
      count("count", std::min(accesses.places_in(room), most_accesses), 1, most_accesses);
  accesses.in_flight =
      count("in_flight", accesses.pattern == Pattern::dependent ? 1 : 16, 1, 65536);
  accesses.seed = count("seed", 0, 0, std::numeric_limits<std::uint64_t>::max());
  if (const auto rate = node.find("rate"))
    accesses.rate = read_rate(*rate, scope, accesses.size * accesses.count);
  return accesses;
}

}  // namespace millrace
