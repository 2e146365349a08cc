#include <fmt/format.h>

#include <algorithm>

#include "sim/frontend/hugging_face/config_values.hpp"
#include "sim/frontend/hugging_face/read_layers.hpp"
#include "sim/frontend/hugging_face/transformer.hpp"

namespace millrace {
namespace {

// These keys belong to other families, or to loaders' variants of the modelled ones.
void refuse_foreign_keys(const Family& family) {
  const Node& config = family.config();
  for (const char* key : {"num_local_experts", "num_experts", "n_routed_experts"}) {
    const std::optional<Node> experts = config.find(key);
    if (!experts || family.reads(key) || size_in(*experts, 0) <= 1) continue;
    if (size_in(*experts) == family.count("experts")) continue;
    experts->fail(fmt::format("a mixture of experts is not modelled for {}", family.title()));
  }
  if (!family.find("encoder") && !family.name().starts_with('_')) {
    refuse_keys(config, {{"is_encoder_decoder", "cross-attention in this family"}});
  }
  for (const UnmodelledKey& entry : std::initializer_list<UnmodelledKey>{
           {"add_cross_attention", "cross-attention in this family"},
           {"cross_attention_layers", "cross-attention in this family"},
           {"pruned_heads", "pruning heads"},
           {"kv_lora_rank", "latent attention in this family"},
           {"attention_chunk_size", "chunked attention in this family"},
           {"sparse_attention_config", "sparse attention"},
           {"index_topk", "sparse attention"},
           {"interleaved_sliding_window", "a pattern of windows in this form"},
           {"sliding_window_pattern", "a pattern of windows in this form"},
           {"attn_logit_softcapping", "capping the scores in this family"},
           {"final_logit_softcapping", "capping the logits in this family"},
           {"block_configs", "a shape for each layer"},
           {"per_layer_config", "a shape for each layer"},
           {"num_key_value_heads_per_layer", "a shape for each layer"},
           {"draft_vocab_size", "a draft model for speculative decoding"},
           {"medusa_num_heads", "a draft model for speculative decoding"}}) {
    if (!family.reads(entry.key)) refuse_keys(config, {entry});
  }
}

class ConfigReader {
 public:
  ConfigReader(const Node& config, Family family, std::vector<std::string>& warnings)
      : top_(config), family_(std::move(family)), warnings_(warnings) {}

  Transformer read_stack() {
    refuse_foreign_keys(family_);
    model_.layers = read_layers(family_);
    model_.hidden = family_.size("hidden");
    read_input();
    read_norms();
    read_attention();
    read_mlp();
    if (model_.has(Block::Kind::experts)) read_experts();
    if (model_.has(Block::Kind::recurrence)) read_recurrence();
    read_direction();
    read_head();
    for (const Node& prefix : family_.find("prefixes")->items()) {
      model_.naming.prefixes.push_back(prefix.text());
    }
    model_.naming.names = family_.module_names();
    warn_of_defaults();
    return model_;
  }

  Transformer read_model() {
    read_stack();
    if (const std::optional<Node> entry = family_.find("encoder")) {
      model_.encoder = std::make_shared<Transformer>(
          ConfigReader(top_, Family(top_, entry->text()), warnings_).read_stack());
    }
    if (is_multimodal()) {
      warn(top_, "only the text model is simulated, without any encoder of images or sound");
      model_.naming.prefixes.insert(
          model_.naming.prefixes.end(),
          {"language_model.model.", "model.language_model.", "model.text_model."});
      model_.naming.head_prefixes.emplace_back("language_model.");
    }
    if (const auto classes = top_.find("architectures"); classes && classes->size() != 0) {
      read_task(*classes, classes->item(0).text());
    }
    return model_;
  }

 private:
  using Head = Transformer::Head;

  bool is_multimodal() const {
    return (top_.find("text_config") || top_.find("vision_config")) && !family_.find("section");
  }
  void warn(const Node& node, const std::string& message) {
    warnings_.push_back(node.where() + ": " + message);
  }
  template <class Enum>
  Enum kind(const std::string& property, const std::vector<std::string_view>& names) const {
    return static_cast<Enum>(family_.find(property)->choice(property, names));
  }

  void warn_of_defaults() {
    std::vector<std::string> absent;
    const auto note = [&](const char* property, bool matters) {
      if (const auto text = family_.defaulted(property); text && matters) absent.push_back(*text);
    };
    note("layers", !family_.find("pattern"));
    note("pattern", !family_.find("layer_types"));
    note("hidden", true);
    note("inner", model_.has(Block::Kind::mlp));
    note("heads", model_.has(Block::Kind::attention));
    note("vocabulary", model_.input == Transformer::Input::tokens);
    for (const char* property : {"experts", "chosen", "expert_inner"}) {
      note(property, model_.has(Block::Kind::experts));
    }
    if (absent.empty()) return;
    warn(family_.config(), fmt::format("absent sizes take the defaults of {}: {}", family_.title(),
                                       fmt::join(absent, ", ")));
  }

  // A size of an image is one number for a square, or its height and width.
  std::array<std::uint64_t, 2> sides(const std::string& property) const {
    const std::optional<Node> node = family_.find(property);
    if (!node || !node->is_list()) return {family_.size(property), family_.size(property)};
    if (node->size() != 2) node->expected("a height and a width");
    return {size_in(node->item(0)), size_in(node->item(1))};
  }

  void read_input() {
    using Input = Transformer::Input;
    model_.input = kind<Input>("input", {"tokens", "image", "sound"});
    model_.position_kind = kind<Transformer::Positions>(
        "position_kind", {"rotary", "learned", "relative", "alibi", "none"});
    model_.buckets =
        model_.position_kind == Transformer::Positions::relative ? family_.size("buckets") : 0;
    model_.embedding_width = family_.size_or("embedding_width", model_.hidden);
    model_.token_types = family_.count("token_types");
    if (model_.input == Input::tokens) {
      model_.vocabulary = family_.size("vocabulary");
    } else {
      model_.channels = family_.size("channels");
    }
    if (model_.input == Input::image) {
      model_.image = sides("image_size");
      model_.patch = sides("patch_size");
      if (model_.patch[0] > model_.image[0] || model_.patch[1] > model_.image[1]) {
        family_.fail("patch_size", "a patch is larger than the image");
      }
      model_.patch_bias = family_.flag("patch_bias");
      model_.positions =
          (model_.image[0] / model_.patch[0]) * (model_.image[1] / model_.patch[1]) + 1;
      return;
    }
    model_.first_position = family_.count("position_offset");
    model_.positions = model_.position_kind == Transformer::Positions::learned
                           ? family_.size("positions") + model_.first_position
                           : family_.size_or("positions", largest_model_size);
    if (family_.find("padding_position")) {
      model_.first_position = family_.count("padding_position") + 1;
    }
    if (model_.positions <= model_.first_position) {
      family_.fail("positions", "no position is left after 'pad_token_id'");
    }
  }

  void read_norms() {
    model_.norm = family_.text("norm");
    model_.norm_place = kind<Transformer::NormPlace>("norm_place", {"before", "after", "around"});
    model_.norms_have_weights = family_.flag("norm_weights");
    model_.has_embedding_norm = family_.flag("embedding_norm");
    model_.has_final_norm = family_.flag("final_norm");
    model_.is_parallel = family_.flag("parallel");
    model_.shares_norm = model_.is_parallel && family_.flag("shared_norm");
  }

  void read_attention() {
    model_.heads = family_.size("heads");
    if (!family_.find("head_size") && model_.hidden % model_.heads != 0) {
      family_.fail("heads", fmt::format("{} heads do not divide the hidden size of {}",
                                        model_.heads, model_.hidden));
    }
    model_.head_size = family_.size_or("head_size", model_.hidden / model_.heads);
    model_.qkv_bias = family_.flag("qkv_bias");
    model_.key_bias = model_.qkv_bias && family_.flag("key_bias");
    model_.output_bias = family_.flag("out_bias");
    model_.norms_heads = family_.flag("head_norm");
    model_.head_gains = kind<Transformer::HeadGains>("head_norm_gain", {"shared", "own", "none"});
    model_.gates_attention = family_.flag("output_gate");
    model_.has_sinks = family_.flag("sinks");
    model_.caps_scores = family_.find("score_cap").has_value();
    if (family_.reads("kv_lora_rank")) {
      model_.latent = {family_.size("latent"), family_.count("query_latent"),
                       family_.size("value_size")};
      model_.kv_heads = model_.heads;
      model_.rotated = family_.size("latent_rotated");
      model_.head_size = family_.size("head_size") + model_.rotated;
      return;
    }
    model_.kv_heads = family_.size_or("kv_heads", model_.heads);
    if (model_.heads % model_.kv_heads != 0) {
      family_.fail("kv_heads", fmt::format("{} does not divide the {} attention heads",
                                           model_.kv_heads, model_.heads));
    }
    if (model_.position_kind == Transformer::Positions::rotary) read_rotation();
  }

  void read_rotation() {
    std::optional<Node> share = family_.find("rotary_share");
    if (const auto rope = family_.config().find("rope_parameters");
        rope && !family_.config().find("partial_rotary_factor")) {
      if (auto nested = rope->find("partial_rotary_factor")) share = std::move(nested);
    }
    model_.rotated = model_.head_size;
    if (!share || share->number() == 1) return;
    // A product such as 80 x 0.4 must not fall just short of its whole number.
    const long double elements = share->number() * model_.head_size + 1e-6L;
    if (elements < 2 || share->number() > 1) share->expected("a share of a head, up to 1");
    model_.rotated = static_cast<std::uint64_t>(elements);
  }

  void read_mlp() {
    static const std::vector<std::string_view> names{
        "relu",        "relu2",      "silu",       "swish",
        "gelu",        "gelu_new",   "gelu_fast",  "gelu_pytorch_tanh",
        "gelu_python", "quick_gelu", "gated-relu", "gated-gelu",
        "gated-silu"};
    model_.inner =
        model_.has(Block::Kind::mlp) ? family_.size_or_derived("inner", 4 * model_.hidden) : 0;
    const std::optional<Node> node = family_.find("activation");
    const std::string name = node ? std::string(names[modelled_choice(*node, "activation", names)])
                                  : family_.text("activation");
    const auto has = [&](const char* part) { return name.find(part) != std::string::npos; };
    model_.activation = {has("gelu") ? "gelu" : has("relu") ? "relu" : "silu"};
    // A square takes one pass, as `abs` does.
    if (name == "relu2") model_.activation.emplace_back("abs");
    model_.is_gated = family_.flag("gated") || has("gated");
    model_.clamps_mlp = family_.flag("clamps");
    model_.mlp_bias = family_.flag("mlp_bias");
  }

  void read_experts() {
    constexpr std::uint64_t most_experts = 1U << 16U;
    ExpertsShape& experts = model_.experts;
    experts.count = family_.size("experts");
    if (experts.count > most_experts) {
      family_.fail("experts", fmt::format("a layer may have {} experts", most_experts));
    }
    experts.chosen = family_.size("chosen");
    if (experts.chosen > experts.count) {
      family_.fail("chosen", fmt::format("a token cannot go to {} of {} experts", experts.chosen,
                                         experts.count));
    }
    experts.inner = family_.size_or_derived("expert_inner", 0);
    if (experts.inner == 0) experts.inner = family_.size("inner");
    experts.width = family_.size_or("expert_latent", model_.hidden);
    experts.shared_inner =
        family_.count("shared_inner") + family_.count("shared_experts") * experts.inner;
    experts.gates_shared = family_.flag("shared_gate");
    experts.has_router_bias = family_.flag("router_bias");
    experts.scores = family_.text("router_scores");
  }

  void read_recurrence() {
    RecurrenceShape& shape = model_.recurrence;
    shape.has_delta_rule = family_.text("recurrence") == "gated_delta";
    shape.key_size = family_.size("state_key_size");
    shape.value_size = family_.size("state_value_size");
    if (family_.find("state_heads") || !family_.find("expansion")) {
      shape.heads = family_.size("state_heads");
    } else {
      const std::uint64_t width = family_.size("expansion") * model_.hidden;
      if (width % shape.value_size != 0) {
        family_.fail("state_value_size", fmt::format("it does not divide the width of {}", width));
      }
      shape.heads = width / shape.value_size;
    }
    shape.groups = family_.size("state_groups");
    if (shape.heads % shape.groups != 0) {
      family_.fail("state_groups",
                   fmt::format("{} does not divide the {} heads", shape.groups, shape.heads));
    }
    constexpr std::uint64_t most_taps = 16;
    shape.taps = family_.size("taps");
    if (shape.taps < 2 || shape.taps > most_taps) {
      family_.fail("taps", fmt::format("only kernels of 2 to {} taps are modelled", most_taps));
    }
    shape.chunk = family_.size("scan_chunk");
    shape.has_tap_bias = family_.flag("tap_bias");
    shape.has_bias = family_.flag("state_bias");
    if (const std::optional<Node> type = family_.find("state_dtype");
        type && type->text() != "auto") {
      shape.state_dtype = torch_dtype(*type);
    }
  }

  void read_direction() {
    bool is_causal = family_.flag("causal");
    // PaliGemma attends both ways within its prompt, and then decodes as others do.
    const std::optional<Node> wrapper = top_.find("model_type");
    const bool has_open_prompt = wrapper && wrapper->text() == "paligemma";
    if (!has_open_prompt && flag_or(family_.config(), "use_bidirectional_attention", false)) {
      is_causal = false;
    }
    model_.has_cache = is_causal && family_.flag("caches");
    model_.masks_prompt = is_causal && !has_open_prompt;
  }

  void read_head() {
    model_.head = kind<Head>("head", {"language_model", "none", "projection"});
    model_.head_width = family_.size_or("head_width", model_.hidden);
    // The parts of a config each have a width for their projection, but only the whole's counts.
    if (const auto width = top_.find("projection_dim"); width && family_.find("section")) {
      model_.head_width = size_in(*width);
    }
    model_.has_pooler = family_.flag("pooler");
    model_.caps_logits = family_.find("logit_cap").has_value();
    model_.ties_embeddings = family_.flag("ties_embeddings");
  }

  // Some classes load only one of CLIP's two towers.
  void choose_tower(const std::string& name) {
    if (name.find("Vision") != std::string::npos || name.ends_with("ForImageClassification")) {
      model_ = Transformer(*model_.encoder);
    } else if (name.find("Text") != std::string::npos) {
      model_.encoder.reset();
    } else {
      return;
    }
    model_.head = Head::none;
  }

  void read_task(const Node& classes, const std::string& name) {
    if (model_.encoder && model_.head == Head::projection) choose_tower(name);
    const bool is_bare = name.ends_with("Model") && name.find("For") == std::string::npos &&
                         name.find("Head") == std::string::npos;
    if (model_.head != Head::language_model) {
      if (name.ends_with("WithProjection")) {
        model_.head = Head::projection;
      } else if (name.ends_with("ForImageClassification") && model_.has_fixed_length()) {
        model_.has_pooler = false;
        read_labels(Head::sequence_labels);
      } else if (!name.ends_with("Model")) {
        warn(classes, fmt::format("the encoder is simulated without the task head of '{}'", name));
      }
    } else if (model_.encoder && name.ends_with("EncoderModel")) {
      model_ = Transformer(*model_.encoder);
    } else if (name.ends_with("ForSequenceClassification") && !model_.encoder) {
      read_labels(Head::sequence_labels);
    } else if ((name.ends_with("ForTokenClassification") ||
                name.ends_with("ForQuestionAnswering")) &&
               !model_.encoder) {
      read_labels(Head::token_labels);
    } else if (is_multimodal() || name.ends_with("LMHeadModel") ||
               name.ends_with("ForConditionalGeneration") ||
               (name.ends_with("ForCausalLM") && !model_.encoder)) {
      model_.head = Head::language_model;
    } else if (is_bare) {
      model_.head = Head::none;
      model_.naming.prefixes.emplace_back();
    } else {
      classes.fail(fmt::format("the head of '{}' is not modelled", name));
    }
  }

  void read_labels(Head head) {
    model_.head = head;
    const std::optional<Node> names = top_.find("id2label");
    const std::optional<Node> count = top_.find("num_labels");
    model_.head_width = count ? size_in(*count) : 2;
    if (names && is_truthy(*names)) model_.head_width = names->members().size();
  }

  Node top_;
  Family family_;
  std::vector<std::string>& warnings_;
  Transformer model_;
};

}  // namespace

bool Transformer::has(Block::Kind kind) const {
  return std::ranges::any_of(layers, [kind](const std::vector<Block>& blocks) {
    return std::ranges::count(blocks, kind, &Block::kind) != 0;
  });
}

Transformer read_transformer(const Node& config, std::vector<std::string>& warnings) {
  return ConfigReader(config, Family(config), warnings).read_model();
}

}  // namespace millrace
