#pragma once

#include <boost/container/static_vector.hpp>
#include <memory>
#include <string>
#include <vector>

#include "models/core/data_type.hpp"
#include "sim/machine/memory_map.hpp"

namespace millrace {

inline constexpr std::size_t max_rank = 8;
inline constexpr std::uint64_t max_elements = 1ULL << 44U;

using Shape = boost::container::static_vector<std::uint64_t, max_rank>;

std::uint64_t elements_of(const Shape& shape);
std::string to_text(const Shape& shape);
// Dimension i of the result is dimension `permutation[i]` of `shape`. None leaves it as it is.
Shape permuted(const Shape& shape, const Shape& permutation);

// What an index tensor holds.
struct Values {
  enum class Kind { listed, uniform, zipf };
  Kind kind = Kind::listed;
  std::vector<std::int64_t> list;
  double exponent = 0;
  std::uint64_t seed = 0;
};

inline std::uint64_t largest_index(DataType dtype) {
  return (1ULL << (info(dtype).bits - (dtype == DataType::u8 ? 0 : 1))) - 1;
}

// What a tensor is for, which tells the compiler where it starts and where it must end.
enum class Role {
  temporary,
  weights,  // the workload never changes them
  input,    // comes from the host in each iteration
  output,   // goes to the host in each iteration
  state,    // stays on the device from before the run until after it
};
inline constexpr auto role_names =
    std::to_array<std::string_view>({"temporary", "weights", "input", "output", "state"});

// The `in` that leaves a tensor's place to the compiler.
inline constexpr std::string_view automatic_memory = "auto";

// Row-major. In a tensor of 2- or 4-bit elements, each innermost row starts on a byte.
struct Tensor {
  std::string name;
  std::string where;  // it was declared
  Shape shape;        // never empty
  DataType dtype = DataType::i8;
  std::string in;
  std::string mirror;  // the memory of its device copy, if it has one
  std::optional<Bytes> pinned_at;
  std::shared_ptr<const Values> values;
  Role role = Role::temporary;
  // Of a reshape: the tensor, itself no reshape, whose bytes it shares from this offset on.
  std::shared_ptr<const Tensor> base;
  Bytes base_offset;
  bool is_short_lived = false;  // it is said to be temporary, though `in` names its memory

  // Set when the compiler places it.
  bool is_in_l1 = false;
  MemoryId memory = 0;
  Address address;

  // In bytes. The innermost dimension's is that of a whole byte if elements are smaller.
  Bytes stride(std::size_t dimension) const;
  Bytes size() const;
  AddressRange range() const { return {address, size()}; }
  // For a reshape, once its base is placed.
  void follow_base();
  const Tensor& root() const { return base ? *base : *this; }
  bool is_packed() const { return info(dtype).bits < 8; }
};

// The room that a dense tensor takes.
Bytes dense_size(const Shape& shape, DataType dtype);

}  // namespace millrace
