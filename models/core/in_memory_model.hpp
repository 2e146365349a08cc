#pragma once

#include "models/core/engine_model.hpp"

namespace millrace {

// An array that computes in the memory that holds its weights. A pass multiplies one input vector,
// fed in a few bits at a time, by a whole weight set.
class InMemoryModel : public EngineModel {
 public:
  std::uint64_t rows = 512;
  std::uint64_t columns = 512;
  std::uint64_t cell_bits = 8;
  std::uint64_t input_bits = 1;
  std::uint64_t results = 64;
  std::uint64_t row_granule = 32;
  std::uint64_t column_granule = 32;
  std::uint64_t replicas = 8;
  std::uint64_t weight_sets = 4;
  Bytes reload_width = 64_B;
  bool overlap_reload = false;

  Parameters parameters() override;
  void check() const override;
  bool accepts(const Work& work) const override { return std::holds_alternative<MatrixWork>(work); }
  EngineCost cost(const Work& work) const override;
  double full_rate(const MatrixWork& work) const override;
  double least_cycles(const Work& work) const override;
  Granules granules() const override { return {.k = rows, .n = columns}; }
  std::uint64_t peak_macs_per_cycle() const override;
  std::string summary() const override;

 private:
  std::uint64_t cells_of_a_weight(DataType type) const;
  std::uint64_t pass_cycles(DataType input, std::uint64_t active_columns) const;
  std::uint64_t reload_cycles(std::uint64_t cells) const;
  EngineCost cost_with(const MatrixWork& work, std::uint64_t copies) const;
};

}  // namespace millrace
