#pragma once

#include <map>

#include "sim/compile/strips/chip_room.hpp"
#include "sim/compile/strips/layer_group.hpp"

namespace millrace {

// Where an operand of a layer lies.
enum class Nearness { in_place, on_chip, in_dram };

// A rough time of one layer, or of a piece of it, on the cores of one instance. It serves only to
// compare strips with whole layers, before any tensor has a place or any tile a size.
class LayerEstimate {
 public:
  LayerEstimate(const Operation& op, const Choices& choices, const Config& config,
                const MemoryMap& memories, const ChipRoom& room);

  struct Times {
    double engines_ns = 0;
    double moves_ns = 0;
    double edges_ns = 0;  // Its first loads and last stores take this, beside none of its own work.
    double dram_ns = 0;   // DRAM is busy for this part of the moves' time.
  };
  // `places` has one for each view, as for_each_view() visits them. An operand in DRAM that several
  // tiles need is read from there once if `staging` can hold it, or if the layer is whole.
  const Times& of(const StripSize& size, const std::vector<Nearness>& places, Bytes staging);
  // What so many copies within the chip, or to and from DRAM, add to the moves.
  Times of_copies(double count, double bytes, bool touch_dram) const;
  // A whole layer hides its edges by finer tiles, and a piece by that of a strip beside it.
  enum class Overlap { none, of_tiles, of_strips };
  double total_ns(const Times& times, Overlap overlap) const;

 private:
  struct Operand {
    double bytes, run, gaps;
    bool is_kernel, is_cut;
    Nearness place;
  };

  std::vector<Operand> operands_of(const Operation& piece,
                                   const std::vector<Nearness>& places) const;
  Times shared_out(const Operation& piece, const std::vector<Operand>& operands,
                   std::uint64_t channel_parts, double staging) const;
  double engine_ns(const Operation& piece, std::uint64_t pixel_parts, std::uint64_t channel_parts,
                   double tiles) const;

  const Operation& op_;
  const Config& config_;
  const MemoryMap& memories_;
  const CoreParams* core_ = nullptr;
  const EngineModel* model_ = nullptr;
  const EngineModel* of_steps_ = nullptr;  // This engine runs a product's fused steps.
  std::uint64_t cores_;
  std::uint64_t buffers_;
  bool may_stage_;
  double dram_gb_s_, on_chip_gb_s_, port_gb_s_, start_ns_;
  std::map<std::tuple<StripSize, std::vector<Nearness>, Bytes>, Times> known_;
};

}  // namespace millrace
