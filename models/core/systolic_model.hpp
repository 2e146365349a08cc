#pragma once

#include "models/core/engine_model.hpp"

namespace millrace {

enum class Dataflow { ws, os, is };
enum class CycleCounting { automatic, elapsed, scale_sim };
enum class PartialSums { accumulator, l1 };

// A two-dimensional array of multiply-accumulate cells. One matrix stays in the array, a fold at
// a time, while the others stream through.
class SystolicModel : public EngineModel {
 public:
  std::uint64_t rows = 128;
  std::uint64_t columns = 128;
  std::uint64_t arrays = 1;
  Dataflow dataflow = Dataflow::ws;
  bool overlap_folds = true;
  CycleCounting counting = CycleCounting::automatic;
  bool pack_groups = true;
  bool pack_taps = true;
  std::uint64_t instruction_length = 0;
  std::uint64_t issue_interval = 1;
  Bytes weight_width;
  PartialSums partial_sums = PartialSums::accumulator;
  Bytes accumulator = 512_KiB;
  // The rates are in the order of DataType.
  std::array<double, data_types.size()> mac_rate{1, 1, 0, 1, 1, 1, 0.5, 0.5, 0.5, 0.25, 0.25, 0};

  Parameters parameters() override;
  void check() const override;
  bool accepts(const Work& work) const override;
  double full_rate(const MatrixWork& work) const override {
    return static_cast<double>(arrays * rows * columns) * rate_of(work);
  }
  EngineCost cost(const Work& work) const override;
  double least_cycles(const Work& work) const override;
  Granules granules() const override;
  Bytes room_for_sums() const override;
  bool counts_whole_operations() const override {
    return counting == CycleCounting::scale_sim ||
           (counting == CycleCounting::automatic && !overlap_folds);
  }
  std::uint64_t peak_macs_per_cycle() const override;
  std::string summary() const override;

 private:
  // `count` folds, each streaming `stream` vectors.
  struct Folds {
    std::uint64_t count;
    std::uint64_t stream;
  };

  // The cycles that one fold's stream takes.
  struct Streaming {
    std::uint64_t all;
    std::uint64_t last_instruction;
  };

  bool overlaps_folds() const { return overlap_folds && counting != CycleCounting::scale_sim; }
  double rate_of(const MatrixWork& work) const;
  double stream_rate(const MatrixWork& work) const;
  std::uint64_t shift_cycles(const MatrixWork& work) const;
  EngineCost output_stationary_cost(const MatrixWork& work) const;
  EngineCost operand_stationary_cost(const MatrixWork& work) const;
  std::uint64_t groups_in_a_fold(const MatrixWork& work) const;
  Streaming streaming(std::uint64_t stream, const MatrixWork& work) const;
  Cycles cycles_of(Folds leading, Folds last, const MatrixWork& work,
                   std::uint64_t fill_and_drain) const;
};

}  // namespace millrace
