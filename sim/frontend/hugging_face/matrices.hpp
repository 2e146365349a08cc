#pragma once

#include "sim/frontend/hugging_face/layer_builder.hpp"
#include "sim/frontend/hugging_face/quantisation.hpp"

namespace millrace {

// An N x K matrix of weights, with the scales that its format adds.
struct StoredMatrix {
  WeightFormat format;
  View weights;
  std::vector<View> scales;  // There is one view for each of `format.scales`.
};

// Declares matrices, and adds the operations that use one in whatever format it has.
class Matrices {
 public:
  Matrices(LayerBuilder& builder, DataType activations)
      : builder_(builder), activations_(activations) {}

  StoredMatrix declare(const std::string& name, std::uint64_t outputs, std::uint64_t inputs,
                       const WeightFormat& format);
  View multiply(const std::string& name, const View& x, const StoredMatrix& matrix,
                std::vector<FusedStep> then, Role role);
  // Returns the rows of an embedding table at `ids`, with any scales applied.
  View look_up(const std::string& name, const StoredMatrix& table, const View& ids);

 private:
  View quantised(const std::string& name, const View& x, const InputFormat& format);

  LayerBuilder& builder_;
  DataType activations_;
  // Products that follow each other on the same input quantise it once.
  struct QuantisedInput {
    View source;
    InputFormat format;
    View result;
  };
  std::optional<QuantisedInput> last_input_;
};

}  // namespace millrace
