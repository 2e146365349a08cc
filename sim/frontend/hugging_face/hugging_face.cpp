#include "sim/frontend/hugging_face/hugging_face.hpp"

#include "sim/frontend/hugging_face/attention.hpp"
#include "sim/frontend/hugging_face/matrices.hpp"

namespace millrace {
namespace {

using Steps = std::vector<FusedStep>;

FusedStep step(std::string_view function, std::vector<View> inputs = {}) {
  return {find_vector_function(function), std::move(inputs)};
}

// Activations are [batch x tokens, width], so that all sequences share one pass over the weights.
class TransformerBuilder {
 public:
  TransformerBuilder(LayerBuilder& builder, const Transformer& model, const Inference& run)
      : builder_(builder),
        model_(model),
        run_(run),
        matrices_(builder, run.dtype),
        attention_(builder, model, run) {}

  void build() {
    const StoredMatrix table = embedding_table("embed", Part::words, model_.vocabulary);
    View x = embed(table);
    for (layer_ = 0; layer_ < run_.layers; ++layer_) {
      x = model_.is_encoder ? encoder_layer(x) : decoder_layer(x);
    }
    if (model_.has_pooler) {
      linear("pooler", Part::pooler, token_of_each(x, 0), model_.hidden, true, {step("tanh")},
             Role::output);
    }
    if (!model_.is_encoder) add_head(x, table);
  }

 private:
  std::string layer_name() const { return "layers." + std::to_string(layer_); }
  WeightFormat format_of(Part part) const {
    return run_.format_of(model_.naming.module(part, layer_));
  }

  void add_head(const View& x, const StoredMatrix& table) {
    using Head = Transformer::Head;
    if (model_.head == Head::none) {
      norm("norm", x, Role::output);
      return;
    }
    const View states = norm(
        "norm", model_.head == Head::token_labels ? x : token_of_each(x, run_.new_tokens() - 1));
    if (model_.head != Head::language_model) {
      matrices_.multiply("score", states,
                         matrices_.declare("score", model_.labels, model_.hidden, {run_.dtype}), {},
                         Role::output);
      return;
    }
    // A tied head reuses the embedding table in its format, unless the head is quantised on its
    // own.
    const WeightFormat format = format_of(Part::head);
    const bool is_table =
        model_.ties_embeddings && (format.scales.empty() || format == table.format);
    matrices_.multiply("lm_head", states,
                       is_table ? table : embedding_table("lm_head", Part::head, model_.vocabulary),
                       {}, Role::output);
  }

  StoredMatrix embedding_table(const std::string& name, Part part, std::uint64_t rows) {
    return matrices_.declare(name, rows, model_.hidden, format_of(part));
  }

  View look_up(const std::string& name, const StoredMatrix& table) {
    const View ids = builder_.indices(name + ".ids", {run_.batch * run_.new_tokens()}, Role::input,
                                      {.kind = Values::Kind::uniform});
    return matrices_.look_up(name, table, ids);
  }

  View by_sequence(const View& x) {
    return builder_.reshape(x, {run_.batch, run_.new_tokens(), model_.hidden});
  }

  View token_of_each(const View& x, std::uint64_t token) const {
    View rows = x;
    rows.narrow(0, token, run_.batch, run_.batch == 1 ? 1 : run_.new_tokens());
    return rows;
  }

  View embed(const StoredMatrix& table) {
    const View words = look_up("embed", table);
    if (model_.is_rotary()) return builder_.cast("embed_cast", words, run_.dtype);
    const std::uint64_t first = model_.first_position + run_.context - run_.new_tokens();
    std::vector<View> terms{by_sequence(words)};
    const StoredMatrix positions = embedding_table("positions", Part::positions, model_.positions);
    terms.push_back(positions.scales.empty()
                        ? positions.weights.narrowed(0, first, run_.new_tokens())
                        : by_sequence(look_up("positions", positions)));
    if (model_.token_types != 0) {
      terms.push_back(by_sequence(
          look_up("token_types", embedding_table("token_types", Part::types, model_.token_types))));
    }
    View sum = builder_.apply("embed_sum", "add", terms);
    if (model_.is_encoder) sum = norm("embed_norm", sum);
    return builder_.reshape(sum, words.shape());
  }

  View decoder_layer(const View& x) {
    const std::string name = layer_name();
    const View attended = attention(norm(name + ".attn_norm", x), x);
    return mlp(name + ".mlp", norm(name + ".mlp_norm", attended), attended);
  }

  View encoder_layer(const View& x) {
    const std::string name = layer_name();
    const View attended = norm(name + ".attn_norm", attention(x, x));
    return norm(name + ".mlp_norm", mlp(name + ".mlp", attended, attended),
                layer_ + 1 == run_.layers ? Role::output : Role::temporary);
  }

  View attention(const View& x, const View& residual) {
    const std::string name = layer_name() + ".attn";
    const View mixed = attention_.add(name, project(name, x), model_.windows[layer_]);
    return linear(name + ".out", Part::out, mixed, model_.hidden, model_.output_bias,
                  {step("add", {residual})});
  }

  // One product gives Q, K and V, unless their formats differ.
  Attention::Heads project(const std::string& name, const View& x) {
    const auto heads = [&](const char* suffix, Part part, std::uint64_t count) {
      return builder_.reshape(
          linear(name + suffix, part, x, count * model_.head_size, model_.qkv_bias, {}),
          {run_.batch, run_.new_tokens(), count, model_.head_size});
    };
    const std::uint64_t queries = model_.heads;
    const std::uint64_t keys = model_.kv_heads;
    const WeightFormat format = format_of(Part::query);
    if (format != format_of(Part::key) || format != format_of(Part::value)) {
      return {heads(".q_proj", Part::query, queries), heads(".k_proj", Part::key, keys),
              heads(".v_proj", Part::value, keys)};
    }
    const View all = heads(".qkv", Part::query, queries + 2 * keys);
    return {all.narrowed(2, 0, queries), all.narrowed(2, queries, keys),
            all.narrowed(2, queries + keys, keys)};
  }

  // The gate and up projections are two products, so that the gating fuses into the second.
  View mlp(const std::string& name, const View& x, const View& residual) {
    FusedStep finish = step(model_.activation);
    if (model_.is_gated) {
      finish = step(
          "mul", {linear(name + ".gate", Part::gate, x, model_.inner, model_.mlp_bias, {finish})});
    }
    const View inner = linear(name + ".up", Part::up, x, model_.inner, model_.mlp_bias, {finish});
    return linear(name + ".down", Part::down, inner, model_.hidden, model_.mlp_bias,
                  {step("add", {residual})});
  }

  View norm(const std::string& name, const View& x, Role role = Role::temporary) {
    std::vector<View> inputs{x, builder_.weights(name + ".weight", {model_.hidden})};
    if (model_.norm == "layer_norm") {
      inputs.push_back(builder_.weights(name + ".bias", {model_.hidden}));
    }
    return builder_.apply(name, model_.norm, inputs,
                          builder_.declare(name, x.shape(), run_.dtype, role));
  }

  View linear(const std::string& name, Part part, const View& x, std::uint64_t width, bool has_bias,
              Steps then, Role role = Role::temporary) {
    const StoredMatrix matrix = matrices_.declare(name, width, x.shape()[1], format_of(part));
    if (has_bias)
      then.insert(then.begin(), step("add", {builder_.weights(name + ".bias", {width})}));
    return matrices_.multiply(name, x, matrix, std::move(then), role);
  }

  LayerBuilder& builder_;
  const Transformer& model_;
  const Inference& run_;
  Matrices matrices_;
  Attention attention_;
  std::uint64_t layer_ = 0;  // This layer is being built.
};

// Every download is called config.json, and its folder tells them apart.
std::string model_name(const std::filesystem::path& file) {
  const std::string folder = file.parent_path().filename().string();
  const bool is_telling = !folder.empty() && folder != "." && folder != "..";
  return file.stem() == "config" && is_telling ? folder : file.stem().string();
}

}  // namespace

std::unique_ptr<Workload> read_hugging_face(const TextFile& file, const Node& config,
                                            const std::vector<std::string>& params) {
  WorkloadInfo info{.name = model_name(file.name()), .sha256 = file.sha256()};
  const Transformer model = read_transformer(config, info.warnings);
  GivenParams given(params);
  const Inference run = read_inference(file.name(), config, model, given, info);
  given.check_all_known();

  auto network = std::make_unique<Network>();
  LayerBuilder builder(*network, file.name(), run.dtype);
  TransformerBuilder(builder, model, run).build();
  network->describe(std::move(info));
  return network;
}

}  // namespace millrace
