#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>

#include "models/core/data_type.hpp"
#include "models/core/vector_functions.hpp"
#include "models/kit/base/parameters.hpp"

namespace millrace {

// `batches` products of an m x k and a k x n matrix. A convolution has this form after im2col.
struct MatrixWork {
  std::uint64_t batches;
  std::uint64_t m, k, n;
  DataType a, b, result;
  Bytes addend;  // earlier sums that the result is added to
  Bytes input;   // the first operand as it lies in L1, before im2col
  // For a convolution, these are the kernel's taps and the rows and columns of one output image.
  std::uint64_t taps = 1, height = 1, width = 1;
  std::uint64_t kernel_rows = 1;
  std::array<std::uint64_t, 2> stride{1, 1};
  bool is_dilated = false;
  bool b_comes_by_port = false;  // The second operand is in a memory other than L1.
  bool batches_are_groups = false;
  // The sums stay in the engine for the next tile, and no result is written.
  bool keeps_sums = false;
  bool is_later_tile = false;  // An earlier tile belonged to the same operation.
  // So many of its multiply-accumulates belong to scores that a mask hides, and are not useful.
  std::uint64_t masked = 0;

  std::uint64_t all_macs() const { return batches * m * k * n; }
};

struct VectorWork {
  struct Step {
    const VectorFunction* function;
    std::uint64_t elements;
    bool lacks_last_pass = false;  // An online softmax leaves its last multiplication for later.

    std::uint64_t passes(std::uint64_t of_function) const {
      return lacks_last_pass && of_function > 1 ? of_function - 1 : of_function;
    }
  };
  std::vector<Step> steps;  // The steps are fused: values pass between them in registers.
  DataType widest;
  Bytes read, written;
};

// A tile for an engine. Its operands are in L1, or behind one of the engine's ports.
using Work = std::variant<MatrixWork, VectorWork>;

inline std::uint64_t macs_of(const Work& work) {
  const auto* matrix = std::get_if<MatrixWork>(&work);
  return matrix == nullptr ? 0 : matrix->all_macs() - matrix->masked;
}

struct EngineCost {
  Cycles cycles;  // without stalls
  Bytes read, written;
  Bytes scratch;  // room needed in L1 besides the operands
  // The part of `read` that is a product's second operand, unless that is read just once.
  std::optional<Bytes> weights;

  // The part of `read` that is a product's first operand.
  Bytes first_operand(const MatrixWork& work) const {
    const Bytes second = weights.value_or(size_of(work.b, work.batches * work.k * work.n));
    return read - std::min(read, second + work.addend);
  }
};

// An engine kind's parameters and arithmetic. It turns a tile's shape into cycles and L1 traffic.
class EngineModel {
 public:
  virtual ~EngineModel() = default;

  virtual Parameters parameters() = 0;
  virtual void check() const {}
  virtual bool accepts(const Work& work) const = 0;
  // The model must accept the work.
  virtual EngineCost cost(const Work& work) const = 0;
  // The multiply-accumulates per cycle for this work's types, if no cell were idle.
  virtual double full_rate(const MatrixWork& /*work*/) const {
    return static_cast<double>(peak_macs_per_cycle());
  }
  // However the work is cut into tiles, they take at least so many cycles together. The model must
  // accept the work.
  virtual double least_cycles(const Work& work) const {
    return static_cast<double>(macs_of(work)) / full_rate(std::get<MatrixWork>(work));
  }
  // Tiles whose sides are multiples of these keep the engine full.
  struct Granules {
    std::uint64_t m = 1, k = 1, n = 1;
    std::uint64_t height = 1, width = 1, groups = 1;  // These apply to convolutions.
    bool are_firm = false;  // If set, a tile is smaller only when nothing else fits.
  };
  virtual Granules granules() const { return {}; }
  // The room that the second operand takes in a weight memory, if its layout there is not dense.
  virtual std::optional<Bytes> stored_weights(const MatrixWork& /*work*/) const { return {}; }
  // The capacity for sums that stay in the engine from one tile to the next.
  virtual Bytes room_for_sums() const { return {}; }
  // The part of that room which the core's other engines can read and write too.
  virtual Bytes shared_registers() const { return {}; }
  // Whether the model reproduces another tool's count for a whole operation, to which the
  // operation's tiles should add up.
  virtual bool counts_whole_operations() const { return false; }
  virtual std::uint64_t peak_macs_per_cycle() const { return 0; }
  virtual std::string summary() const = 0;

  Clock clock;
};

// Refuses a rate so small that cycles would overflow.
void check_mac_rate(const std::string& key, double rate);

struct EngineKind {
  std::string_view name;
  std::unique_ptr<EngineModel> (*make)();
};

std::span<const EngineKind> engine_kinds();

}  // namespace millrace
