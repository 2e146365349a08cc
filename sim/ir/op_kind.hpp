#pragma once

#include <array>
#include <span>
#include <string_view>
#include <vector>

#include "models/core/engine_model.hpp"

namespace millrace {

struct Action;
struct OpField;
struct LoopSpace;
struct Operation;
class Node;

// The one declaration of a kind of operation. The trace reader, the trace writer, the schema, the
// check of shapes, the tiler and the engines all work from it.
struct OpKind {
  enum class Category {
    move,           // A DMA engine moves its bytes.
    product,        // A matrix engine multiplies its first input by its second.
    vector,         // A vector engine applies `function`.
    kernel,         // Its own lowering turns it into products and vector functions.
    access,         // A core loads or stores.
    marker,         // It takes no unit, and only has a place in the order.
    between_chips,  // A pass turns it into exchanges and sums.
    exchange,       // The engines of the links send its inputs and receive its outputs.
    mirror,         // It manages the copies of its one input, a mirrored tensor.
  };
  enum class Fence {
    none,
    wait,     // The host launches nothing more until it has ended.
    barrier,  // The host launches nothing more until everything before it has ended.
  };

  std::string_view name;  // Traces cannot name a kind that has none.
  Category category;
  // The keys that it takes in a trace, in the order in which they are read.
  std::vector<OpField> (*fields)() = nullptr;
  // Fills in what depends on several fields, once `statement` has been read into the operation.
  void (*complete)(const Node& statement, Operation& op) = nullptr;
  // Fails unless the operands' shapes and types go together.
  void (*check)(const Operation& op) = nullptr;
  // A computation also gives the work that an engine sees, and the loops along which it is tiled.
  // `loops` may narrow the inputs to what is really read.
  Work (*work)(const Action& action) = nullptr;
  LoopSpace (*loops)(Action& action) = nullptr;
  const VectorFunction* function = nullptr;
  Fence fence = Fence::none;
};

namespace ops {

extern const OpKind copy;            // inputs: from
extern const OpKind gather;          // inputs: table, indices, and perhaps offsets
extern const OpKind scatter;         // inputs: from, indices; output: table
extern const OpKind conv;            // inputs: input, weights, and any scales of the weights
extern const OpKind matmul;          // inputs: a, b, and any scales of b
extern const OpKind attention;       // inputs: q, k, v, and any page table and bias
extern const OpKind online_softmax;  // inputs: scores, and any earlier statistics
extern const OpKind read;            // inputs: tensor
extern const OpKind write;           // output: tensor
extern const OpKind all_reduce, all_gather, reduce_scatter, all_to_all;  // inputs: from
extern const OpKind send, receive, exchange;
extern const OpKind barrier, wait, pause;
extern const OpKind begin, end;  // The operations between these two are the parts of one.
extern const OpKind initialize;  // It gives its output the values that were declared for it.
extern const OpKind prefetch, fetch, written, allocate, cache, free;

// A trace can name these kinds, and those of the vector functions.
inline constexpr std::array named{
    &copy,       &gather,         &scatter,    &conv,  &matmul,    &read,           &write,
    &barrier,    &wait,           &pause,      &begin, &end,       &prefetch,       &fetch,
    &written,    &allocate,       &cache,      &free,  &attention, &online_softmax, &all_reduce,
    &all_gather, &reduce_scatter, &all_to_all, &send,  &receive,   &exchange};

// Returns null unless this is the name of one of the four collectives.
const OpKind* collective_named(std::string_view name);

// There is a kind for each of `vector_functions`.
std::span<const OpKind> vector_kinds();
// Throws if there is no function of that name.
const OpKind& vector(std::string_view function);

// All kinds that a trace can name.
const std::vector<const OpKind*>& all();

}  // namespace ops

}  // namespace millrace
