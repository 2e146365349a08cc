#pragma once

#include "models/core/engine_model.hpp"

namespace millrace {

// A grid of elements that each compute one output pixel, from 8-bit activations and weights that
// stream past one bit plane at a time. A pass loads some channels of the pixels under the grid and
// then steps through the output channels. After the last pass, a block is requantised and stored.
class PixelArrayModel : public EngineModel {
 public:
  struct Mode {
    std::uint64_t channels;  // input channels of a pass
    Cycles load, compute, store;
  };
  struct Requantize {
    Cycles setup{17}, bias{4}, shift{0};
    std::uint64_t scale_bits = 32;
    Bytes width = 4_B;
  };

  std::uint64_t rows = 6;
  std::uint64_t columns = 6;
  std::uint64_t outputs = 32;
  std::uint64_t kernel = 3;
  std::uint64_t weight_bits = 8;
  Bytes word = 32_B;
  Mode dense{28, 6_cycles, 14_cycles, 0_cycles};
  Mode pointwise{32, 12_cycles, 10_cycles, 3_cycles};
  Mode depthwise{28, 6_cycles, 34_cycles, 0_cycles};
  Requantize requantize;
  bool prefetch = false;
  Cycles prefetch_overhead;
  bool reshape_pointwise = true;

  Parameters parameters() override;
  bool accepts(const Work& work) const override;
  EngineCost cost(const Work& work) const override;
  double full_rate(const MatrixWork& work) const override;
  Granules granules() const override;
  std::optional<Bytes> stored_weights(const MatrixWork& work) const override;
  std::uint64_t peak_macs_per_cycle() const override;
  std::string summary() const override;

 private:
  struct Image {
    std::uint64_t height, width;
  };
  // Work as the array sees it. Each group and image is a convolution of its own.
  struct Layer {
    const Mode* mode;
    std::uint64_t groups, images;
    Image image;
    std::uint64_t inputs, outputs;  // numbers of channels
    std::uint64_t passes, block_outputs;
    std::uint64_t planes;  // steps for an output channel in a pass
    Bytes step_weights;
  };

  Layer layer_of(const MatrixWork& work) const;
  Image best_shape(Image image) const;
  std::uint64_t bits_of(const MatrixWork& work) const;
  Bytes weights_of(const Layer& layer, std::uint64_t channels) const;
  EngineCost block_cost(const MatrixWork& work, const Layer& layer, Image pixels,
                        std::uint64_t channels) const;
};

}  // namespace millrace
