#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>

#include "sim/frontend/hugging_face/config_values.hpp"
#include "sim/frontend/hugging_face/model_types.hpp"
#include "sim/frontend/hugging_face/transformer.hpp"
#include "sim/io/files/text_file.hpp"

namespace millrace {
namespace {

constexpr std::uint64_t most_layers = 1024;

void refuse_unmodelled_architecture(const Node& text, const Node& type) {
  for (const char* key : {"num_local_experts", "num_experts", "n_routed_experts"}) {
    if (const std::optional<Node> experts = text.find(key); experts && size_in(*experts, 0) > 1) {
      experts->fail(
          fmt::format("a mixture of experts, as in this '{}', is not modelled", type.text()));
    }
  }
  refuse_keys(text, {{"is_encoder_decoder", "cross-attention"},
                     {"add_cross_attention", "cross-attention"},
                     {"cross_attention_layers", "cross-attention"},
                     {"pruned_heads", "pruning heads"},
                     {"kv_lora_rank", "latent attention"}});
}

// Refuses the keys of other model types, and of loaders' variants of the modelled ones.
void refuse_unmodelled_variants(const Node& text) {
  refuse_keys(text, {{"attention_chunk_size", "chunked attention"},
                     {"sparse_attention_config", "sparse attention"},
                     {"interleaved_sliding_window", "a pattern of windows in this form"},
                     {"sliding_window_pattern", "a pattern of windows in this form"},
                     {"attn_logit_softcapping", "capping the scores"},
                     {"final_logit_softcapping", "capping the logits"},
                     {"block_configs", "a shape for each layer"},
                     {"per_layer_config", "a shape for each layer"},
                     {"num_key_value_heads_per_layer", "a shape for each layer"},
                     {"draft_vocab_size", "a draft model for speculative decoding"},
                     {"medusa_num_heads", "a draft model for speculative decoding"}});
}

const ModelType& model_type_of(const Node& config) {
  const Node text = text_model_of(config);
  const bool is_implied = !text.find("model_type");
  const Node type = (is_implied ? config : text).at("model_type");
  refuse_unmodelled_architecture(text, type);
  std::string_view name = type.text();
  for (const ModelTypeAlias& alias : text_type_aliases) {
    if (name == alias.name) name = alias.stands_for;
  }
  for (const ModelTypeAlias& alias : wrapper_text_types) {
    if (is_implied && name == alias.name) name = alias.stands_for;
  }
  std::vector<std::string_view> names;
  for (const ModelType& each : model_types) {
    if (each.name == name) return each;
    names.push_back(each.name);
  }
  return model_types.at(modelled_choice(type, "model type", names));
}

class ConfigReader {
 public:
  ConfigReader(const Node& config, std::vector<std::string>& warnings)
      : top_(config),
        config_(text_model_of(config)),
        type_(model_type_of(config)),
        warnings_(warnings) {}

  Transformer read() {
    refuse_unmodelled_variants(config_);
    if (is_multimodal()) {
      warn(top_, "only the text model is simulated, without any encoder of images or sound");
    }
    if (type_.family <= Family::qwen3) {
      read_llama_style();
    } else if (type_.family <= Family::bigcode) {
      read_gpt2();
    } else {
      read_encoder();
    }
    model_.vocabulary = main_size({"vocab_size"}, type_.vocabulary);
    model_.windows.resize(model_.layers, max_elements);
    model_.ties_embeddings = flag_or(config_, "tie_word_embeddings",
                                     flag_or(top_, "tie_word_embeddings", model_.ties_embeddings));
    read_direction();
    read_task();
    if (!defaulted_.empty()) {
      warn(config_, fmt::format("absent sizes take the defaults of '{}': {}", type_.name,
                                fmt::join(defaulted_, ", ")));
    }
    return model_;
  }

 private:
  using Family = ModelType::Family;
  using Keys = std::initializer_list<std::string_view>;

  bool is_multimodal() const { return top_.find("text_config") || top_.find("vision_config"); }
  void warn(const Node& node, const std::string& message) {
    warnings_.push_back(node.where() + ": " + message);
  }

  // Returns nothing if the key is absent. A null counts as present, and at() reports a key that
  // differs only in case or blanks.
  std::optional<Node> member(std::string_view key) const {
    for (const Node& each : config_.members()) {
      if (each.key() == key) return each;
    }
    for (const Node& each : config_.members()) {
      if (boost::iequals(trimmed(each.key()), key)) return config_.at(key);
    }
    return std::nullopt;
  }
  std::uint64_t size(std::string_view key, std::uint64_t if_absent, std::uint64_t if_null) const {
    const std::optional<Node> node = member(key);
    if (!node) return if_absent;
    return node->is_null() ? if_null : size_in(*node);
  }
  std::uint64_t number_from_zero(std::string_view key, std::uint64_t fallback) const {
    const std::optional<Node> node = config_.find(key);
    return node ? size_in(*node, 0) : fallback;
  }
  // transformers takes the common name of a size over a family's own, which comes last in `keys`.
  std::uint64_t main_size(Keys keys, std::uint64_t usual) {
    for (const std::string_view key : keys) {
      if (const std::optional<Node> node = member(key)) return size_in(*node);
    }
    defaulted_.push_back(fmt::format("{} {}", *std::rbegin(keys), usual));
    return usual;
  }

  void read_layers(Keys keys) {
    model_.layers = main_size(keys, type_.layers);
    if (model_.layers > most_layers) {
      find_any(config_, keys)->expected(fmt::format("at most {}", most_layers));
    }
  }

  // A `head_size` of 0 means the hidden size divided by the heads.
  void read_heads(Keys keys, std::uint64_t head_size = 0) {
    const std::uint64_t heads = main_size(keys, type_.heads);
    if (head_size == 0 && model_.hidden % heads != 0) {
      config_.fail_at(
          *std::rbegin(keys),
          fmt::format("{} heads do not divide the hidden size of {}", heads, model_.hidden));
    }
    model_.heads = model_.kv_heads = heads;
    model_.head_size = head_size != 0 ? head_size : model_.hidden / heads;
  }

  void read_activation(std::string_view key, std::string_view fallback) {
    static const std::vector<std::string_view> names{
        "relu",      "silu",      "swish",       "gelu",
        "gelu_new",  "gelu_fast", "gelu_python", "gelu_pytorch_tanh",
        "quick_gelu"};
    const std::optional<Node> node = config_.find(key);
    const std::string_view name =
        node ? names[modelled_choice(*node, "activation", names)] : fallback;
    model_.activation = name == "swish" ? "silu" : name;
    if (name.find("gelu") != std::string_view::npos) model_.activation = "gelu";
  }

  void read_llama_style() {
    const Family family = type_.family;
    read_layers({"num_hidden_layers"});
    model_.hidden = main_size({"hidden_size"}, type_.hidden);
    model_.inner = main_size({"intermediate_size"}, type_.inner);
    model_.positions = size("max_position_embeddings", type_.positions, largest_model_size);
    read_heads({"num_attention_heads"}, size("head_dim", type_.head_size, 0));
    model_.kv_heads = size("num_key_value_heads",
                           type_.kv_heads != 0 ? type_.kv_heads : model_.heads, model_.heads);
    if (model_.heads % model_.kv_heads != 0) {
      config_.fail_at(
          "num_key_value_heads",
          fmt::format("{} does not divide the {} attention heads", model_.kv_heads, model_.heads));
    }
    read_activation("hidden_act", family == Family::gemma ? "gelu" : "silu");
    model_.norm = "rms_norm";
    model_.is_gated = true;
    model_.norms_heads = family == Family::qwen3;
    model_.output_bias = family != Family::qwen2 && flag_or(config_, "attention_bias", false);
    model_.qkv_bias = family == Family::qwen2 || model_.output_bias;
    model_.mlp_bias = flag_or(config_, "mlp_bias", false);
    model_.ties_embeddings = family == Family::gemma;
    if (family == Family::phi3) model_.naming.style = ModuleNaming::Style::phi3;
    read_rotation();
    read_windows();
  }

  void read_rotation() {
    model_.rotated = model_.head_size;
    std::optional<Node> share = config_.find("partial_rotary_factor");
    if (const auto rope = config_.find("rope_parameters"); rope && !share) {
      share = rope->find("partial_rotary_factor");
    }
    if (!share) return;
    // A product such as 80 x 0.4 must not fall just short of its whole number.
    const long double elements = share->number() * model_.head_size + 1e-6L;
    if (elements < 2 || share->number() > 1) share->expected("a share of a head, up to 1");
    model_.rotated = static_cast<std::uint64_t>(elements);
  }

  void read_windows() {
    const bool is_qwen = type_.family == Family::qwen2 || type_.family == Family::qwen3;
    const bool may_slide = !is_qwen || flag_or(config_, "use_sliding_window", false);
    const std::uint64_t window =
        may_slide
            ? size("sliding_window", type_.window != 0 ? type_.window : max_elements, max_elements)
            : max_elements;
    const std::uint64_t first =
        is_qwen ? number_from_zero("max_window_layers", type_.first_sliding_layer) : 0;
    const std::optional<Node> types = config_.find("layer_types");
    if (types && types->size() != model_.layers) {
      types->expected(fmt::format("one for each of the {} layers", model_.layers));
    }
    for (std::uint64_t i = 0; i < model_.layers; ++i) {
      const bool slides = types ? modelled_choice(types->item(i), "layer type",
                                                  {"full_attention", "sliding_attention"}) == 1
                                : i >= first;
      model_.windows.push_back(slides ? window : max_elements);
    }
  }

  void read_gpt2() {
    model_.naming = {ModuleNaming::Style::gpt2, {"transformer."}};
    read_layers({"num_hidden_layers", "n_layer"});
    model_.hidden = main_size({"hidden_size", "n_embd"}, type_.hidden);
    model_.inner = size("n_inner", 4 * model_.hidden, 4 * model_.hidden);
    const std::uint64_t positions = size("n_positions", type_.positions, type_.positions);
    model_.positions = size("max_position_embeddings", positions, positions);
    read_heads({"num_attention_heads", "n_head"});
    read_activation("activation_function", "gelu");
    if (type_.family == Family::bigcode && flag_or(config_, "multi_query", true)) {
      model_.kv_heads = 1;
    }
  }

  void read_encoder() {
    model_.is_encoder = true;
    if (type_.family == Family::distilbert) {
      model_.naming = {ModuleNaming::Style::distilbert, {"distilbert.", ""}};
      read_layers({"num_hidden_layers", "n_layers"});
      model_.hidden = main_size({"hidden_size", "dim"}, type_.hidden);
      model_.inner = main_size({"hidden_dim"}, type_.inner);
      read_heads({"num_attention_heads", "n_heads"});
      read_activation("activation", "gelu");
    } else {
      const bool is_roberta = type_.family == Family::roberta;
      model_.naming = {ModuleNaming::Style::bert, {is_roberta ? "roberta." : "bert.", ""}};
      read_layers({"num_hidden_layers"});
      model_.hidden = main_size({"hidden_size"}, type_.hidden);
      model_.inner = main_size({"intermediate_size"}, type_.inner);
      read_heads({"num_attention_heads"});
      read_activation("hidden_act", "gelu");
      model_.token_types = number_from_zero("type_vocab_size", 2);
      model_.has_pooler = true;
      if (is_roberta) model_.first_position = number_from_zero("pad_token_id", 1) + 1;
    }
    model_.positions = size("max_position_embeddings", type_.positions, type_.positions);
    if (model_.positions <= model_.first_position) {
      config_.fail_at("max_position_embeddings", "no position is left after 'pad_token_id'");
    }
    refuse_keys(config_, {{"is_decoder", "this encoder as a decoder"}});
    if (const auto kind = config_.find("position_embedding_type");
        kind && kind->text() != "absolute") {
      kind->fail(fmt::format("'{}' is not modelled; only 'absolute' is", kind->text()));
    }
  }

  void read_direction() {
    model_.has_cache =
        !model_.is_encoder && flag_or(config_, "is_causal", flag_or(top_, "is_causal", true));
    const std::optional<Node> both_ways = config_.find("use_bidirectional_attention");
    // PaliGemma attends both ways within its prompt, and then decodes as others do.
    const std::optional<Node> wrapper = top_.find("model_type");
    const bool has_open_prompt = wrapper && wrapper->text() == "paligemma";
    if (both_ways && !has_open_prompt && both_ways->flag()) model_.has_cache = false;
    model_.masks_prompt = model_.has_cache && !has_open_prompt;
  }

  void read_task() {
    using Head = Transformer::Head;
    if (is_multimodal()) {
      model_.naming.prefixes.insert(
          model_.naming.prefixes.end(),
          {"language_model.model.", "model.language_model.", "model.text_model."});
      model_.naming.heads.emplace_back("language_model.lm_head");
    }
    const std::optional<Node> classes = top_.find("architectures");
    if (!classes || classes->size() == 0) return;
    const std::string name = classes->item(0).text();
    if (model_.is_encoder) {
      if (name.ends_with("Model")) return;
      warn(*classes, fmt::format("the encoder is simulated without the task head of '{}'", name));
    } else if (name.ends_with("ForSequenceClassification")) {
      read_labels(Head::sequence_labels);
    } else if (name.ends_with("ForTokenClassification") || name.ends_with("ForQuestionAnswering")) {
      read_labels(Head::token_labels);
    } else if (is_multimodal() || name.ends_with("ForCausalLM") || name.ends_with("LMHeadModel") ||
               name.ends_with("ForConditionalGeneration")) {
      model_.head = Head::language_model;
    } else if (name.ends_with("Model") && name.find("For") == std::string::npos &&
               name.find("Head") == std::string::npos) {
      model_.head = Head::none;
      model_.naming.prefixes.emplace_back();
    } else {
      classes->fail(fmt::format("the head of '{}' is not modelled", name));
    }
  }

  void read_labels(Transformer::Head head) {
    model_.head = head;
    const std::optional<Node> names = top_.find("id2label");
    const std::optional<Node> count = top_.find("num_labels");
    model_.labels = count ? size_in(*count) : 2;
    if (names && is_truthy(*names)) model_.labels = names->members().size();
  }

  Node top_;
  Node config_;  // This is the text model's part of `top_`.
  const ModelType& type_;
  std::vector<std::string>& warnings_;
  std::vector<std::string> defaulted_;
  Transformer model_;
};

}  // namespace

Transformer read_transformer(const Node& config, std::vector<std::string>& warnings) {
  return ConfigReader(config, warnings).read();
}

}  // namespace millrace
