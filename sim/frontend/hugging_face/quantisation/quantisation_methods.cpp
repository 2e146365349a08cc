#include "sim/frontend/hugging_face/quantisation/quantisation_methods.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/split.hpp>
#include <set>

#include "sim/frontend/hugging_face/config_values.hpp"
#include "sim/frontend/hugging_face/quantisation/block_scaled.hpp"
#include "sim/io/json/json_file.hpp"

namespace millrace {
namespace {

bool is_layer_matrix(const Module& module) {
  return module.is_in_layer();
}

bool is_any_product(const Module& module) {
  return !module.is_embedding();
}

// Flattens a list, a list of lists or a lone name into its entries.
std::vector<Node> entries_of(const Node& list) {
  if (!list.is_list()) return {list};
  std::vector<Node> entries;
  for (const Node& item : list.items()) {
    for (const Node& entry : item.is_list() ? item.items() : std::vector{item}) {
      entries.push_back(entry);
    }
  }
  return entries;
}

// Returns rules for the modules that a scheme leaves out, under any key that loaders read.
QuantisationRules exceptions_of(const Node& scheme) {
  using List = std::pair<std::string_view, NameMatch>;
  QuantisationRules rules;
  for (const auto& [key, match] :
       {List{"modules_to_not_convert", NameMatch::anywhere},
        List{"exclude_modules", NameMatch::anywhere}, List{"ignore", NameMatch::anywhere},
        List{"ignored_layers", NameMatch::parts},
        List{"llm_int8_skip_modules", NameMatch::parts}}) {
    const std::optional<Node> list = scheme.find(key);
    if (!list) continue;
    for (const Node& entry : entries_of(*list)) {
      rules.push_back({name_test(entry, entry.text(), match)});
    }
  }
  return rules;
}

QuantisationRules layers_in(WeightFormat format, const Node& scheme) {
  QuantisationRules rules = exceptions_of(scheme);
  rules.push_back({is_layer_matrix, std::move(format)});
  return rules;
}

// Integers in groups, as GPTQ, AWQ and AutoRound store them. An entry for some modules changes only
// the keys that it has.
struct GroupedIntegers {
  std::optional<DataType> dtype = DataType::i4;  // It is empty for 16 bits and more.
  std::uint64_t group = 128;
  bool has_zero_points = false;
  bool is_reordered = false;

  GroupedIntegers changed_by(const Node& keys) const {
    GroupedIntegers next = *this;
    if (const auto bits = find_any(keys, {"bits", "w_bit", "wbits"})) {
      next.dtype = bits->number() >= 16 ? std::nullopt : std::optional(integer_of_bits(*bits));
    }
    if (const auto size = find_any(keys, {"group_size", "q_group_size"})) {
      next.group = group_size_in(*size);
    }
    next.has_zero_points = flag_or(keys, "zero_point", !flag_or(keys, "sym", !has_zero_points));
    next.is_reordered = flag_or(keys, "desc_act", is_reordered);
    if (const auto type = keys.find("data_type"); type && next.dtype) {
      modelled_choice(*type, "type of weights", {"int", "int_sym", "int_asym"});
    }
    if (const auto bits = keys.find("act_bits"); bits && bits->number() < 16) {
      bits->fail("quantised activations are not modelled for this method");
    }
    return next;
  }

  std::optional<WeightFormat> format() const {
    if (!dtype) return std::nullopt;
    WeightFormat format{*dtype, {{"scales", DataType::f16, group}}};
    if (has_zero_points) format.scales.push_back({"zeros", *dtype, group});
    if (is_reordered && group != ungrouped) {
      format.scales.push_back({"g_idx", DataType::i32, 1, ungrouped});
    }
    return format;
  }
};

// Leaves out the layers' matrices that a list of those to quantise does not name.
void keep_to_listed(const Node& list, QuantisationRules& rules) {
  std::vector<ModuleTest> listed;
  for (const Node& entry : entries_of(list)) {
    std::vector<std::string> names;
    boost::split(names, entry.text(), [](char c) { return c == ','; });
    for (const std::string& name : names) {
      listed.push_back(name_test(entry, trimmed(name), NameMatch::parts));
    }
  }
  rules.push_back({[listed](const Module& module) {
    return module.is_in_layer() &&
           std::ranges::none_of(listed, [&](const ModuleTest& test) { return test(module); });
  }});
}

QuantisationRules read_grouped_integers(const Node& scheme, const GroupedIntegers& defaults) {
  const GroupedIntegers usual = defaults.changed_by(scheme);
  QuantisationRules rules = exceptions_of(scheme);
  if (const std::optional<Node> extra = scheme.find("extra_config")) {
    for (const Node& entry : extra->members()) {
      rules.push_back(
          {name_test(entry, entry.key(), NameMatch::parts), usual.changed_by(entry).format()});
    }
  }
  for (const char* key :
       {"modules_in_block_to_quantize", "block_name_to_quantize", "to_quant_block_names"}) {
    if (const auto list = scheme.find(key); list && is_truthy(*list)) keep_to_listed(*list, rules);
  }
  rules.push_back({[has_head = flag_or(scheme, "lm_head", false)](const Module& module) {
    return !module.is_in_layer() && (!has_head || module.part != Part::head);
  }});
  if (const std::optional<Node> dynamic = scheme.find("dynamic")) {
    for (const Node& entry : dynamic->members()) {
      const std::string& key = entry.key();
      const bool excludes = key.starts_with("-:");
      rules.push_back({regex_test(entry, key.substr(excludes || key.starts_with("+:") ? 2 : 0))});
      if (excludes) continue;
      refuse_keys(entry, {{"adapter", "a low-rank adapter"}});
      rules.back().format = usual.changed_by(entry).format();
    }
  }
  rules.push_back({is_any_product, usual.format()});
  return rules;
}

WeightFormat fp8_in_blocks(std::uint64_t inputs, std::uint64_t outputs,
                           std::optional<InputFormat> input) {
  return {DataType::f8, {{"scales", DataType::f32, inputs, outputs}}, input};
}

// Checkpoints of other types borrow the FP8 methods' names, and say so in a key of their own.
void refuse_other_than_fp8(const Node& scheme) {
  for (const Node& entry : scheme.members()) {
    const std::string& key = entry.key();
    const auto has = [&](const char* part) { return key.find(part) != std::string::npos; };
    if (!is_truthy(entry)) continue;
    if (has("mxfp") || has("fp4"))
      entry.fail("FP4 and the MX types are not modelled under an FP8 method");
    if (!key.ends_with("dtype") && !key.ends_with("fmt")) continue;
    if (has("scale") || has("kv_cache") || has("compute") || has("torch")) continue;
    modelled_choice(entry, "FP8 type",
                    {"fp8", "e4m3", "e5m2", "fp8_e4m3", "fp8_e5m2", "float8_e4m3fn",
                     "float8_e4m3fnuz", "float8_e5m2"});
  }
}

WeightFormat modelopt_format(const Node& algorithm) {
  const std::array formats{fp8_in_blocks(ungrouped, ungrouped, InputFormat{DataType::f8}),
                           fp8_in_blocks(ungrouped, 1, InputFormat{DataType::f8, true}),
                           fp8_in_blocks(128, 128, std::nullopt),
                           block_scaled(BlockScaled::nvfp4, true),
                           block_scaled(BlockScaled::nvfp4),
                           block_scaled(BlockScaled::mxfp4, true),
                           block_scaled(BlockScaled::mxfp8, true)};
  return formats.at(modelled_choice(
      algorithm, "ModelOpt algorithm",
      {"FP8", "FP8_PER_CHANNEL_PER_TOKEN", "FP8_PB_WO", "NVFP4", "W4A16_NVFP4", "MXFP4", "MXFP8"}));
}

WeightFormat mlx_format(const Node& keys, DataType model_dtype) {
  if (const auto mode = keys.find("mode")) {
    const std::size_t index =
        modelled_choice(*mode, "MLX mode", {"mxfp4", "mxfp8", "nvfp4", "affine"});
    if (index < block_scaled_names.size()) return block_scaled(static_cast<BlockScaled>(index));
  }
  const std::optional<Node> bits = keys.find("bits");
  const std::optional<Node> size = keys.find("group_size");
  const std::uint64_t group = size ? size_in(*size) : 64;
  return {bits ? integer_of_bits(*bits) : DataType::i4,
          {{"scales", model_dtype, group}, {"biases", model_dtype, group}}};
}

std::set<std::string> modules_with_scales(const std::filesystem::path& index) {
  constexpr std::string_view suffix = ".scales";
  std::set<std::string> modules;
  for (const Node& tensor : read_document(index).at("weight_map").members()) {
    const std::string& name = tensor.key();
    if (name.ends_with(suffix)) modules.insert(name.substr(0, name.size() - suffix.size()));
  }
  return modules;
}

}  // namespace

DataType integer_of_bits(const Node& bits) {
  if (bits.number() == 2) return DataType::i2;
  if (bits.number() == 4) return DataType::i4;
  if (bits.number() == 8) return DataType::i8;
  bits.fail(fmt::format("integers of {} bits are not modelled; only those of 2, 4 and 8 are",
                        static_cast<double>(bits.number())));
}

std::uint64_t group_size_in(const Node& node) {
  return node.number() == -1 ? ungrouped : size_in(node);
}

QuantisationRules read_gptq(const Scheme& scheme) {
  if (const auto format = find_any(scheme.node, {"checkpoint_format", "format"})) {
    modelled_choice(*format, "GPTQ format", {"gptq", "gptq_v2", "marlin", "bitblas"});
  }
  // Unlike AWQ, GPTQ has no default width, so at() fails if none is given.
  if (!scheme.node.find("wbits")) scheme.node.at("bits");
  return read_grouped_integers(scheme.node, {});
}

QuantisationRules read_awq(const Scheme& scheme) {
  return read_grouped_integers(scheme.node, {.has_zero_points = true});
}

QuantisationRules read_bitsandbytes(const Scheme& scheme) {
  const Node& node = scheme.node;
  const auto is_set = [&](const std::string& key) {
    return flag_or(node, key, flag_or(node, '_' + key, false));
  };
  WeightFormat format{DataType::i8, {{"scales", DataType::f32}}, InputFormat{DataType::i8, true}};
  if (is_set("load_in_4bit")) {
    // Both `nf4` and `fp4` are indices into a table of sixteen values.
    format = {DataType::i4, {{"scales", DataType::f32, 64}}};
    if (flag_or(node, "bnb_4bit_use_double_quant", false)) {
      format.scales = {{"scales", DataType::u8, 64}, {"nested_scales", DataType::f32, 64, 256}};
    }
  } else if (is_set("load_in_8bit")) {
    refuse_keys(node, {{"llm_int8_has_fp16_weight", "quantising the weights in each step"}});
  } else {
    node.fail("it sets neither 'load_in_4bit' nor 'load_in_8bit'");
  }
  QuantisationRules rules = exceptions_of(node);
  // A list of modules to skip replaces the default one, which is the head.
  const bool has_head = node.find("llm_int8_skip_modules") && !scheme.ties_embeddings;
  rules.push_back({has_head ? is_any_product : is_layer_matrix, format});
  return rules;
}

QuantisationRules read_fp8(const Scheme& scheme) {
  const Node& node = scheme.node;
  refuse_other_than_fp8(node);
  std::uint64_t outputs = ungrouped;
  std::uint64_t inputs = ungrouped;
  if (const std::optional<Node> block = node.find("weight_block_size")) {
    if (block->size() != 2) block->expected("the outputs and the inputs of a block");
    outputs = size_in(block->item(0));
    inputs = size_in(block->item(1));
  }
  const std::optional<Node> activations = node.find("activation_scheme");
  const bool is_dynamic =
      !activations || modelled_choice(*activations, "scheme", {"static", "dynamic"}) == 1;
  return layers_in(fp8_in_blocks(inputs, outputs, InputFormat{DataType::f8, is_dynamic, inputs}),
                   node);
}

QuantisationRules read_fbgemm_fp8(const Scheme& scheme) {
  refuse_other_than_fp8(scheme.node);
  // FBGEMM's loaders match whole dotted parts, so `model.layers.1` names that layer alone.
  QuantisationRules rules;
  if (const std::optional<Node> list = scheme.node.find("modules_to_not_convert")) {
    for (const Node& entry : entries_of(*list)) {
      rules.push_back({name_test(entry, entry.text(), NameMatch::parts)});
    }
  }
  rules.push_back({is_layer_matrix, fp8_in_blocks(ungrouped, 1, InputFormat{DataType::f8, true})});
  return rules;
}

QuantisationRules read_mxfp4(const Scheme& scheme) {
  return layers_in(block_scaled(BlockScaled::mxfp4), scheme.node);
}

QuantisationRules read_mxfp8(const Scheme& scheme) {
  return layers_in(block_scaled(BlockScaled::mxfp8, true), scheme.node);
}

QuantisationRules read_modelopt(const Scheme& scheme) {
  const Node& node = scheme.node;
  if (const std::optional<Node> layers = node.find("quantized_layers")) {
    QuantisationRules rules = exceptions_of(node);
    for (const Node& entry : layers->members()) {
      rules.push_back({name_test(entry, entry.key(), NameMatch::parts),
                       modelopt_format(entry.at("quant_algo"))});
    }
    if (!layers->members().empty()) return rules;
  }
  if (!node.find("quant_algo")) {
    if (node.find("config_groups")) return read_compressed_tensors(scheme);
    if (read_cache_format(node)) return {};
  }
  return layers_in(modelopt_format(node.at("quant_algo")), node);
}

QuantisationRules read_mlx(const Scheme& scheme) {
  scheme.node.at("bits");
  const WeightFormat usual = mlx_format(scheme.node, scheme.model_dtype);
  QuantisationRules rules;
  for (const Node& entry : scheme.node.members()) {
    if (!entry.is_object() && !entry.is_flag()) continue;
    rules.push_back({name_test(entry, entry.key(), NameMatch::whole)});
    if (entry.is_object()) rules.back().format = mlx_format(entry, scheme.model_dtype);
    if (entry.is_flag() && entry.flag()) rules.back().format = usual;
  }
  // MLX quantises those other modules for which the checkpoint has scales.
  std::set<std::string> scaled;
  if (scheme.tensor_index) scaled = modules_with_scales(*scheme.tensor_index);
  if (scaled.empty()) {
    scheme.warnings.push_back(
        scheme.node.where() +
        ": only model.safetensors.index.json beside config.json tells whether MLX quantised the "
        "embeddings and the head; without it, they are quantised only where they are named here");
  }
  rules.push_back({[scaled](const Module& module) {
                     if (scaled.empty()) return module.is_in_layer();
                     return std::ranges::any_of(module.names, [&](const std::string& name) {
                       return scaled.contains(name);
                     });
                   },
                   usual});
  return rules;
}

}  // namespace millrace
