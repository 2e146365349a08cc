#include "models/core/pixel_array_model.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace millrace {
namespace {

constexpr std::uint64_t activation_bits = 8;
constexpr std::uint64_t fewest_weight_bits = 2;
constexpr Bytes sum_size = 4_B;

param::CycleCount cycle_count(Cycles& value) {
  return {&value, 0_cycles, Cycles{65536}};
}

Parameters mode_parameters(PixelArrayModel::Mode& mode, std::string_view kind, KeyRole channels) {
  return {
      {"channels", param::Count{&mode.channels, 1, 4096},
       fmt::format("Input channels of a {} pass.", kind), channels},
      {"load", cycle_count(mode.load), "What its load takes, besides a cycle for each word.",
       no_role},
      {"compute", cycle_count(mode.compute), "What it computes for, besides its steps.", no_role},
      {"store", cycle_count(mode.store), "What a block's store takes, besides its words.", no_role},
  };
}

// `count` pieces of `size`.
struct Pieces {
  std::uint64_t size, count;
};

std::array<Pieces, 2> cut(std::uint64_t extent, std::uint64_t size) {
  return {{{size, extent / size}, {extent % size, std::min<std::uint64_t>(extent % size, 1)}}};
}

}  // namespace

Parameters PixelArrayModel::parameters() {
  Parameters list{
      {"rows", param::Count{&rows, 1, 1024}, "Rows of elements, each with one output pixel.",
       KeyRole{KeyScaling::hardware}},
      {"columns", param::Count{&columns, 1, 1024}, "Columns of elements.",
       KeyRole{KeyScaling::hardware}},
      {"outputs", param::Count{&outputs, 1, 4096}, "Output channels that an element sums at once.",
       KeyRole{KeyScaling::hardware}},
      {"kernel", param::Count{&kernel, 2, 15},
       "The side of the one square kernel that it runs besides 1 x 1.", no_role},
      {"weight_bits", param::Count{&weight_bits, fewest_weight_bits, 8},
       "Bits of a weight, unless its type has fewer.", no_role},
      {"word", param::Width{&word}, "What it loads or stores in a cycle.",
       KeyRole{KeyScaling::hardware}},
      {"prefetch", param::Flag{&prefetch},
       "Whether a pass loads its pixels while the one before computes.", no_role},
      {"prefetch_overhead", cycle_count(prefetch_overhead),
       "What each pass takes in addition, with `prefetch`.", no_role},
      {"reshape_pointwise", param::Flag{&reshape_pointwise},
       "Whether the pixels of a 1 x 1 convolution, and the rows of a matmul, form the rectangle "
       "that needs fewest blocks.",
       no_role},
      {"requantize.setup", cycle_count(requantize.setup),
       "What requantising a block takes, besides reading its scales.", no_role},
      {"requantize.bias", cycle_count(requantize.bias), "What a bias adds to that.", no_role},
      {"requantize.shift", cycle_count(requantize.shift), "What a shift for each channel adds.",
       no_role},
      {"requantize.scale_bits", param::Count{&requantize.scale_bits, 1, 64},
       "Bits of a channel's scale.", no_role},
      {"requantize.width", param::Width{&requantize.width}, "The scales that it reads in a cycle.",
       no_role},
      clock_parameter(clock),
  };
  nest(list, "dense", mode_parameters(dense, "dense", KeyRole{KeyScaling::hardware}));
  nest(list, "pointwise", mode_parameters(pointwise, "1 x 1", KeyRole{KeyScaling::hardware}));
  nest(list, "depthwise", mode_parameters(depthwise, "depthwise", no_role));
  return list;
}

bool PixelArrayModel::accepts(const Work& work) const {
  const auto* matrix = std::get_if<MatrixWork>(&work);
  if (matrix == nullptr) return false;
  const DataTypeInfo& a = info(matrix->a);
  const DataTypeInfo& b = info(matrix->b);
  const bool is_square =
      matrix->kernel_rows == kernel && matrix->taps == kernel * kernel && !matrix->is_dilated;
  return a.is_integer && a.bits == activation_bits && b.is_integer && b.bits <= 8 &&
         (matrix->taps == 1 || is_square);
}

std::uint64_t PixelArrayModel::bits_of(const MatrixWork& work) const {
  return std::min(weight_bits, info(work.b).bits);
}

// Of the shapes that need fewest blocks, returns the image's own, or else the squarest.
PixelArrayModel::Image PixelArrayModel::best_shape(Image image) const {
  const auto blocks = [this](Image each) {
    return ceil_div(each.height, rows) * ceil_div(each.width, columns);
  };
  const std::uint64_t pixels = image.height * image.width;
  if (pixels % (rows * columns) == 0) return {pixels / columns, columns};
  Image best = image;
  for (std::uint64_t side = 1; side * side <= pixels; ++side) {
    if (pixels % side != 0) continue;
    for (const Image other : {Image{side, pixels / side}, Image{pixels / side, side}}) {
      if (blocks(other) < blocks(image) && blocks(other) <= blocks(best)) best = other;
    }
  }
  return best;
}

PixelArrayModel::Layer PixelArrayModel::layer_of(const MatrixWork& work) const {
  const bool is_conv = work.batches_are_groups;
  const Image image = is_conv ? Image{work.height, work.width} : Image{1, work.m};
  // The array has no stride, so it also computes the pixels that a stride skips.
  Layer layer{
      .mode = &dense,
      .groups = work.batches,
      .images = work.m / (image.height * image.width),
      .image = {(image.height - 1) * work.stride[0] + 1, (image.width - 1) * work.stride[1] + 1},
      .inputs = work.k / work.taps,
      .outputs = work.n,
      .block_outputs = outputs,
      .planes = bits_of(work)};
  if (work.taps == 1) {
    // The multipliers that the taps leave free take all of a weight's bits at once.
    layer.mode = &pointwise;
    layer.planes = 1;
    if (reshape_pointwise) layer.image = best_shape(layer.image);
  } else if (layer.inputs == 1 && layer.outputs == 1) {
    layer.mode = &depthwise;
    layer.outputs = std::exchange(layer.groups, 1);
    layer.block_outputs = depthwise.channels;
  }
  layer.passes = ceil_div(layer.inputs, layer.mode->channels);
  const std::uint64_t step_bits = layer.mode->channels * (work.taps == 1 ? 8 : work.taps);
  layer.step_weights = word * ceil_div(step_bits, 8 * word.count());
  return layer;
}

// One bit plane of depthwise weights serves all the channels of a block.
Bytes PixelArrayModel::weights_of(const Layer& layer, std::uint64_t channels) const {
  const std::uint64_t sets =
      layer.mode == &depthwise ? ceil_div(channels, layer.block_outputs) : channels;
  return layer.step_weights * (sets * layer.planes * layer.passes);
}

EngineCost PixelArrayModel::block_cost(const MatrixWork& work, const Layer& layer, Image pixels,
                                       std::uint64_t channels) const {
  const Mode& mode = *layer.mode;
  const std::uint64_t halo = work.taps == 1 ? 0 : kernel - 1;
  const std::uint64_t loaded = (pixels.height + halo) * (pixels.width + halo);
  const Bytes weights = weights_of(layer, channels);

  // A 1 x 1 load visits every element, in use or not.
  const Cycles words = beats(Bytes{mode.channels}, word) * (halo == 0 ? rows * columns : loaded);
  const Cycles load = mode.load + words;
  const Cycles compute = mode.compute + Cycles{channels * layer.planes};
  Cycles passes = (load + compute) * layer.passes;
  if (prefetch) {
    // Weights in L1 come through the same port as the pixels.
    const Bytes in_the_way = work.b_comes_by_port ? 0_B : Bytes{weights.count() / layer.passes};
    const Cycles both = std::max({load, compute, words + beats(in_the_way, word)});
    passes = load + both * (layer.passes - 1) + compute + prefetch_overhead * layer.passes;
  }

  const Bytes scales{ceil_div(channels * requantize.scale_bits, 8)};
  const Cycles requantizing =
      requantize.setup + requantize.bias + requantize.shift + beats(scales, requantize.width);
  // Earlier sums come in as results go out: row by row, across the full width of the array.
  const Bytes result = size_of(work.result, channels);
  const Bytes sums = work.addend == 0_B ? 0_B : sum_size * channels;
  const Cycles moves =
      (beats(result, word) + beats(sums, word)) * (columns * (pixels.height - 1) + pixels.width);

  const Bytes inputs{loaded * (&mode == &depthwise ? channels : layer.inputs)};
  const Bytes biases = requantize.bias == 0_cycles ? 0_B : sum_size * channels;
  return {.cycles = passes + requantizing + moves + mode.store,
          .read = inputs + weights + scales + biases,
          .weights = weights};
}

EngineCost PixelArrayModel::cost(const Work& work) const {
  const auto& matrix = std::get<MatrixWork>(work);
  const Layer layer = layer_of(matrix);
  EngineCost total{.read = matrix.addend,
                   .written = size_of(matrix.result, matrix.batches * matrix.m * matrix.n),
                   .weights = 0_B};
  for (const Pieces channels : cut(layer.outputs, layer.block_outputs)) {
    for (const Pieces down : cut(layer.image.height, rows)) {
      for (const Pieces across : cut(layer.image.width, columns)) {
        const std::uint64_t count =
            layer.groups * layer.images * channels.count * down.count * across.count;
        if (count == 0) continue;
        const EngineCost block = block_cost(matrix, layer, {down.size, across.size}, channels.size);
        total.cycles += block.cycles * count;
        total.read += block.read * count;
        *total.weights += *block.weights * count;
      }
    }
  }
  return total;
}

std::optional<Bytes> PixelArrayModel::stored_weights(const MatrixWork& work) const {
  const Layer layer = layer_of(work);
  return weights_of(layer, layer.outputs) * layer.groups;
}

double PixelArrayModel::full_rate(const MatrixWork& work) const {
  if (work.taps == 1) return static_cast<double>(rows * columns * pointwise.channels);
  return static_cast<double>(rows * columns * dense.channels * work.taps) /
         static_cast<double>(bits_of(work));
}

EngineModel::Granules PixelArrayModel::granules() const {
  return {.m = rows * columns,
          .k = pointwise.channels,
          .n = outputs,
          .height = rows,
          .width = columns,
          .groups = depthwise.channels,
          .are_firm = true};
}

std::uint64_t PixelArrayModel::peak_macs_per_cycle() const {
  return rows * columns *
         std::max(pointwise.channels,
                  ceil_div(dense.channels * kernel * kernel, fewest_weight_bits));
}

std::string PixelArrayModel::summary() const {
  return fmt::format("pixel array {} x {}; peak with {}-bit weights", rows, columns,
                     fewest_weight_bits);
}

}  // namespace millrace
