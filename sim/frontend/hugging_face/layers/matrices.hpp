#pragma once

#include "sim/frontend/hugging_face/layers/layer_builder.hpp"
#include "sim/frontend/hugging_face/quantisation/quantisation.hpp"

namespace millrace {

// An N x K matrix of weights, or a stack of them, with the scales that its format adds.
struct StoredMatrix {
  WeightFormat format;
  View weights;
  std::vector<View> scales;  // There is one view for each of `format.scales`.
};

// Declares matrices, and adds the operations that use one in whatever format it has.
class Matrices {
 public:
  explicit Matrices(LayerBuilder& builder) : builder_(builder) {}

  // The shape is [outputs, inputs], or [matrices, outputs, inputs] for a stack.
  StoredMatrix declare(const std::string& name, const Shape& shape, const WeightFormat& format);
  StoredMatrix one_of(const StoredMatrix& stack, std::uint64_t index);

  // Without `to`, it writes a new temporary.
  View multiply(const std::string& name, const View& x, const StoredMatrix& matrix, Steps then = {},
                const View& to = {});
  // Multiplies by the matrix as K x N, from its outputs back to its inputs.
  View multiply_backwards(const std::string& name, const View& x, const StoredMatrix& matrix,
                          const View& to);
  // Returns `x` in the type in which a matrix of this format takes it.
  View input_for(const std::string& name, const View& x, const WeightFormat& weights);
  // Returns the rows of an embedding table at `ids`, with any scales applied.
  View look_up(const std::string& name, const StoredMatrix& table, const View& ids);

 private:
  LayerBuilder& builder_;
  // Products that follow each other on the same input quantise it once.
  struct QuantisedInput {
    View source;
    InputFormat format;
    View result;
  };
  std::optional<QuantisedInput> last_input_;
};

}  // namespace millrace
