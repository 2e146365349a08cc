#include "sim/frontend/hugging_face/layers/embedding.hpp"

namespace millrace {
namespace {

class EmbeddingBuilder {
 public:
  explicit EmbeddingBuilder(Stack& stack)
      : stack_(stack),
        builder_(stack.builder),
        model_(stack.model),
        name_(stack.prefix + "embed") {}

  View build() {
    builder_.begin_kind("embedding");
    const View x = model_.input == Transformer::Input::image   ? of_images()
                   : model_.input == Transformer::Input::sound ? of_sound()
                                                               : of_tokens();
    return model_.has_embedding_norm ? stack_.norm(name_ + "_norm", x) : x;
  }

 private:
  StoredMatrix table(const std::string& name, std::string_view matrix, std::uint64_t rows) {
    return stack_.matrices.declare(stack_.prefix + name, {rows, model_.hidden},
                                   stack_.format_of(matrix));
  }

  // Each step has token numbers of its own. A request's later steps find them on the device.
  View look_up(const std::string& name, const StoredMatrix& table) {
    const bool are_sampled = stack_.run.output_tokens > 1 && stack_.step.first_token != 0;
    const View ids = builder_.indices(
        name + ".ids", {stack_.step.rows()}, are_sampled ? Role::state : Role::input,
        {.kind = Values::Kind::uniform, .seed = stack_.step.first_token});
    return stack_.matrices.look_up(name, table, ids);
  }

  View of_tokens() {
    // Each chip has a part of the table, and gives zeros for the words that are not in it.
    View words = stack_.sum_over_chips(name_, look_up(name_, word_table(stack_)));
    if (model_.embedding_width != model_.hidden) {
      words = stack_.linear("project_in", "project_in", words, model_.hidden, false);
    }
    if (model_.position_kind != Transformer::Positions::learned) {
      return builder_.cast(name_ + "_cast", words, stack_.run.dtype);
    }
    const StoredMatrix positions = table("positions", "positions", model_.positions);
    std::vector<View> by_token{words};
    if (!positions.scales.empty()) by_token.push_back(look_up("positions", positions));
    if (model_.token_types != 0) {
      by_token.push_back(look_up("token_types", table("token_types", "types", model_.token_types)));
    }
    View sum = builder_.temporary(name_ + "_sum", words.shape());
    for (const SequenceGroup& group : stack_.step.groups) {
      const auto own = [&](const View& all) {
        return builder_.reshape(group.rows_of(all), {group.count, group.tokens, model_.hidden});
      };
      std::vector<View> terms;
      for (const View& all : by_token) terms.push_back(own(all));
      if (positions.scales.empty()) {
        terms.push_back(positions.weights.narrowed(
            0, model_.first_position + group.context - group.tokens, group.tokens));
      }
      builder_.apply(name_ + "_sum", "add", terms, own(sum));
    }
    return sum;
  }

  View convolve(const std::string& name, const View& x, const Window& window, bool has_bias,
                Steps then) {
    const Shape in = x.shape();
    Shape out{in[0], 0, 0, model_.hidden};
    for (std::size_t side = 0; side < 2; ++side) {
      const std::uint64_t padded = in[side + 1] + window.pad_before[side] + window.pad_after[side];
      out[side + 1] = (padded - window.kernel[side]) / window.stride[side] + 1;
    }
    const View filters = builder_.weights(
        name + ".weight", {model_.hidden, window.kernel[0], window.kernel[1], in[3]});
    if (has_bias)
      then = Steps{fused("add", {builder_.weights(name + ".bias", {model_.hidden})})} + then;
    return builder_.add(name, {.kind = &ops::conv,
                               .inputs = {x, filters},
                               .output = builder_.temporary(name, out),
                               .attributes = window,
                               .then = std::move(then)});
  }

  View signal(const std::string& name, std::uint64_t height, std::uint64_t width) {
    return builder_.declare(name, {stack_.step.batch(), height, width, model_.channels},
                            stack_.run.dtype, Role::input);
  }
  View position_table() {
    return builder_.weights(stack_.prefix + "positions.weight", {model_.positions, model_.hidden});
  }

  // A learned token comes before those of the patches.
  View of_images() {
    const std::uint64_t batch = stack_.step.batch();
    const std::uint64_t count = model_.positions - 1;
    const View patches =
        convolve(name_, signal("image", model_.image[0], model_.image[1]),
                 {.kernel = model_.patch, .stride = model_.patch}, model_.patch_bias, {});
    const View positions = position_table();
    const std::string name = name_ + "_sum";
    const View all = builder_.temporary(name, {batch, model_.positions, model_.hidden});
    builder_.apply(
        name, "add",
        {builder_.weights(name_ + ".class", {model_.hidden}), positions.narrowed(0, 0, 1)},
        all.narrowed(1, 0, 1));
    builder_.apply(
        name, "add",
        {builder_.reshape(patches, {batch, count, model_.hidden}), positions.narrowed(0, 1, count)},
        all.narrowed(1, 1, count));
    return builder_.reshape(all, {stack_.step.rows(), model_.hidden});
  }

  // Two convolutions halve the frames of a spectrogram.
  View of_sound() {
    Window window{.kernel = {1, 3}, .pad_before = {0, 1}, .pad_after = {0, 1}};
    const View frames = convolve(name_ + ".conv1", signal("sound", 1, 2 * model_.positions), window,
                                 true, {fused("gelu")});
    window.stride = {1, 2};
    return builder_.reshape(convolve(name_ + ".conv2", frames, window, true,
                                     {fused("gelu"), fused("add", {position_table()})}),
                            {stack_.step.rows(), model_.hidden});
  }

  Stack& stack_;
  LayerBuilder& builder_;
  const Transformer& model_;
  std::string name_;
};

}  // namespace

View add_embedding(Stack& stack) {
  return EmbeddingBuilder(stack).build();
}

StoredMatrix word_table(Stack& stack) {
  return stack.matrices.declare("embed", {stack.model.vocabulary, stack.model.embedding_width},
                                stack.format_of("words"));
}

}  // namespace millrace
