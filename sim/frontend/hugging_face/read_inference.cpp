#include <fmt/core.h>

#include <algorithm>

#include "sim/frontend/hugging_face/config_values.hpp"
#include "sim/frontend/hugging_face/read_quantisation.hpp"
#include "sim/frontend/hugging_face/transformer.hpp"
#include "sim/frontend/memory_need.hpp"
#include "sim/ir/limits.hpp"

namespace millrace {
namespace {

constexpr std::uint64_t longest_context = 1U << 24U;
constexpr std::uint64_t largest_batch = 1U << 16U;

// Reads each parameter and records the value that it ends up with.
class InferenceReader {
 public:
  InferenceReader(const Node& config, const Transformer& model, GivenParams& given,
                  WorkloadInfo& info)
      : config_(config), model_(model), given_(given), info_(info) {}

  Inference read(const std::filesystem::path& file) {
    const bool generates = model_.has_cache && model_.head == Transformer::Head::language_model;
    run_.decodes = choice("phase", {"prefill", "decode"}, generates ? 1 : 0) == 1;
    if (run_.decodes && !model_.has_cache) {
      given_.find("phase")->fail(
          "a model that attends both ways does not decode; its only phase is 'prefill'");
    }
    run_.batch = count("batch", 1, largest_batch);
    read_context();
    run_.layers = count("layers", model_.layers, model_.layers);
    if (const std::optional<Node> block = given_.find("query_block")) {
      count("query_block", 0, longest_context);
      info_.warnings.push_back(block->where() +
                               ": it has no effect; the compiler chooses attention's blocks, "
                               "unless compile.ops sets tile.m");
    }
    info_.iterations = count("iterations", 1, most_iterations);
    run_.quantisation = read_quantisation(file, config_, model_.ties_embeddings, given_, info_);
    read_types();
    if (model_.has_cache) read_cache();
    check_size();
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

  void read_context() {
    const std::uint64_t limit = model_.positions - model_.first_position;
    const std::uint64_t usual = run_.decodes ? 1024 : 128;
    run_.context = count("context", std::min(usual, limit), longest_context);
    if (const auto chunks = text_model_of(config_).find("dual_chunk_attention_config");
        chunks && run_.context > size_in(chunks->at("chunk_size"))) {
      chunks->fail("chunked attention, which a context of over one chunk needs, is not modelled");
    }
    if (run_.context <= limit) return;
    const Node context = *given_.find("context");
    const std::string excess = fmt::format("the model has only {} positions", limit);
    if (!model_.is_rotary()) context.fail(excess);
    info_.warnings.push_back(context.where() + ": " + excess);
  }

  void read_types() {
    run_.dtype = dtype("dtype", given_.find("dtype") ? DataType{} : stored_dtype(config_));
    const std::optional<DataType> quantised = first_quantised_type();
    run_.has_quantised_layers = quantised.has_value();
    run_.weight_dtype = given_.dtype("weight_dtype");
    run_.embedding_dtype = given_.dtype("embedding_dtype");
    if (!run_.embedding_dtype && !quantised) run_.embedding_dtype = run_.weight_dtype;
    dtype("weight_dtype", quantised.value_or(run_.dtype));
    dtype("embedding_dtype", run_.format_of(model_.naming.module(Part::words)).dtype);
  }

  std::optional<DataType> first_quantised_type() const {
    for (std::uint64_t layer = 0; layer < model_.layers; ++layer) {
      for (const Part part :
           {Part::query, Part::key, Part::value, Part::out, Part::gate, Part::up, Part::down}) {
        if (part == Part::gate && !model_.is_gated) continue;
        const auto format = run_.quantisation.format_of(model_.naming.module(part, layer));
        if (format) return format->dtype;
      }
    }
    return std::nullopt;
  }

  void read_cache() {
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

  // Only the tables of a paged cache grow with the parameters.
  void check_size() const {
    if (run_.page_size == 0) return;
    const std::uint64_t pages =
        ceil_div(std::min(run_.context, model_.windows.front()), run_.page_size);
    const MemoryNeed need{.indices =
                              static_cast<double>(run_.batch) *
                              static_cast<double>(pages + run_.new_tokens() * model_.kv_heads)};
    if (const auto shortage = need.shortage("lower 'batch' or 'context'")) config_.fail(*shortage);
  }

  const Node& config_;
  const Transformer& model_;
  GivenParams& given_;
  WorkloadInfo& info_;
  Inference run_;
};

}  // namespace

WeightFormat Inference::format_of(const Module& module) const {
  const bool is_layer_like = module.is_in_layer() || module.part == Part::pooler;
  const std::optional<DataType> given = is_layer_like ? weight_dtype : embedding_dtype;
  std::optional<WeightFormat> format = quantisation.format_of(module);
  // A module that the scheme leaves out stays unquantised, whatever type the others are given.
  if (!format) return {is_layer_like && has_quantised_layers ? dtype : given.value_or(dtype)};
  if (given && info(*given).bits >= 16) return {*given};
  format->dtype = given.value_or(format->dtype);
  return *format;
}

Inference read_inference(const std::filesystem::path& file, const Node& config,
                         const Transformer& model, GivenParams& given, WorkloadInfo& info) {
  return InferenceReader(config, model, given, info).read(file);
}

}  // namespace millrace
