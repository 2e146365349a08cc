#pragma once

#include <array>
#include <string_view>

#include "models/kit/base/units.hpp"

namespace millrace {

enum class DataType { i2, i4, f4, i8, u8, f8, i16, f16, bf16, i32, f32, i64 };

struct DataTypeInfo {
  std::string_view name;
  std::uint64_t bits;
  bool is_integer;
};

inline constexpr std::array<DataTypeInfo, 12> data_types{{
    {"i2", 2, true},
    {"i4", 4, true},
    {"f4", 4, false},
    {"i8", 8, true},
    {"u8", 8, true},
    {"f8", 8, false},
    {"i16", 16, true},
    {"f16", 16, false},
    {"bf16", 16, false},
    {"i32", 32, true},
    {"f32", 32, false},
    {"i64", 64, true},
}};

constexpr const DataTypeInfo& info(DataType type) {
  return data_types[static_cast<std::size_t>(type)];
}

constexpr Bytes size_of(DataType type, std::uint64_t elements = 1) {
  return Bytes{scale_up(elements, info(type).bits, 8)};
}

// Partial sums have 32 bits, whatever the type of the operands.
constexpr DataType partial_sum_type(DataType type) {
  return info(type).is_integer ? DataType::i32 : DataType::f32;
}

}  // namespace millrace
