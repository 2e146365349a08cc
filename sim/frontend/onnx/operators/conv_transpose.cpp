#include <algorithm>
#include <numeric>
#include <set>

#include "sim/frontend/onnx/operators/windows.hpp"

// The outputs of a transposed convolution whose position is the same modulo the stride are a
// phase. Each phase is an ordinary convolution of the input with some of the taps.
namespace millrace::onnx {
namespace {

// Consecutive outputs of a phase along one axis, and the taps that make them. No input reaches
// them if the kernel is 0.
struct Stretch {
  std::int64_t first_output;
  std::int64_t outputs;
  std::int64_t first_tap;
  Sweep sweep;
};
using Stretches = std::vector<Stretch>;

Sweep sweep_of_phase(const Sweep& whole, std::int64_t phase) {
  Sweep sweep{.kernel = 0, .dilation = whole.dilation / std::gcd(whole.dilation, whole.stride)};
  for (std::int64_t tap = 0; tap < whole.kernel; ++tap) {
    const std::int64_t distance = tap * whole.dilation - phase - whole.before;
    if (distance % whole.stride != 0) continue;
    ++sweep.kernel;
    sweep.before = distance / whole.stride;
  }
  return sweep;
}

// Where a phase has more outputs than inputs, those at its ends take only the taps that meet an
// input. So no tap is used more often than there are inputs.
Stretches stretches_of(const Sweep& phase, std::int64_t inputs, std::int64_t outputs) {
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
  Stretches stretches;
  for (auto at = seams.begin(); *at != outputs; ++at) {
    const std::int64_t count = *std::next(at) - *at;
    const auto taps_before = [&](std::int64_t input) {
      return std::clamp<std::int64_t>(divide_up(input + phase.before - *at, phase.dilation), 0,
                                      phase.kernel);
    };
    const std::int64_t first_tap = is_inner(*at) ? 0 : taps_before(0);
    Sweep sweep = phase;
    if (!is_inner(*at)) sweep.kernel = taps_before(inputs) - first_tap;
    sweep.before -= *at + first_tap * phase.dilation;
    sweep.after = count + sweep.reach() - 1 - inputs - sweep.before;
    if (-sweep.before >= inputs || -sweep.after >= inputs) sweep.kernel = 0;
    stretches.push_back({*at, count, first_tap, sweep});
  }
  return stretches;
}

// Element `axis` of the row-major coordinates of `position`.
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
    Sweeps sweeps = stated_sweeps(call_, part(weights.dims, 2));
    const Dims dims = result_dims(sweeps);
    Value result = fresh_sums(builder_, x_, weights, dims, x_.order);
    Dims phases;
    for (std::size_t i = 0; i < sweeps.size(); ++i) {
      phases.push_back(std::min(sweeps[i].stride, dims[2 + i]));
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
      Sweeps own;
      Dims kernel;
      for (std::size_t i = 0; i < sweeps.size(); ++i) {
        const std::int64_t phase = coordinate_of(number, phases, i);
        const std::int64_t count = divide_up(dims[2 + i] - phase, sweeps[i].stride);
        place = slice(builder_, place, 2 + i, phase, count, sweeps[i].stride);
        kernel.push_back(own.emplace_back(sweep_of_phase(sweeps[i], phase)).kernel);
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
  // Also settles the pads of `sweeps`.
  Dims result_dims(Sweeps& sweeps) const {
    const Dims extra = per_side(call_, "output_padding", sweeps.size(), 0);
    const Dims stated = call_.list("output_shape");
    Dims dims = x_.dims;
    dims[1] = call_.input(1).dims[1] * groups_;
    for (std::size_t i = 0; i < sweeps.size(); ++i) {
      Sweep& sweep = sweeps[i];
      const std::int64_t spread = count_of({dims[2 + i], sweep.stride});
      const std::int64_t full = spread - sweep.stride + sweep.reach() + extra[i];
      if (!stated.empty()) {
        share_padding(call_, full - stated.at(stated.size() - sweeps.size() + i), sweep);
      } else if (pads_to_same(call_)) {
        share_padding(call_, full - spread, sweep);
      }
      dims[2 + i] = full - sweep.before - sweep.after;
    }
    return dims;
  }

  // Takes the way that moves less. Stretches read taps again, and columns are written and read.
  void write_phase(const Value& taps, const Sweeps& sweeps, const Value& place) {
    std::vector<Stretches> stretches;
    Dims counts;
    double readings = 1;
    for (std::size_t i = 0; i < sweeps.size(); ++i) {
      stretches.push_back(stretches_of(sweeps[i], x_.dims[2 + i], place.dims[2 + i]));
      counts.push_back(std::ssize(stretches[i]));
      double read = 0;
      for (const Stretch& each : stretches[i]) read += static_cast<double>(each.sweep.kernel);
      readings *= read / static_cast<double>(sweeps[i].kernel);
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
      Stretches chosen;
      for (std::size_t i = 0; i < sweeps.size(); ++i) {
        chosen.push_back(stretches[i][coordinate_of(number, counts, i)]);
      }
      write_stretch(stored, chosen, place);
    }
  }

  void write_stretch(Value taps, const Stretches& chosen, Value place) {
    Sweeps sweeps;
    for (std::size_t i = 0; i < chosen.size(); ++i) {
      const Stretch& stretch = chosen[i];
      place = slice(builder_, place, 2 + i, stretch.first_output, stretch.outputs);
      taps = slice(builder_, taps, 2 + i, stretch.first_tap, stretch.sweep.kernel);
      sweeps.push_back(stretch.sweep);
    }
    if (taps.count() == 0) {
      fill(builder_, place);
    } else {
      paste(builder_, with_bias(call_, convolve(builder_, x_, taps, sweeps, groups_)), place);
    }
  }

  // One product multiplies each pixel by all the taps. Adding up the columns that overlap
  // (col2im) reads each once, which is the work of an average pool.
  Value add_columns(const Value& taps, const Dims& dims) {
    Value x = x_;
    Dims spread = dims;
    Sweeps windows;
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
    const Value columns = convolve(builder_, x, filters, Sweeps(windows.size()), groups_);
    Value sums =
        transpose(reshape(builder_, transpose(columns, x_.order), picked(spread, x_.order)),
                  inverse(x_.order));
    if (spread == dims && std::ranges::max(windows, {}, &Sweep::kernel).kernel == 1) return sums;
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
