#pragma once

#include "models/core/engine_model.hpp"

namespace millrace::test {

// An M x K by K x N product with one type throughout.
inline MatrixWork product(std::uint64_t m, std::uint64_t k, std::uint64_t n,
                          DataType type = DataType::i8) {
  return {1, m, k, n, type, type, type};
}

}  // namespace millrace::test
