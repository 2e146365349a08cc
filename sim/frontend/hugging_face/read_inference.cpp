#include <fmt/format.h>

#include <algorithm>

#include "sim/frontend/hugging_face/config_values.hpp"
#include "sim/frontend/hugging_face/inference.hpp"
#include "sim/frontend/hugging_face/quantisation/block_scaled.hpp"
#include "sim/frontend/hugging_face/quantisation/read_quantisation.hpp"
#include "sim/io/files/cells.hpp"
#include "sim/io/quantity.hpp"
#include "sim/ir/limits.hpp"

namespace millrace {
namespace {

constexpr std::uint64_t longest_context = 1U << 24U;
constexpr std::uint64_t usual_prompt = 128;
constexpr std::uint64_t largest_batch = 1U << 16U;

// Reads a list of lengths, which the command line gives with commas between them.
std::vector<std::uint64_t> lengths_in(const Node& node) {
  std::vector<std::uint64_t> lengths;
  const auto add = [&](long double length) {
    lengths.push_back(whole_number(node, length, 1, longest_context));
  };
  if (node.is_list()) {
    for (const Node& item : node.items()) add(item.number());
  } else if (node.is_text()) {
    for (const std::string& cell : split_cells(node.text(), ',').value_or(Cells{})) {
      const std::optional<long double> length = parse_number(cell);
      if (!length) node.expected("whole numbers with commas between them, such as 100,250,4000");
      add(*length);
    }
  } else {
    add(node.number());
  }
  if (lengths.empty() || lengths.size() > largest_batch) {
    node.expected(fmt::format("from 1 to {} lengths, such as 100,250,4000", largest_batch));
  }
  return lengths;
}

// Reads each parameter and records the value that it ends up with.
class InferenceReader {
 public:
  InferenceReader(const Node& config, const Transformer& model, GivenParams& given,
                  WorkloadInfo& info)
      : config_(config), model_(model), given_(given), info_(info) {}

  Inference read(const std::filesystem::path& file) {
    read_phase();
    read_lengths();
    if (model_.encoder) read_source();
    const std::uint64_t most_layers =
        std::max(model_.layers.size(), model_.encoder ? model_.encoder->layers.size() : 0);
    run_.layers = count("layers", most_layers, most_layers);
    if (const std::optional<Node> block = given_.find("query_block")) {
      count("query_block", 0, longest_context);
      info_.warnings.push_back(block->where() +
                               ": it has no effect; the compiler chooses attention's blocks, "
                               "unless compile.ops sets tile.m");
    }
    run_.iterations = count("iterations", 1, most_iterations);
    if (run_.iterations > 1 && run_.is_request) {
      given_.find("iterations")->fail("a request runs once; leave out this or 'output_tokens'");
    }
    if (model_.has(Block::Kind::experts)) read_routing();
    run_.quantisation = read_quantisation(file, config_, model_.ties_embeddings, given_, info_);
    read_types();
    if (model_.has_cache) read_cache();
    return run_;
  }

 private:
  std::uint64_t count(const std::string& name, std::uint64_t fallback, std::uint64_t max) {
    const std::uint64_t value = given_.count(name, 1, max).value_or(fallback);
    info_.params[name] = static_cast<long double>(value);
    return value;
  }
  std::size_t choice(const std::string& name, const std::vector<std::string_view>& names,
                     std::size_t fallback) {
    const std::size_t index = given_.choice(name, names).value_or(fallback);
    info_.params[name] = std::string(names[index]);
    return index;
  }
  DataType dtype(const std::string& name, DataType fallback) {
    return static_cast<DataType>(
        choice(name, data_type_names(), static_cast<std::size_t>(fallback)));
  }

  void read_phase() {
    const std::optional<Node> request = given_.find("output_tokens");
    if (request) {
      if (!model_.generates()) request->fail("this model generates no tokens");
      run_.is_request = true;
      run_.output_tokens = count("output_tokens", 1, most_iterations);
    }
    const bool usually_decodes = model_.generates() && !model_.encoder && !request;
    run_.decodes = choice("phase", {"prefill", "decode"}, usually_decodes ? 1 : 0) == 1;
    if (run_.decodes && !model_.has_cache) {
      given_.find("phase")->fail(
          "a model without a cache does not decode; its only phase is 'prefill'");
    }
  }

  void read_lengths() {
    const std::uint64_t limit = model_.positions - model_.first_position;
    if (model_.has_fixed_length()) {
      run_.lengths[limit] = count("batch", 1, largest_batch);
      return;
    }
    const std::optional<Node> listed = given_.find("lengths");
    if (listed) {
      if (given_.find("context")) listed->fail("give either this or 'context'");
      const std::vector<std::uint64_t> lengths = lengths_in(*listed);
      const std::uint64_t batch = count("batch", lengths.size(), largest_batch);
      if (batch % lengths.size() != 0) {
        given_.find("batch")->expected(fmt::format("a multiple of the {} lengths", lengths.size()));
      }
      for (const std::uint64_t length : lengths) run_.lengths[length] += batch / lengths.size();
      info_.params["lengths"] = fmt::format("{}", fmt::join(lengths, ","));
    } else {
      // Where an encoder takes the prompt, a request's decoder starts from one token.
      const std::uint64_t usual = run_.is_request && model_.encoder ? 1
                                  : run_.decodes                    ? 1024
                                                                    : usual_prompt;
      const std::uint64_t batch = count("batch", 1, largest_batch);
      run_.lengths[count("context", std::min(usual, limit), longest_context)] = batch;
    }
    check_longest(run_.lengths.rbegin()->first + run_.output_tokens - 1, limit);
  }

  void check_longest(std::uint64_t longest, std::uint64_t limit) {
    if (const auto chunks = text_model_of(config_).find("dual_chunk_attention_config");
        chunks && longest > size_in(chunks->at("chunk_size"))) {
      chunks->fail(
          "dual chunk attention, which a context of over one chunk needs, is not modelled");
    }
    if (longest <= limit) return;
    std::optional<Node> cause;
    for (const char* name : {"output_tokens", "lengths", "context"}) {
      if (std::optional<Node> node = given_.find(name)) cause = std::move(node);
    }
    std::string excess = fmt::format("the model has only {} positions", limit);
    if (run_.output_tokens > 1) {
      excess +=
          fmt::format(", and a context of {} grows to {}", run_.lengths.rbegin()->first, longest);
    }
    if (model_.position_kind == Transformer::Positions::learned) cause->fail(excess);
    info_.warnings.push_back(cause->where() + ": " + excess);
  }

  void read_source() {
    const Transformer& encoder = *model_.encoder;
    if (encoder.has_fixed_length()) {
      run_.source = encoder.positions;
      return;
    }
    const std::optional<Node> listed = given_.find("lengths");
    run_.source =
        count("source", run_.is_request && !listed ? usual_prompt : run_.lengths.rbegin()->first,
              longest_context);
    if (const auto length = listed ? listed : given_.find("context");
        length && !given_.find("source")) {
      info_.warnings.push_back(
          fmt::format("{}: this counts the decoder's tokens; the encoder takes {} of each "
                      "sequence, unless you give 'source'",
                      length->where(), run_.source));
    }
  }

  void read_routing() {
    constexpr long double steepest = 10;
    const std::optional<Node> file = given_.find("routing");
    const std::optional<Node> skew = given_.find("skew");
    const std::optional<std::uint64_t> seed = given_.count("seed", 0);
    if (file && file->text() != "uniform") {
      if (skew || seed) file->fail("recorded routing takes neither 'skew' nor 'seed'");
      std::uint64_t layers = 0;
      for (std::uint64_t i = 0; i < run_.layers; ++i) {
        layers += std::ranges::count(model_.layers[i], Block::Kind::experts, &Block::kind);
      }
      run_.routing = Routing(model_.experts, file->text(), layers);
      info_.params["routing"] = file->text();
      return;
    }
    const long double exponent = skew ? skew->number() : 0;
    if (exponent < 0 || exponent > steepest) skew->expected("a number from 0 to 10");
    run_.routing = Routing(model_.experts, static_cast<double>(exponent), seed.value_or(0));
    info_.params["skew"] = exponent;
    info_.params["seed"] = static_cast<long double>(seed.value_or(0));
  }

  // A format is a plain type, or a type with block scales.
  std::optional<WeightFormat> given_format(const std::string& name) {
    std::vector<std::string_view> names = data_type_names();
    const std::size_t plain = names.size();
    names.insert(names.end(), block_scaled_names.begin(), block_scaled_names.end());
    const std::optional<std::size_t> index = given_.choice(name, names);
    if (!index) return std::nullopt;
    info_.params[name] = std::string(names[*index]);
    return *index < plain ? WeightFormat{static_cast<DataType>(*index)}
                          : block_scaled(static_cast<BlockScaled>(*index - plain));
  }

  void read_types() {
    run_.dtype = dtype("dtype", given_.find("dtype") ? DataType{} : stored_dtype(config_));
    const std::optional<DataType> quantised = first_quantised_type();
    run_.has_quantised_layers = quantised.has_value();
    run_.weight_format = given_format("weight_dtype");
    run_.embedding_format = given_format("embedding_dtype");
    if (!run_.embedding_format && !quantised && run_.weight_format &&
        run_.weight_format->scales.empty()) {
      run_.embedding_format = run_.weight_format;
    }
    const DataType words = run_.format_of(model_.naming.module("words")).dtype;
    info_.params.try_emplace("weight_dtype",
                             std::string(info(quantised.value_or(run_.dtype)).name));
    info_.params.try_emplace("embedding_dtype", std::string(info(words).name));
  }

  std::optional<DataType> first_quantised_type() const {
    if (run_.quantisation.rules.empty()) return std::nullopt;
    for (std::uint64_t layer = 0; layer < model_.layers.size(); ++layer) {
      for (const Block& block : model_.layers[layer]) {
        for (const char* part : matrices_of(block)) {
          const auto format = run_.quantisation.format_of(model_.naming.module(part, layer));
          if (format) return format->dtype;
        }
      }
    }
    return std::nullopt;
  }

  std::vector<const char*> matrices_of(const Block& block) const {
    switch (block.kind) {
      case Block::Kind::attention:
        if (model_.latent) return {"latent_down", "latent_up", "out"};
        return {"query", "key", "value", "out"};
      case Block::Kind::cross_attention:
        return {"cross_query", "cross_key", "cross_value", "cross_out"};
      case Block::Kind::recurrence:
        return {"state_in", "state_out"};
      case Block::Kind::experts:
        return {"expert_up", "expert_down"};
      default:
        return {model_.is_gated ? "gate" : "up", "up", "down"};
    }
  }

  void read_cache() {
    if (model_.has(Block::Kind::recurrence)) {
      run_.state_dtype = dtype("state_dtype", model_.recurrence.state_dtype.value_or(run_.dtype));
    }
    std::optional<CacheFormat>& stated = run_.quantisation.cache;
    run_.kv_dtype = dtype("kv_dtype", stated ? stated->dtype : run_.dtype);
    if (info(run_.kv_dtype).bits >= 16) stated.reset();
    const std::optional<Node> page_size = given_.find("page_size");
    const bool is_paged = choice("kv_cache", {"contiguous", "paged"}, page_size ? 1 : 0) == 1;
    // A sweep over both kinds of cache gives a page size to either.
    const std::uint64_t tokens =
        is_paged || page_size ? count("page_size", 16, longest_context) : 0;
    run_.page_size = is_paged ? tokens : 0;
  }

  const Node& config_;
  const Transformer& model_;
  GivenParams& given_;
  WorkloadInfo& info_;
  Inference run_;
};

}  // namespace

std::uint64_t Inference::batch() const {
  std::uint64_t sum = 0;
  for (const auto& [length, count] : lengths) sum += count;
  return sum;
}

WeightFormat Inference::format_of(const Module& module) const {
  if (module.part == Part::router) return {dtype};
  const bool is_layer_like = module.is_in_layer() || module.part == Part::other;
  const std::optional<WeightFormat>& given = is_layer_like ? weight_format : embedding_format;
  std::optional<WeightFormat> format = quantisation.format_of(module);
  // A module that the scheme leaves out stays unquantised, whatever type the others are given.
  if (!format)
    return given && !(is_layer_like && has_quantised_layers) ? *given : WeightFormat{dtype};
  if (!given) return *format;
  if (info(given->dtype).bits >= 16 || !given->scales.empty()) return *given;
  format->dtype = given->dtype;
  return *format;
}

Inference read_inference(const std::filesystem::path& file, const Node& config,
                         const Transformer& model, GivenParams& given, WorkloadInfo& info) {
  return InferenceReader(config, model, given, info).read(file);
}

}  // namespace millrace
