#include <algorithm>
#include <cmath>

#include "sim/frontend/onnx/operators/windows.hpp"

namespace millrace::onnx {
namespace {

Dims resized_axes(const Call& call) {
  const std::size_t rank = call.input(0).rank();
  return axes_in(call.list("axes", sequence(0, rank)), rank);
}

// Returns the part of the input that is sampled.
Value region_of_interest(const Call& call) {
  Value x = call.input(0);
  if (call.text("coordinate_transformation_mode") != "tf_crop_and_resize") return x;
  const Dims axes = resized_axes(call);
  const Numbers& corners = call.numbers(1);
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const std::int64_t last = x.dims[axes[i]] - 1;
    const auto [low, high] = std::minmax(corners.at(i), corners.at(axes.size() + i));
    const auto inside = [&](double at) {
      return std::clamp<std::int64_t>(to_integer(at), 0, last);
    };
    const std::int64_t begin = inside(std::floor(low * static_cast<double>(last)));
    const std::int64_t end = inside(std::ceil(high * static_cast<double>(last))) + 1;
    x = slice(call.builder, x, axes[i], begin, std::max<std::int64_t>(end - begin, 1));
  }
  return x;
}

Dims resized_dims(const Call& call) {
  const Value& x = call.input(0);
  const Dims axes = resized_axes(call);
  const auto is_given = [&](std::size_t i) {
    return call.has_input(i) && call.input(i).count() > 0;
  };
  Dims dims = x.dims;
  if (!is_given(3)) {
    const Attribute* stated = call.find("scales");
    const Numbers& scales = stated ? stated->numbers : call.numbers(is_given(2) ? 2 : 1);
    for (std::size_t i = 0; i < axes.size(); ++i) {
      dims[axes[i]] =
          to_integer(static_cast<float>(static_cast<double>(dims[axes[i]]) * scales.at(i)));
    }
    return dims;
  }
  const Dims sizes = call.integers(3);
  Numbers ratios;
  for (std::size_t i = 0; i < axes.size(); ++i) {
    ratios.push_back(static_cast<double>(sizes.at(i)) / static_cast<double>(dims[axes[i]]));
    dims[axes[i]] = sizes[i];
  }
  if (const std::string policy =
          call.choice("keep_aspect_ratio_policy", {"stretch", "not_larger", "not_smaller"});
      policy != "stretch" && !axes.empty()) {
    const double ratio =
        policy == "not_larger" ? std::ranges::min(ratios) : std::ranges::max(ratios);
    for (const std::int64_t axis : axes) {
      dims[axis] = to_integer(std::round(ratio * static_cast<double>(x.dims[axis])));
    }
  }
  return dims;
}

// Resizes by repeating or skipping elements by whole factors, and cuts off any excess.
Value nearest(Builder& builder, const Value& image, const Dims& wanted) {
  Value x = transpose(image, image.order);
  const Dims dims = picked(wanted, image.order);
  Dims apart;
  Dims repeated;
  Dims grown;
  for (std::size_t i = 0; i < dims.size(); ++i) {
    const std::int64_t factor = divide_up(dims[i], x.dims[i]);
    const std::int64_t used = divide_up(dims[i], factor);
    x = slice(builder, x, i, 0, used, x.dims[i] / used);
    apart = joined(apart, factor > 1 ? Dims{used, 1} : Dims{used});
    repeated = joined(repeated, factor > 1 ? Dims{used, factor} : Dims{used});
    grown.push_back(used * factor);
  }
  x = builder.arranged(reshape(builder, x, apart), sequence(0, apart.size()));
  x = reshape(builder, expand(builder, x, repeated), grown);
  for (std::size_t i = 0; i < dims.size(); ++i) x = slice(builder, x, i, 0, dims[i]);
  return transpose(x, inverse(image.order));
}

// Interpolation weighs a few neighbours for each output, which is the work of an average pool.
// This pools `x`, whose axes are in the order of memory, to `outputs` along one axis from `first`
// on, or along two.
Value interpolate(Builder& builder, Value x, std::size_t first, const Dims& outputs,
                  const Dims& taps) {
  const std::int64_t inner = count_of(part(x.dims, first + taps.size()));
  Dims dims = x.dims;
  Dims image{count_of(part(dims, 0, first))};
  WindowAxes window_axes;
  for (std::size_t i = 0; i < taps.size(); ++i) {
    const std::size_t axis = first + i;
    // Rows that no tap meets are not read. Single elements are too small to skip.
    std::int64_t read = dims[axis];
    if (read / taps[i] > outputs[i] && count_of(part(x.dims, axis + 1)) > 1) {
      read = outputs[i] * taps[i];
      x = slice(builder, x, axis, 0, read, dims[axis] / read);
    }
    const std::int64_t stride = divide_up(read, outputs[i]);
    const std::int64_t pad = std::max<std::int64_t>((outputs[i] - 1) * stride + taps[i] - read, 0);
    window_axes.push_back(
        {.kernel = taps[i], .stride = stride, .before = pad / 2, .after = pad - pad / 2});
    image.push_back(read);
    dims[axis] = outputs[i];
  }
  image.push_back(inner);
  const Dims order = channels_last(image.size());
  const Value pooled =
      pool(builder, "avg_pool", transpose(reshape(builder, x, image), inverse(order)), window_axes);
  return reshape(builder, transpose(pooled, order), dims);
}

ValueList lower_resize(const Call& call) {
  Builder& builder = call.builder;
  const Dims wanted = resized_dims(call);
  const std::string mode = call.choice("mode", {"nearest", "linear", "bilinear", "cubic"});
  if (call.input(0).is_constant() || count_of(wanted) == 0) {
    return {constant(wanted, call.input(0).dtype)};
  }
  const Value source = region_of_interest(call);
  if (mode == "nearest") return {nearest(builder, source, wanted)};

  const Dims from = source.extents_in_memory();
  const Dims to = picked(wanted, source.order);
  const bool antialiases = call.integer("antialias", 0) != 0;
  const std::int64_t width = mode == "cubic" ? 4 : 2;
  Dims grown;
  Dims taps;
  for (std::size_t i = 0; i < to.size(); ++i) {
    grown.push_back(std::max(from[i], to[i]));
    // Against aliasing, the kernel is stretched by as much as the axis shrinks.
    taps.push_back(antialiases ? divide_up(width * grown[i], to[i]) : width);
  }
  Value x = nearest(builder, transpose(source, source.order), grown);
  for (std::size_t i = 0; i < to.size(); ++i) {
    if (from[i] == to[i]) continue;
    // Stretched kernels are long, so they take one axis at a time.
    const bool takes_two =
        i + 1 < to.size() && from[i + 1] != to[i + 1] && taps[i] == width && taps[i + 1] == width;
    const std::size_t first = takes_two ? i++ : i;
    x = interpolate(builder, x, first, part(to, first, i + 1), part(taps, first, i + 1));
  }
  return {transpose(x, inverse(source.order))};
}

}  // namespace

void add_resize_operators(OperatorTable& table) {
  table["Resize"] = table["Upsample"] = {lower_resize, Layout::kept};
}

}  // namespace millrace::onnx
