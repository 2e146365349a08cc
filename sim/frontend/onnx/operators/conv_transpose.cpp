#include <algorithm>
#include <numeric>
#include <set>

#include "sim/frontend/onnx/operators/windows.hpp"

// The outputs of a transposed convolution whose position is the same modulo the stride are a
// phase. Each phase is an ordinary convolution of the input with some of the taps.
namespace millrace::onnx {
namespace {

// A segment is a run of a phase's outputs along one axis, and the taps that make them. No input
// reaches them if the kernel is 0.
struct Segment {
  std::int64_t first_output;
  std::int64_t outputs;
  std::int64_t first_tap;
  WindowAxis window_axis;
};
using Segments = std::vector<Segment>;

WindowAxis window_of_phase(const WindowAxis& whole, std::int64_t phase) {
  WindowAxis window_axis{.kernel = 0,
                         .dilation = whole.dilation / std::gcd(whole.dilation, whole.stride)};
  for (std::int64_t tap = 0; tap < whole.kernel; ++tap) {
    const std::int64_t distance = tap * whole.dilation - phase - whole.before;
    if (distance % whole.stride != 0) continue;
    ++window_axis.kernel;
    window_axis.before = distance / whole.stride;
  }
  return window_axis;
}

// Where a phase has more outputs than inputs, those at its ends take only the taps that meet an
// input. So no tap is used more often than there are inputs.
Segments segments_of(const WindowAxis& phase, std::int64_t inputs, std::int64_t outputs) {
  const std::int64_t excess = std::max<std::int64_t>(outputs - inputs, 0);
  const auto is_inner = [&](std::int64_t at) { return at >= excess && at < inputs; };
  std::set<std::int64_t> seams{0, outputs};
  if (is_inner(excess)) seams.insert({excess, outputs - excess});
  for (std::int64_t tap = 0; tap < phase.kernel; ++tap) {
    const std::int64_t start = phase.before - tap * phase.dilation;
    for (const std::int64_t at : {start, start + inputs}) {
      if (at > 0 && at < outputs && !is_inner(at)) seams.insert(at);
    }
  }
  Segments segments;
  for (auto at = seams.begin(); *at != outputs; ++at) {
    const std::int64_t count = *std::next(at) - *at;
    const auto taps_before = [&](std::int64_t input) {
      return std::clamp<std::int64_t>(divide_up(input + phase.before - *at, phase.dilation), 0,
                                      phase.kernel);
    };
    const std::int64_t first_tap = is_inner(*at) ? 0 : taps_before(0);
    WindowAxis window_axis = phase;
    if (!is_inner(*at)) window_axis.kernel = taps_before(inputs) - first_tap;
    window_axis.before -= *at + first_tap * phase.dilation;
    window_axis.after = count + window_axis.effective_kernel() - 1 - inputs - window_axis.before;
    if (-window_axis.before >= inputs || -window_axis.after >= inputs) window_axis.kernel = 0;
    segments.push_back({*at, count, first_tap, window_axis});
  }
  return segments;
}

// Returns the coordinate along `axis` of a row-major `position`.
std::int64_t coordinate_of(std::int64_t position, const Dims& extents, std::size_t axis) {
  return position / count_of(part(extents, axis + 1)) % extents[axis];
}

class TransposedConv {
 public:
  explicit TransposedConv(const Call& call)
      : call_(call), builder_(call.builder), groups_(conv_groups(call, true)) {
    sides_of(call.input(0));
    x_ = builder_.arranged(without_scales(builder_, call.input(0)),
                           channels_last(call.input(0).rank()));
  }

  Value lower() {
    const Value& weights = call_.input(1);
    WindowAxes window_axes = stated_window(call_, part(weights.dims, 2));
    const Dims dims = result_dims(window_axes);
    Value result = fresh_accumulator(builder_, x_, weights, dims, x_.order);
    Dims phases;
    for (std::size_t i = 0; i < window_axes.size(); ++i) {
      phases.push_back(std::min(window_axes[i].stride, dims[2 + i]));
    }
    if (count_of(phases) > most_numbers) refuse("its strides are too large");
    const std::int64_t depth = x_.dims[1] / groups_;
    const Value filters =
        transpose(reshape(builder_, weights,
                          {groups_, depth, weights.dims[1], count_of(part(weights.dims, 2))}),
                  {0, 2, 1, 3});
    std::int64_t taps_used = 0;
    for (std::int64_t number = 0; number < count_of(phases); ++number) {
      Value place = result;
      WindowAxes own;
      Dims kernel;
      for (std::size_t i = 0; i < window_axes.size(); ++i) {
        const std::int64_t phase = coordinate_of(number, phases, i);
        const std::int64_t count = divide_up(dims[2 + i] - phase, window_axes[i].stride);
        place = slice(builder_, place, 2 + i, phase, count, window_axes[i].stride);
        kernel.push_back(own.emplace_back(window_of_phase(window_axes[i], phase)).kernel);
      }
      if (count_of(kernel) == 0) {
        fill(builder_, place);
        continue;
      }
      const Value taps = slice(builder_, filters, 3, taps_used, count_of(kernel));
      taps_used += count_of(kernel);
      write_phase(reshape(builder_, taps, joined({dims[1], depth}, kernel)), own, place);
    }
    return result;
  }

 private:
  // Returns the result's shape, and settles the window's pads.
  Dims result_dims(WindowAxes& window_axes) const {
    const Dims extra = per_side(call_, "output_padding", window_axes.size(), 0);
    const Dims stated = call_.list("output_shape");
    Dims dims = x_.dims;
    dims[1] = call_.input(1).dims[1] * groups_;
    for (std::size_t i = 0; i < window_axes.size(); ++i) {
      WindowAxis& window_axis = window_axes[i];
      const std::int64_t spread = count_of({dims[2 + i], window_axis.stride});
      const std::int64_t full =
          spread - window_axis.stride + window_axis.effective_kernel() + extra[i];
      if (!stated.empty()) {
        share_padding(call_, full - stated.at(stated.size() - window_axes.size() + i), window_axis);
      } else if (pads_to_same(call_)) {
        share_padding(call_, full - spread, window_axis);
      }
      dims[2 + i] = full - window_axis.before - window_axis.after;
    }
    return dims;
  }

  // Picks the method that moves less data: segments read taps again, and col2im writes and reads
  // columns.
  void write_phase(const Value& taps, const WindowAxes& window_axes, const Value& place) {
    std::vector<Segments> segments;
    Dims counts;
    double readings = 1;
    for (std::size_t i = 0; i < window_axes.size(); ++i) {
      segments.push_back(segments_of(window_axes[i], x_.dims[2 + i], place.dims[2 + i]));
      counts.push_back(std::ssize(segments[i]));
      double read = 0;
      for (const Segment& each : segments[i]) read += static_cast<double>(each.window_axis.kernel);
      readings *= read / static_cast<double>(window_axes[i].kernel);
    }
    const std::int64_t pixels = x_.count() / x_.dims[1];
    // The columns of an image of one pixel do not overlap, so they are the result itself.
    const bool columns_are_free = pixels == x_.dims[0] && count_of(counts) > 1;
    if (columns_are_free || count_of(counts) > most_numbers ||
        (readings - 1) * static_cast<double>(taps.dims[1]) > 2 * static_cast<double>(pixels)) {
      paste(builder_, with_bias(call_, add_columns(taps, place.dims)), place);
      return;
    }
    const Value stored = builder_.stored(taps, x_.order);
    for (std::int64_t number = 0; number < count_of(counts); ++number) {
      Segments chosen;
      for (std::size_t i = 0; i < window_axes.size(); ++i) {
        chosen.push_back(segments[i][coordinate_of(number, counts, i)]);
      }
      write_segment(stored, chosen, place);
    }
  }

  void write_segment(Value taps, const Segments& chosen, Value place) {
    WindowAxes window_axes;
    for (std::size_t i = 0; i < chosen.size(); ++i) {
      const Segment& segment = chosen[i];
      place = slice(builder_, place, 2 + i, segment.first_output, segment.outputs);
      taps = slice(builder_, taps, 2 + i, segment.first_tap, segment.window_axis.kernel);
      window_axes.push_back(segment.window_axis);
    }
    if (taps.count() == 0) {
      fill(builder_, place);
    } else {
      paste(builder_, with_bias(call_, convolve(builder_, x_, taps, window_axes, groups_)), place);
    }
  }

  // One product multiplies each pixel by all the taps. Adding up the columns that overlap
  // (col2im) reads each once, which is the work of an average pool.
  Value add_columns(const Value& taps, const Dims& dims) {
    Value x = x_;
    Dims spread = dims;
    WindowAxes windows;
    for (std::size_t i = 2; i < dims.size(); ++i) {
      x = slice(builder_, x, i, 0, std::min(x.dims[i], dims[i]));
      spread[i] = x.dims[i] * taps.dims[i];
      const std::int64_t overlap = std::min(x.dims[i], taps.dims[i]);
      windows.push_back(
          {.kernel = overlap, .stride = overlap, .after = dims[i] * overlap - spread[i]});
    }
    const Value filters =
        reshape(builder_, transpose(taps, x_.order),
                joined({taps.count() / taps.dims[1], taps.dims[1]}, Dims(windows.size(), 1)));
    const Value columns = convolve(builder_, x, filters, WindowAxes(windows.size()), groups_);
    Value sums =
        transpose(reshape(builder_, transpose(columns, x_.order), picked(spread, x_.order)),
                  inverse(x_.order));
    if (spread == dims && std::ranges::max(windows, {}, &WindowAxis::kernel).kernel == 1)
      return sums;
    sums.dtype = sums.stored;
    sums = pool(builder_, "avg_pool", sums, windows);
    sums.dtype = columns.dtype;
    return sums;
  }

  const Call& call_;
  Builder& builder_;
  std::int64_t groups_;
  Value x_;
};

}  // namespace

ValueList lower_conv_transpose(const Call& call) {
  return {TransposedConv(call).lower()};
}

}  // namespace millrace::onnx
