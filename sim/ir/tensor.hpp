#pragma once

#include <algorithm>
#include <boost/container/static_vector.hpp>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "models/core/data_type.hpp"
#include "sim/ir/values.hpp"

namespace millrace {

inline constexpr std::size_t max_rank = 8;
inline constexpr std::uint64_t max_elements = 1ULL << 44U;

using Shape = boost::container::static_vector<std::uint64_t, max_rank>;

std::uint64_t elements_of(const Shape& shape);
std::string to_text(const Shape& shape);
// Dimension i of the result is dimension `permutation[i]` of `shape`. None leaves it as it is.
Shape permuted(const Shape& shape, const Shape& permutation);

// For each dimension of a tensor, the positions at which its parts start. The first is 0.
using Cuts = std::vector<std::vector<std::uint64_t>>;

// Where a piece starts if `extent` is cut into so many, whose sizes are multiples of `unit` and as
// equal as can be. The longer ones come first, and the last takes what is left.
inline std::uint64_t even_start(std::uint64_t extent, std::uint64_t pieces, std::uint64_t unit,
                                std::uint64_t index) {
  const std::uint64_t units = ceil_div(extent, unit);
  return std::min(extent, (units / pieces * index + std::min(index, units % pieces)) * unit);
}

// What a tensor is for, which tells the compiler where it starts and where it must end.
enum class Role {
  temporary,
  weights,  // The workload never changes them.
  input,    // It comes from the host in each iteration.
  output,   // It goes to the host in each iteration.
  state,    // It stays on the device from before the run until after it.
};
inline constexpr auto role_names =
    std::to_array<std::string_view>({"temporary", "weights", "input", "output", "state"});

// The `in` that leaves a tensor's place to the compiler.
inline constexpr std::string_view automatic_memory = "auto";
// The `in` of a tensor on the host.
inline constexpr std::string_view host_memory = "host";

// A tensor as its workload declares it. Its place in memory is a Layout, which the compiler keeps
// beside it. Elements are row-major, and each innermost row of 2- or 4-bit ones starts on a byte.
struct Tensor {
  std::string name;
  std::string where;  // Messages name this place of its declaration.
  Shape shape;        // A scalar has the shape [1].
  DataType dtype = DataType::i8;
  std::string in;      // The workload asks for the memory of this name.
  std::string mirror;  // A tensor on the host may have a device copy in this memory.
  std::optional<Bytes> pinned_at;
  Cuts shard;  // Unless this is empty, the parts lie in the L1s from that of `in` on.
  std::shared_ptr<const Values> values;
  Role role = Role::temporary;
  // A reshape shares the bytes of `base`, which is itself no reshape, from `base_offset` on.
  std::shared_ptr<const Tensor> base;
  Bytes base_offset;
  bool is_short_lived = false;  // It is declared temporary, even if `in` names its memory.
  bool is_in_registers =
      false;  // It has an address in an L1, but engines use it without the banks.

  // The innermost dimension's stride is a whole byte if elements are smaller.
  Bytes stride(std::size_t dimension) const;
  Bytes size() const;
  const Tensor& root() const { return base ? *base : *this; }
  bool is_packed() const { return info(dtype).bits < 8; }
  bool is_automatic() const { return in == automatic_memory; }
};

using Declarations = std::vector<std::shared_ptr<Tensor>>;

// The room that a dense tensor takes.
Bytes dense_size(const Shape& shape, DataType dtype);

}  // namespace millrace
