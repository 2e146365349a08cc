#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/split.hpp>
#include <cctype>

#include "sim/frontend/hugging_face/config_values.hpp"
#include "sim/frontend/hugging_face/quantisation/quantisation_methods.hpp"
#include "sim/io/quantity.hpp"

namespace millrace {
namespace {

// compressed-tensors describes weights, activations and the KV cache by the same arguments.
DataType quantised_type(const Node& arguments) {
  const std::optional<Node> type = arguments.find("type");
  const std::optional<Node> bits = arguments.find("num_bits");
  if (!type || modelled_choice(*type, "type", {"int", "float"}) == 0) {
    return bits ? integer_of_bits(*bits) : DataType::i8;
  }
  if (bits && bits->number() == 4) return DataType::f4;
  if (bits && bits->number() != 8) {
    bits->fail(fmt::format("FP{} is not modelled", static_cast<double>(bits->number())));
  }
  return DataType::f8;
}

// Returns the `strategy`, which must be one of `modelled`. Without one, `group_size` decides.
std::string_view strategy_of(const Node& arguments, const std::vector<std::string_view>& modelled) {
  if (const std::optional<Node> strategy = arguments.find("strategy")) {
    return modelled[modelled_choice(*strategy, "strategy", modelled)];
  }
  const std::optional<Node> size = arguments.find("group_size");
  if (!size) return "tensor";
  const std::string_view implied = group_size_in(*size) == ungrouped ? "channel" : "group";
  if (std::ranges::count(modelled, implied) == 0) size->fail("such groups are not modelled here");
  return implied;
}

bool has_dynamic_scales(const Node& arguments) {
  const std::optional<Node> dynamic = arguments.find("dynamic");
  return dynamic && is_truthy(*dynamic);
}

// A block's sides are a list, or a text such as "128x128".
void read_block(const Node& block, ScaleFormat& scales) {
  std::vector<std::uint64_t> sides;
  if (block.is_text()) {
    std::vector<std::string> texts;
    boost::split(texts, block.text(), [](char c) { return c == 'x'; });
    for (const std::string& text : texts) {
      sides.push_back(whole_number(block, parse_number(text).value_or(0), 1, largest_model_size));
    }
  } else {
    for (const Node& side : block.items()) sides.push_back(size_in(side));
  }
  if (sides.size() != 2) block.expected("the outputs and the inputs of a block");
  scales.outputs = sides[0];
  scales.inputs = sides[1];
}

// Older checkpoints do not state that the scales of FP4 have 8 bits.
DataType scale_type(const Node& arguments, DataType model_dtype) {
  const std::optional<Node> name = arguments.find("scale_dtype");
  if (!name) return quantised_type(arguments) == DataType::f4 ? DataType::f8 : model_dtype;
  constexpr std::array types{DataType::f32, DataType::f16, DataType::bf16, DataType::f8,
                             DataType::u8};
  return types.at(
      modelled_choice(*name, "type of scales",
                      {"torch.float32", "torch.float16", "torch.bfloat16", "torch.float8_e4m3fn",
                       "torch.uint8", "float32", "float16", "bfloat16", "float8_e4m3fn", "uint8"}) %
      types.size());
}

WeightFormat weights_format(const Node& weights, DataType model_dtype) {
  if (has_dynamic_scales(weights)) {
    weights.fail_at("dynamic", "quantising the weights in each step is not modelled");
  }
  WeightFormat format{quantised_type(weights)};
  ScaleFormat scales{"scales", scale_type(weights, model_dtype)};
  const std::string_view strategy =
      strategy_of(weights, {"tensor", "channel", "group", "tensor_group", "block"});
  if (strategy == "tensor") scales.outputs = ungrouped;
  if (strategy.ends_with("group")) scales.inputs = group_size_in(weights.at("group_size"));
  if (strategy == "block") read_block(weights.at("block_structure"), scales);
  format.scales.push_back(scales);
  if (strategy == "tensor_group") {
    format.scales.push_back({"global_scale", DataType::f32, ungrouped, ungrouped});
  }
  if (!flag_or(weights, "symmetric", true)) {
    // Only zero points that lie side by side for each output are packed.
    format.scales.push_back({"zeros", scales.outputs == 1 ? format.dtype : DataType::i8,
                             scales.inputs, scales.outputs});
  }
  // Only these two activation orders need an index; the others are folded into the weights.
  if (const std::optional<Node> order = weights.find("actorder");
      order && (order->is_flag() ? order->flag()
                                 : modelled_choice(*order, "order",
                                                   {"group", "dynamic", "weight", "static"}) < 2)) {
    format.scales.push_back({"g_idx", DataType::i32, 1, ungrouped});
  }
  return format;
}

InputFormat input_format(const Node& activations) {
  InputFormat format{quantised_type(activations), has_dynamic_scales(activations)};
  if (strategy_of(activations, {"tensor", "token", "group", "tensor_group"}).ends_with("group")) {
    format.group = group_size_in(activations.at("group_size"));
  }
  return format;
}

std::optional<WeightFormat> group_format(const Node& group, const Scheme& scheme) {
  refuse_keys(group, {{"output_activations", "quantising a module's results"}});
  const std::optional<Node> weights = group.find("weights");
  const std::optional<Node> input = group.find("input_activations");
  if (!weights) {
    if (input) input->fail("quantising activations without their weights is not modelled");
    return std::nullopt;
  }
  WeightFormat format = weights_format(*weights, scheme.model_dtype);
  if (input) format.input = input_format(*input);
  if (const auto stored =
          group.find("format") ? group.find("format") : scheme.node.find("format")) {
    modelled_choice(
        *stored, "format of quantised weights",
        {"pack-quantized", "int-quantized", "float-quantized", "naive-quantized", "mixed-precision",
         "nvfp4-pack-quantized", "mxfp4-pack-quantized", "mxfp8-quantized"});
  }
  return format;
}

bool names_a_class(const std::string& target) {
  return !target.empty() && std::isupper(static_cast<unsigned char>(target[0])) != 0;
}

ModuleTest target_test(const Node& target) {
  const std::string& text = target.text();
  if (!names_a_class(text)) return name_test(target, text, NameMatch::whole);
  const bool is_embedding = modelled_choice(target, "class", {"Linear", "Embedding"}) == 1;
  return [is_embedding](const Module& module) { return module.is_embedding() == is_embedding; };
}

// compressed-tensors tests each module by its own class, so a block's class matches no matrix.
bool names_a_class_of_no_matrix(const std::string& target) {
  constexpr std::array endings{"Conv1D", "LMHead", "WordEmbedding", "ParallelEmbedding"};
  return names_a_class(target) && target != "Embedding" && target != "Module" &&
         target.find("Linear") == std::string::npos &&
         std::ranges::none_of(endings, [&](const char* end) { return target.ends_with(end); });
}

}  // namespace

QuantisationRules read_compressed_tensors(const Scheme& scheme) {
  QuantisationRules rules;
  if (const std::optional<Node> ignored = scheme.node.find("ignore")) {
    for (const Node& target : ignored->items()) {
      if (!names_a_class_of_no_matrix(target.text())) rules.push_back({target_test(target)});
    }
  }
  // compressed-tensors prefers a module's name to a pattern, and a pattern to a class.
  std::array<QuantisationRules, 3> by_rank;
  const std::optional<Node> groups = scheme.node.find("config_groups");
  for (const Node& group : groups ? groups->members() : std::vector<Node>{}) {
    if (group.is_list()) group.fail("a scheme that is given only by its name is not modelled");
    const std::optional<WeightFormat> format = group_format(group, scheme);
    const std::optional<Node> targets = group.find("targets");
    if (!targets) by_rank[2].push_back({&Module::is_in_layer, format});
    for (const Node& target : targets ? targets->items() : std::vector<Node>{}) {
      const std::size_t rank = names_a_class(target.text())       ? 2
                               : target.text().starts_with("re:") ? 1
                                                                  : 0;
      by_rank.at(rank).push_back({target_test(target), format});
    }
  }
  for (const QuantisationRules& rank : by_rank) rules.insert(rules.end(), rank.begin(), rank.end());
  return rules;
}

// Other methods took this key over from compressed-tensors, and some give a name in its place.
std::optional<CacheFormat> read_cache_format(const Node& scheme) {
  const std::optional<Node> cache =
      find_any(scheme, {"kv_cache_scheme", "kv_cache_quant_algo", "kv_cache_dtype"});
  if (!cache) return std::nullopt;
  if (cache->is_text()) {
    const std::size_t index =
        modelled_choice(*cache, "type of KV cache",
                        {"none", "auto", "int8", "fp8", "fp8_e4m3", "fp8_e5m2", "static"});
    if (index < 2) return std::nullopt;
    return CacheFormat{index == 2 ? DataType::i8 : DataType::f8};
  }
  if (has_dynamic_scales(*cache)) {
    cache->fail_at("dynamic", "a KV cache with scales for each token is not modelled");
  }
  CacheFormat format{quantised_type(*cache)};
  if (format.dtype == DataType::f4) cache->fail("a KV cache in FP4 is not modelled");
  const std::string_view strategy = strategy_of(*cache, {"tensor", "attn_head", "channel"});
  if (strategy == "attn_head") format.scaling = CacheFormat::Scaling::head;
  if (strategy == "channel") format.scaling = CacheFormat::Scaling::channel;
  return format;
}

}  // namespace millrace
