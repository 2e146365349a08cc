#pragma once

#include "models/core/engine_model.hpp"

namespace millrace {

// A SIMD unit with lanes of 32 bits, each of which does one operation on one element in a cycle.
class VectorModel : public EngineModel {
 public:
  VectorModel();

  std::uint64_t lanes = 64;
  double mac_rate = 0;
  std::uint64_t mac_bits = 64;
  // These are in the order of `vector_functions`.
  std::array<std::uint64_t, vector_functions.size()> passes{};

  Parameters parameters() override;
  void check() const override;
  bool accepts(const Work& work) const override {
    return mac_rate > 0 || std::holds_alternative<VectorWork>(work);
  }
  EngineCost cost(const Work& work) const override;
  double least_cycles(const Work& work) const override;
  std::uint64_t peak_macs_per_cycle() const override;
  std::string summary() const override;

 private:
  std::uint64_t steps_of_a_mac(const MatrixWork& work) const;
  EngineCost product_cost(const MatrixWork& work) const;
};

}  // namespace millrace
