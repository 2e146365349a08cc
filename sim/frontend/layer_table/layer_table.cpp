#include "sim/frontend/layer_table/layer_table.hpp"

#include <fmt/core.h>

#include "sim/frontend/given_params.hpp"
#include "sim/frontend/layer_table/read_rows.hpp"
#include "sim/frontend/network.hpp"
#include "sim/io/errors.hpp"

namespace millrace {
namespace {

constexpr std::uint64_t largest_table_batch = 1U << 20U;
constexpr Bytes largest_own{256U << 20U};

// An operation whose tensors are yet to be declared.
struct TableLayer {
  Shape input, weights, output;
  Operation op;
};

std::uint64_t samples_of(const LayerRow& row, std::uint64_t batch) {
  const auto own = row.numbers.find(Column::batch);
  const std::uint64_t samples = own == row.numbers.end() ? batch : batch * own->second;
  if (samples <= largest_table_batch) return samples;
  throw InputError(row.where, fmt::format("a batch of {} is above the limit of {}", samples,
                                          largest_table_batch));
}

TableLayer product_of(const LayerRow& row, std::uint64_t batch) {
  const std::uint64_t m = batch * row.numbers.at(Column::m);
  const std::uint64_t n = row.numbers.at(Column::n);
  const std::uint64_t k = row.numbers.at(Column::k);
  return {{m, k},
          {n, k},
          {m, n},
          {{.kind = &ops::matmul, .attributes = MatmulForm{.transposes_b = true}}}};
}

// SCALE-Sim rounds the output size up. A last window that overhangs the input meets padding.
std::uint64_t fit_window(const LayerRow& row, Window& window, std::size_t side,
                         std::uint64_t input) {
  const std::uint64_t filter = window.kernel[side];
  if (filter > input) {
    throw InputError(row.where, fmt::format("the filter's {} of {} exceeds the input's of {}; a "
                                            "layer table has no padding, so add that to the input",
                                            side == 0 ? "height" : "width", filter, input));
  }
  const std::uint64_t steps = ceil_div(input - filter, window.stride[side]);
  window.pad_after[side] = steps * window.stride[side] + filter - input;
  return steps + 1;
}

TableLayer convolution_of(const LayerRow& row, std::uint64_t samples,
                          std::vector<std::string>& warnings) {
  using enum Column;
  const auto at = [&](Column column) { return row.numbers.at(column); };
  Window window;
  window.kernel = {at(filter_height), at(filter_width)};
  window.stride = {at(stride), at(row.numbers.contains(stride_width) ? stride_width : stride)};
  if (row.name.find("DP") != std::string::npos) window.groups = at(channels);
  if (window.groups > 1 && at(filters) > 1) {
    warnings.push_back(fmt::format(
        "{}: 'DP' in '{}' makes it depthwise, with {} filters for each of its {} channels",
        row.where, row.name, at(filters), at(channels)));
  }
  const std::uint64_t outputs = window.groups * at(filters);
  return {{samples, at(height), at(width), at(channels)},
          {outputs, at(filter_height), at(filter_width), at(channels) / window.groups},
          {samples, fit_window(row, window, 0, at(height)), fit_window(row, window, 1, at(width)),
           outputs},
          {{.kind = &ops::conv, .attributes = window}}};
}

// Declares the inputs, or the outputs, that connect to no other layer. Those far larger than a
// chip's memories share their bytes, so that a long table of them still fits in DRAM.
class UnconnectedTensors {
 public:
  UnconnectedTensors(Network& network, const std::vector<TableLayer>& layers,
                     Shape TableLayer::* side, DataType dtype)
      : network_(network), side_(side), dtype_(dtype) {
    for (const TableLayer& layer : layers) {
      if (is_shared(layer.*side)) largest_ = std::max(largest_, elements_of(layer.*side));
    }
  }

  View declare(const TableLayer& layer, const std::string& suffix) {
    const Shape& shape = layer.*side_;
    const std::string& where = layer.op.origin.where;
    if (!is_shared(shape)) {
      return network_.declare(layer.op.origin.name + suffix, shape, dtype_, Role::state, where);
    }
    if (!shared_)
      shared_ = network_.declare("large" + suffix, {largest_}, dtype_, Role::state, where);
    return network_.reshape(shared_.narrowed(0, 0, elements_of(shape)), shape, where);
  }

 private:
  bool is_shared(const Shape& shape) const {
    long double elements = 1;  // A real number cannot overflow here.
    for (const std::uint64_t extent : shape) elements *= extent;
    const std::uint64_t bits = info(dtype_).bits;
    return elements <= max_elements && elements * bits / 8 > largest_own.count() &&
           shape.back() * bits % 8 == 0;
  }

  Network& network_;
  Shape TableLayer::* side_;
  DataType dtype_;
  std::uint64_t largest_ = 0;
  View shared_;
};

// A table names no edges. Only where the shapes match does a layer feed the next.
void add_layers(Network& network, const std::vector<TableLayer>& layers, DataType dtype) {
  UnconnectedTensors inputs(network, layers, &TableLayer::input, dtype);
  UnconnectedTensors outputs(network, layers, &TableLayer::output, dtype);
  View carried;
  for (std::size_t i = 0; i < layers.size(); ++i) {
    const TableLayer& layer = layers[i];
    Operation op = layer.op;
    op.order.stream = network.labels.of("layers");
    const auto declare = [&](const char* suffix, const Shape& shape, Role role) {
      return network.declare(op.origin.name + suffix, shape, dtype, role, op.origin.where);
    };
    const bool feeds_next = i + 1 < layers.size() && layers[i + 1].input == layer.output;
    op.inputs = {carried ? carried : inputs.declare(layer, ".in"),
                 declare(".w", layer.weights, Role::weights)};
    op.output = feeds_next ? declare(".out", layer.output, Role::temporary)
                           : outputs.declare(layer, ".out");
    carried = feeds_next ? op.output : View();
    network.add(std::move(op));
  }
}

}  // namespace

std::unique_ptr<Workload> read_layer_table(TextFile file, const std::string& name,
                                           const std::vector<std::string>& params) {
  GivenParams given(params);
  const std::uint64_t batch = given.count("batch", 1, largest_table_batch).value_or(1);
  const DataType dtype = given.dtype("dtype").value_or(DataType::i8);
  WorkloadInfo about{.name = name,
                     .params = {{"batch", static_cast<long double>(batch)},
                                {"dtype", std::string(info(dtype).name)}}};
  if (const auto iterations = given.count("iterations", 1, most_iterations)) {
    about.iterations = *iterations;
    about.params["iterations"] = static_cast<long double>(*iterations);
  }
  const auto runs = [&](const std::string& param) -> std::optional<bool> {
    const std::optional<std::size_t> choice = given.choice(param, {"skip", "run"});
    if (!choice) return std::nullopt;
    about.params[param] = *choice == 1 ? "run" : "skip";
    return *choice == 1;
  };
  const TableChoices choices{runs("totals"), runs("hash_rows"),
                             given.choice("columns", {"by_title", "by_place"}) == 1U};
  if (choices.reads_by_place) about.params["columns"] = "by_place";
  given.check_all_known();

  std::vector<TableLayer> layers;
  for (const LayerRow& row : read_rows(file, choices, about.warnings)) {
    const std::uint64_t samples = samples_of(row, batch);
    layers.push_back(row.numbers.contains(Column::m)
                         ? product_of(row, samples)
                         : convolution_of(row, samples, about.warnings));
    Operation& op = layers.back().op;
    op.origin.where = row.where;
    op.origin.name = row.name;
  }
  about.sha256 = file.sha256();
  auto network = std::make_unique<Network>();
  add_layers(*network, layers, dtype);
  network->describe(std::move(about));
  return network;
}

}  // namespace millrace
