#pragma once

#include "models/core/engine_model.hpp"

namespace millrace {

// Units that each multiply small fragments of two matrices, one instruction at a time, and keep the
// sums in registers. They cut a tile into one block each, and read their operands from L1.
class TensorCoreModel : public EngineModel {
 public:
  struct Fragment {
    std::uint64_t m = 16, n = 8, k = 16;
  };

  std::uint64_t units = 4;
  std::uint64_t macs = 256;
  Fragment instruction;
  Bytes registers = 128_KiB;
  Cycles tile_overhead{32};
  // The rates are in the order of DataType.
  std::array<double, data_types.size()> mac_rate{0, 4, 0, 2, 2, 2, 0, 1, 1, 0, 0.5, 0};

  Parameters parameters() override;
  void check() const override;
  bool accepts(const Work& work) const override;
  double full_rate(const MatrixWork& work) const override;
  EngineCost cost(const Work& work) const override;
  Granules granules() const override;
  Bytes room_for_sums() const override { return registers; }
  Bytes shared_registers() const override { return registers; }
  std::uint64_t peak_macs_per_cycle() const override;
  std::string summary() const override;

 private:
  // The units share out batches, rows and columns in so many ways each.
  struct Grid {
    std::uint64_t batches, rows, columns;
  };

  double rate_of(const MatrixWork& work) const;
  std::uint64_t sums_of_a_unit() const;
  EngineCost cost_in(Grid grid, const MatrixWork& work) const;
};

}  // namespace millrace
