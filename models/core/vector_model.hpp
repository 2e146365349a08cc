#pragma once

#include "models/core/engine_model.hpp"

namespace millrace {

// Lanes of 32 bits, each doing one operation on one element in a cycle.
class VectorModel : public EngineModel {
 public:
  VectorModel();

  std::uint64_t lanes = 64;
  std::array<std::uint64_t, vector_functions.size()> passes{};  // in the order of that table

  Parameters parameters() override;
  bool accepts(const Work& work) const override { return std::holds_alternative<VectorWork>(work); }
  EngineCost cost(const Work& work) const override;
  std::string summary() const override;
};

}  // namespace millrace
