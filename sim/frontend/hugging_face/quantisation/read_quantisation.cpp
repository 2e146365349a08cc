#include "sim/frontend/hugging_face/quantisation/read_quantisation.hpp"

#include <fmt/core.h>

#include "sim/frontend/hugging_face/config_values.hpp"
#include "sim/frontend/hugging_face/quantisation/quantisation_methods.hpp"
#include "sim/io/files/opened_files.hpp"
#include "sim/io/json/json_file.hpp"

namespace millrace {
namespace {

using MethodReader = QuantisationRules (*)(const Scheme&);

constexpr auto scheme_files =
    std::to_array<std::string_view>({"hf_quant_config.json", "quantize_config.json",
                                     "quant_config.json", "quantization_config.json"});

// Finds the files of the checkpoint that a config belongs to.
class Checkpoint {
 public:
  explicit Checkpoint(const std::filesystem::path& config)
      : folder_(config.parent_path()), name_(unpacked_name(config).filename().string()) {}

  // A collection may give the files of each model a prefix, as in `llama_config.json`.
  std::optional<std::filesystem::path> find(std::string_view name) const {
    if (!name_.ends_with(usual_name)) return std::nullopt;
    std::filesystem::path path =
        folder_ / name_.substr(0, name_.size() - usual_name.size()).append(name);
    if (is_there(path)) return path;
    // The absent file is noted, so that a study runs its points again once it appears.
    OpenedFiles::note(path);
    return std::nullopt;
  }

  std::optional<Node> find_scheme(const Node& config) const {
    for (const std::string_view name : scheme_files) {
      if (const auto path = find(name)) return read_document(*path);
    }
    if (find("quanto_qmap.json")) config.fail("the method 'quanto' is not modelled");
    if (is_there(folder_ / usual_name)) return std::nullopt;
    for (const std::string_view name : scheme_files) {
      if (!is_there(folder_ / name)) continue;
      config.fail(fmt::format(
          "{} lies beside it, but it is not called {}; add --param quantization={} if that file "
          "describes this model, and --param quantization=none if it does not",
          name, usual_name, (folder_ / name).string()));
    }
    return std::nullopt;
  }

 private:
  static constexpr std::string_view usual_name = "config.json";

  // A broken link counts, so that it is reported.
  static bool is_there(const std::filesystem::path& path) {
    std::error_code absent;
    return std::filesystem::exists(std::filesystem::symlink_status(path, absent));
  }

  std::filesystem::path folder_;
  std::string name_;
};

// MLX copies its `quantization` to `quantization_config`, or leaves an earlier one there.
std::optional<Node> scheme_within(const Node& config) {
  for (const char* key : {"quantization", "quantization_config", "compression_config"}) {
    for (const Node& level : {config, text_model_of(config)}) {
      std::optional<Node> scheme = level.find(key);
      if (scheme && is_truthy(*scheme)) return scheme;
    }
  }
  return std::nullopt;
}

MethodReader named_method(const Node& name) {
  static const std::vector<std::pair<std::string_view, MethodReader>> methods{
      {"gptq", read_gptq},
      {"gptq_marlin", read_gptq},
      {"auto-round", read_gptq},
      {"auto_round", read_gptq},
      {"intel/auto-round", read_gptq},
      {"awq", read_awq},
      {"awq_marlin", read_awq},
      {"bitsandbytes", read_bitsandbytes},
      {"fp8", read_fp8},
      {"fbgemm_fp8", read_fbgemm_fp8},
      {"compressed-tensors", read_compressed_tensors},
      {"compressed_tensors", read_compressed_tensors},
      {"sparseml", read_compressed_tensors},
      {"modelopt", read_modelopt},
      {"mxfp4", read_mxfp4},
      {"mxfp8", read_mxfp8},
      {"modelopt_fp4", read_modelopt},
      {"modelopt_mxfp8", read_modelopt},
      {"modelopt_fp8", read_modelopt},
      {"modelopt_mixed", read_modelopt}};
  std::vector<std::string_view> names;
  names.reserve(methods.size());
  for (const auto& method : methods) names.push_back(method.first);
  return methods[modelled_choice(name, "method", names)].second;
}

// Older tools name no method, but each has keys of its own.
MethodReader method_of(const Node& scheme) {
  if (const std::optional<Node> name = scheme.find("quant_method")) return named_method(*name);
  if (find_any(scheme, {"load_in_4bit", "load_in_8bit"})) return read_bitsandbytes;
  if (find_any(scheme, {"quant_algo", "kv_cache_quant_algo"})) return read_modelopt;
  if (find_any(scheme, {"config_groups", "sparsity_config"})) return read_compressed_tensors;
  if (find_any(scheme, {"w_bit", "q_group_size", "zero_point"})) return read_awq;
  if (find_any(scheme, {"desc_act", "sym", "damp_percent"})) return read_gptq;
  if (scheme.key() == "quantization") return read_mlx;
  if (scheme.where().ends_with("quantize_config.json")) return read_gptq;
  if (scheme.where().ends_with("quant_config.json") && scheme.find("bits")) return read_awq;
  scheme.fail("the key 'quant_method' is missing, and no other tells the method");
}

void refuse_unmodelled_in(const Node& scheme) {
  refuse_keys(scheme, {{"transform_config", "a transform of weights or activations"},
                       {"adapter", "a low-rank adapter"}});
  const std::optional<Node> sparsity = scheme.find("sparsity_config");
  if (!sparsity) return;
  // Unstructured zeros in a dense format cost as much as other weights, so they are accepted.
  if (const auto format = sparsity->find("format")) {
    modelled_choice(*format, "format of sparse weights", {"dense"});
  }
  if (const auto structure = sparsity->find("sparsity_structure")) {
    modelled_choice(*structure, "sparsity", {"unstructured", "0:0"});
  }
}

}  // namespace

DataType stored_dtype(const Node& config) {
  for (const Node& level : {text_model_of(config), config}) {
    if (const std::optional<Node> name = find_any(level, {"dtype", "torch_dtype"})) {
      return torch_dtype(*name);
    }
  }
  return DataType::bf16;
}

Quantisation read_quantisation(const std::filesystem::path& file, const Node& config,
                               bool ties_embeddings, GivenParams& given, WorkloadInfo& info) {
  const Checkpoint checkpoint(file);
  std::optional<Node> node;
  if (const std::optional<Node> chosen = given.find("quantization")) {
    info.params["quantization"] = chosen->text();
    if (chosen->text() == "none") return {};
    node = read_document(std::filesystem::path(chosen->text()));
  } else {
    node = scheme_within(config);
    // ModelOpt may leave only its name in the config.
    const bool is_stub = node && method_of(*node) == read_modelopt &&
                         !find_any(*node, {"quant_algo", "quantization", "config_groups"});
    if (!node || is_stub) {
      if (std::optional<Node> beside = checkpoint.find_scheme(config)) node = std::move(beside);
    }
  }
  if (!node) return {};
  refuse_keys(config, {{"quantize_activations", "MLX's quantising of activations"}});
  refuse_unmodelled_in(*node);
  // ModelOpt, and the first releases of compressed-tensors, wrap the scheme.
  const Node scheme = find_any(*node, {"quantization", "quantization_config"}).value_or(*node);
  refuse_unmodelled_in(scheme);

  const MethodReader method = method_of(scheme);
  const DataType dtype = stored_dtype(config);
  return {
      method({scheme, millrace::info(dtype).bits < 16 ? DataType::f16 : dtype, ties_embeddings,
              method == read_mlx ? checkpoint.find("model.safetensors.index.json") : std::nullopt,
              info.warnings}),
      read_cache_format(scheme)};
}

}  // namespace millrace
