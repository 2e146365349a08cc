#pragma once

#include <array>
#include <compare>
#include <optional>
#include <variant>
#include <vector>

#include "sim/ir/tensor.hpp"

namespace millrace {

// How a core issues the loads and stores of a copy.
struct AccessLimits {
  Bytes size = 64_B;
  std::uint64_t in_flight = 16;

  std::weak_ordering operator<=>(const AccessLimits&) const = default;
};

// How a copy or a transpose moves its elements.
struct Rearrangement {
  Shape permutation;                    // If it is empty, the dimensions stay in their order.
  std::optional<AccessLimits> by_core;  // A core's own loads and stores make the copy.
  bool continues = false;  // It is a further turn of the descriptor before it, and has no start-up.

  std::weak_ordering operator<=>(const Rearrangement&) const = default;
};

// The embedding bags whose rows a gather sums. Their offsets may instead be its third input.
struct Bags {
  std::uint64_t pool = 0;  // Each bag has this many rows.
  std::vector<std::uint64_t> offsets;

  std::weak_ordering operator<=>(const Bags&) const = default;
};

// How a convolution or a pool moves over its input. Each pair is height, then width.
struct Window {
  using Pair = std::array<std::uint64_t, 2>;
  Pair kernel{1, 1};
  Pair stride{1, 1};
  Pair dilation{1, 1};
  Pair pad_before{};
  Pair pad_after{};
  std::uint64_t groups = 1;

  std::uint64_t reach(std::size_t side) const { return (kernel[side] - 1) * dilation[side] + 1; }
  std::weak_ordering operator<=>(const Window&) const = default;
};

struct MatmulForm {
  bool transposes_b = false;  // `b` is N x K, as a convolution's weights are.
  std::uint64_t masked = 0;   // A mask hides the results of so many multiply-accumulates.

  std::weak_ordering operator<=>(const MatmulForm&) const = default;
};

// Which keys a query sees, by their positions in the sequence.
struct KeyMask {
  bool is_causal = false;    // It sees no later keys.
  std::uint64_t window = 0;  // Unless this is 0, it sees only keys that are nearer than this.

  std::weak_ordering operator<=>(const KeyMask&) const = default;
};

struct AttentionForm {
  KeyMask mask;
  // Which of q, k, v and the result have their tokens before their heads.
  std::array<bool, 4> is_token_major{};
  bool is_paged = false;      // The fourth input is a page table.
  std::uint64_t context = 0;  // A paged sequence has this many keys, or with 0 fills its pages.
  bool has_bias = false;      // The last input is added to the scores.
  bool caps_scores = false;   // The scores go through a tanh.

  std::weak_ordering operator<=>(const AttentionForm&) const = default;
};

// Where a block of attention's scores lies. Row r belongs to the query at the position
// first_query + r / repeats % queries.
struct ScoreBlock {
  KeyMask mask;
  std::uint64_t first_query = 0, queries = 1, repeats = 1;
  std::uint64_t first_key = 0;

  std::weak_ordering operator<=>(const ScoreBlock&) const = default;
};

enum class Pattern { sequential, strided, random, dependent };

// A core's own loads or stores, at places `stride` apart.
struct Accesses {
  Pattern pattern = Pattern::sequential;
  Bytes size;
  Bytes stride;
  std::uint64_t count = 0;
  std::uint64_t in_flight = 0;
  std::uint64_t seed = 0;
  std::optional<Bandwidth> rate;

  std::uint64_t places_in(Bytes room) const { return (room - size).count() / stride.count() + 1; }
  // Whether the seed decides which places are accessed, and not only their order.
  bool draws_places_in(Bytes room) const {
    return pattern == Pattern::random || (pattern == Pattern::dependent && count < places_in(room));
  }
  std::weak_ordering operator<=>(const Accesses&) const = default;
};

struct Pause {
  Time duration;
  bool on_device = true;  // Otherwise it counts as the host's time.

  std::weak_ordering operator<=>(const Pause&) const = default;
};

// The copy of a mirrored tensor that a prefetch, a fetch or `written` is about.
struct MirrorSide {
  bool on_device = true;
  bool is_exclusive = true;  // The other side's copy becomes stale.

  std::weak_ordering operator<=>(const MirrorSide&) const = default;
};

// The chip that a send goes to, or that a receive comes from.
struct Peer {
  std::uint64_t chip = 0;

  std::weak_ordering operator<=>(const Peer&) const = default;
};

// For each message of an exchange, its receiver's number less its sender's, modulo the chips.
struct Distances {
  std::vector<std::size_t> sent, received;

  std::weak_ordering operator<=>(const Distances&) const = default;
};

// What an action has besides its operands. Its kind decides which of these that is.
using Attributes = std::variant<std::monostate, Rearrangement, Bags, Window, MatmulForm, Accesses,
                                Pause, MirrorSide, AttentionForm, ScoreBlock, Peer, Distances>;

}  // namespace millrace
