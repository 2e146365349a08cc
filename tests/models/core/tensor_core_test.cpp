#include "models/core/tensor_core_model.hpp"
#include "tests/models/core/product.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

TEST_CASE("tensor cores: the units share out a tile, and each reads its block's operands once") {
  const EngineCost cost = TensorCoreModel().cost(product(128, 64, 256, DataType::bf16));
  CHECK(cost.cycles == Cycles{128 * 64 * 256 / 1024 + 32});
  // Two by two blocks of 64 x 128 sums fill the registers.
  CHECK(cost.read == Bytes{2UL * 2 * (128 * 64 + 64 * 256)});
  CHECK(cost.written == Bytes{2UL * 128 * 256});
}

TEST_CASE("tensor cores: a partly empty instruction takes as long as a full one") {
  const TensorCoreModel model;
  // Each unit has one instruction of 16 x 8 x 16.
  for (const MatrixWork& work :
       {product(1, 1, 25, DataType::f16), product(16, 16, 32, DataType::f16)})
    CHECK(model.cost(work).cycles == Cycles{8 + 32});
  CHECK(model.cost(product(16, 16, 32, DataType::i8)).cycles == Cycles{4 + 32});
  CHECK_FALSE(model.accepts(product(16, 16, 32, DataType::f4)));
}

TEST_CASE("tensor cores: sums that outgrow the registers cost passes over the operands") {
  TensorCoreModel model;
  model.units = 1;
  model.registers = 4_KiB;
  // 1,024 sums are a square of 32 x 32.
  CHECK(model.cost(product(128, 64, 128)).read == Bytes{2UL * 128 * 64 * 4});
  model.registers = 256_B;
  CHECK_THROWS_WITH(model.check(), Catch::Contains("give at least 512 B"));
}

}  // namespace
}  // namespace millrace::test
