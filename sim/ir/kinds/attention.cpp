#include "sim/ir/kinds/attention.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "sim/ir/kinds/common_fields.hpp"
#include "sim/ir/kinds/shape_checks.hpp"

namespace millrace {
namespace {

constexpr auto attention_operand_keys = std::to_array<std::string_view>({"q", "k", "v", "to"});

template <class T>
std::vector<OpField> mask_fields() {
  return {
      {"causal",
       {fields::Form::flag},
       "Whether a query sees no later keys.",
       [](const FieldValue& value, Operation& op) {
         op.edit<T>().mask.is_causal = value.node.flag();
       },
       [](const Operation& op, ValueWriter&) {
         return op.get<T>().mask.is_causal ? Json(true) : Json();
       }},
      {"window",
       {fields::Form::count},
       "A query sees only keys that are fewer than so many tokens away; 0 is no limit.",
       [](const FieldValue& value, Operation& op) { op.edit<T>().mask.window = value.count(0); },
       [](const Operation& op, ValueWriter&) {
         const std::uint64_t window = op.get<T>().mask.window;
         return window == 0 ? Json() : Json(window);
       }}};
}

OpField optional_input(std::string_view key, bool AttentionForm::* is_given,
                       const View* (*find)(const Action&), std::string description) {
  return {key,
          {fields::Form::text},
          std::move(description),
          [=](const FieldValue& value, Operation& op) {
            op.inputs.push_back(value.view());
            op.edit<AttentionForm>().*is_given = true;
          },
          [=](const Operation& op, ValueWriter& writer) {
            return find(op) != nullptr ? Json(writer.text_of(*find(op))) : Json();
          }};
}

OpField token_major_field() {
  return {"token_major",
          {fields::Form::texts},
          "Those of `q`, `k`, `v` and `to` that are [batch, tokens, heads, head size].",
          [](const FieldValue& value, Operation& op) {
            for (const FieldValue& key : value.items()) {
              op.edit<AttentionForm>().is_token_major[key.choice(
                  "operand", {attention_operand_keys.begin(), attention_operand_keys.end()})] =
                  true;
            }
          },
          [](const Operation& op, ValueWriter&) {
            Json keys;
            for (std::size_t i = 0; i < attention_operand_keys.size(); ++i) {
              if (op.get<AttentionForm>().is_token_major[i])
                keys.push_back(attention_operand_keys[i]);
            }
            return keys;
          }};
}

std::vector<OpField> attention_fields() {
  return std::vector{
             fields::input(query_operand, "q", "[batch, heads, queries, head size]."),
             fields::input(key_operand, "k", "[batch, KV heads, keys, head size]."),
             fields::input(value_operand, "v", "[batch, KV heads, keys, value size]."),
             fields::output("to", "[batch, heads, queries, value size]."),
             token_major_field(),
             optional_input("pages", &AttentionForm::is_paged, page_table_of,
                            "[batch, pages], with known `values`. `k` and `v` are then pools of "
                            "[pages, KV heads, page size, size]."),
             fields::count("context", &AttentionForm::context,
                           "The keys of each paged sequence; by default its pages are full.", 1),
             optional_input(
                 "bias", &AttentionForm::has_bias, bias_of,
                 "It is added to the scores, and broadcasts to [batch, heads, queries, keys]."),
             fields::flag("softcap", &AttentionForm::caps_scores,
                          "Whether the scores go through a tanh, before any bias.")} +
         mask_fields<AttentionForm>() + fields::directives();
}

// Turns the shape of an operand into [batch, heads, tokens, size], or back.
Shape head_major(const Action& attention, AttentionOperand which, Shape shape) {
  if (attention.get<AttentionForm>().is_token_major[which]) std::swap(shape[1], shape[2]);
  return shape;
}

Shape head_major_shape(const Action& attention, AttentionOperand which) {
  return head_major(attention, which, attention_operand(attention, which).shape());
}

void check_page_table(const Operation& op) {
  const View* const table = page_table_of(op);
  const std::uint64_t context = op.get<AttentionForm>().context;
  if (table == nullptr) {
    if (context != 0) op.fail("'context' needs 'pages'; give a part of 'k' and 'v' instead");
    return;
  }
  const std::uint64_t pages = need_rank(op, *table, 2, 2, "[batch, pages]")[1];
  need_shape(op, *table, {op.inputs[query_operand].shape()[0], pages});
  const std::uint64_t page_size = head_major_shape(op, key_operand)[2];
  if (pages > max_elements / page_size)
    op.fail(fmt::format("a sequence may have at most {} keys", max_elements));
  if (context > pages * page_size) {
    op.fail(fmt::format("'context' is {}, but {} pages of {} tokens hold only {}", context, pages,
                        page_size, pages * page_size));
  }
}

void check_attention(const Operation& op) {
  const auto& form = op.get<AttentionForm>();
  for (const auto which : {query_operand, key_operand, value_operand, result_operand}) {
    need_rank(op, attention_operand(op, which), 4, 4,
              form.is_token_major[which] ? "[batch, tokens, heads, head size]"
                                         : "[batch, heads, tokens, head size]");
  }
  check_page_table(op);
  const AttentionSizes sizes(op);
  const auto need = [&op](AttentionOperand which, const Shape& shape) {
    need_shape(op, attention_operand(op, which), head_major(op, which, shape));
  };
  const Shape keys = head_major_shape(op, key_operand);
  const std::uint64_t first = form.is_paged ? keys[0] : sizes.batch;
  need(key_operand, {first, keys[1], keys[2], sizes.key_size});
  need(value_operand, {first, keys[1], keys[2], sizes.value_size});
  need(result_operand, {sizes.batch, sizes.heads, sizes.queries, sizes.value_size});
  if (sizes.heads % sizes.kv_heads != 0) {
    op.fail(fmt::format("{} query heads cannot share {} KV heads equally", sizes.heads,
                        sizes.kv_heads));
  }
  if (form.mask != KeyMask{} && sizes.queries > sizes.keys) {
    op.fail(
        fmt::format("with 'causal' or 'window' the queries are the last of the keys' tokens, "
                    "but there are {} queries and {} keys",
                    sizes.queries, sizes.keys));
  }
  if (const View* const bias = bias_of(op)) {
    const Shape scores{sizes.batch, sizes.heads, sizes.queries, sizes.keys};
    if (!broadcasts(bias->shape(), scores))
      wrong_shape(op, *bias, scores, " of the scores, or one that broadcasts to it");
    if (bias->tensor().is_packed()) op.fail("a bias of under 8 bits is not modelled");
  }
  need_bounded_work(op, static_cast<long double>(sizes.keys) * (sizes.key_size + sizes.value_size) /
                            sizes.value_size);
}

// The two products count as one, whose depth is the sum of theirs.
Work attention_work(const Action& attention) {
  const AttentionSizes sizes(attention);
  MatrixWork work{.batches = sizes.batch * sizes.kv_heads,
                  .m = sizes.group() * sizes.queries,
                  .k = sizes.key_size + sizes.value_size,
                  .n = sizes.keys,
                  .a = attention.inputs[query_operand].dtype(),
                  .b = attention.inputs[key_operand].dtype(),
                  .result = attention.output.dtype(),
                  .input = attention.inputs[query_operand].bytes()};
  const std::uint64_t pairs = visible_pairs(attention.get<AttentionForm>().mask,
                                            {sizes.position_of(0), sizes.queries}, {0, sizes.keys});
  work.masked = work.all_macs() - sizes.batch * sizes.heads * pairs * work.k;
  return work;
}

std::vector<OpField> online_softmax_fields() {
  const OpField earlier{
      "earlier",
      {fields::Form::text},
      "The statistics of the keys before these.",
      [](const FieldValue& value, Operation& op) { op.inputs.push_back(value.view()); },
      [](const Operation& op, ValueWriter& writer) {
        return op.inputs.size() > 1 ? Json(writer.text_of(op.inputs[1])) : Json();
      }};
  const OpField statistics{
      "statistics",
      {fields::Form::text},
      "It writes four numbers for each row here. Without this key it normalises the rows itself.",
      [](const FieldValue& value, Operation& op) { op.more_outputs = {value.view()}; },
      [](const Operation& op, ValueWriter& writer) {
        return op.more_outputs.empty() ? Json() : Json(writer.text_of(op.more_outputs[0]));
      }};
  return std::vector{
             fields::input(0, "scores", "A column for each key."),
             earlier,
             fields::output("to", "The result."),
             statistics,
             fields::count("first_query", &ScoreBlock::first_query, "The first row's position.", 0),
             fields::count("queries", &ScoreBlock::queries,
                           "The rows' positions start again after so many.", 1),
             fields::count("repeats", &ScoreBlock::repeats,
                           "So many consecutive rows have one position.", 1),
             fields::count("first_key", &ScoreBlock::first_key, "The first column's position.",
                           0)} +
         mask_fields<ScoreBlock>() + fields::directives();
}

void check_online_softmax(const Operation& op) {
  Shape shape = need_rank(op, op.inputs[0], 1, max_rank, "[..., keys]");
  need_shape(op, op.output, shape);
  shape.back() = row_statistics;
  if (op.inputs.size() > 1) need_shape(op, op.inputs[1], shape);
  if (!op.more_outputs.empty()) need_shape(op, op.more_outputs[0], shape);
}

Work online_softmax_work(const Action& action) {
  VectorWork work{{{action.kind->function, action.output.elements(), !action.more_outputs.empty()}},
                  std::max(action.inputs[0].dtype(), action.output.dtype(),
                           [](DataType a, DataType b) { return info(a).bits < info(b).bits; })};
  for_each_view(action, [&work](const View& view, bool writes) {
    (writes ? work.written : work.read) += view.bytes();
  });
  return work;
}

// The pairs whose key comes at most `ahead` positions after their query.
std::uint64_t pairs_up_to(std::int64_t ahead, IndexRange queries, IndexRange keys) {
  // The sum of clamp(y, 0, keys) over all y below x.
  const auto sum_below = [width = __int128_t{keys.count}](__int128_t x) {
    const __int128_t rising = std::clamp<__int128_t>(x, 0, width);
    return rising * (rising - 1) / 2 + std::max<__int128_t>(x - width, 0) * width;
  };
  const __int128_t of_first_query = __int128_t{queries.begin} + ahead + 1 - keys.begin;
  return static_cast<std::uint64_t>(sum_below(of_first_query + queries.count) -
                                    sum_below(of_first_query));
}

}  // namespace

AttentionSizes::AttentionSizes(const Action& attention) {
  const Shape q = head_major_shape(attention, query_operand);
  const Shape k = head_major_shape(attention, key_operand);
  batch = q[0];
  heads = q[1];
  queries = q[2];
  key_size = q[3];
  kv_heads = k[1];
  keys = k[2];
  value_size = attention.inputs[value_operand].shape()[3];
  if (const View* const table = page_table_of(attention)) {
    const std::uint64_t context = attention.get<AttentionForm>().context;
    page_size = k[2];
    keys = context != 0 ? context : table->shape()[1] * page_size;
  }
}

const View& attention_operand(const Action& attention, AttentionOperand which) {
  return which == result_operand ? attention.output : attention.inputs[which];
}

const View* page_table_of(const Action& attention) {
  return attention.get<AttentionForm>().is_paged ? &attention.inputs[value_operand + 1] : nullptr;
}

const View* bias_of(const Action& attention) {
  return attention.get<AttentionForm>().has_bias ? &attention.inputs.back() : nullptr;
}

IndexRange keys_seen(const KeyMask& mask, IndexRange queries, std::uint64_t keys) {
  if (mask == KeyMask{}) return {0, keys};
  const std::uint64_t reach = mask.window == 0 ? keys : mask.window - 1;
  const std::uint64_t begin = queries.begin - std::min(queries.begin, reach);
  return {begin, std::min(keys, queries.end() + (mask.is_causal ? 0 : reach)) - begin};
}

std::uint64_t visible_pairs(const KeyMask& mask, IndexRange queries, IndexRange keys) {
  const auto window = static_cast<std::int64_t>(mask.window == 0 ? 2 * max_elements : mask.window);
  return pairs_up_to(mask.is_causal ? 0 : window - 1, queries, keys) -
         pairs_up_to(-window, queries, keys);
}

const OpKind ops::attention{.name = "attention",
                            .category = OpKind::Category::kernel,
                            .fields = attention_fields,
                            .check = check_attention,
                            .work = attention_work};

const OpKind ops::online_softmax{.name = "online_softmax",
                                 .category = OpKind::Category::vector,
                                 .fields = online_softmax_fields,
                                 .check = check_online_softmax,
                                 .work = online_softmax_work,
                                 .function = find_vector_function("softmax")};

}  // namespace millrace
