#pragma once

#include <array>

#include "models/kit/base/parameters.hpp"
#include "sim/io/json/node.hpp"

namespace millrace {

// The loops of an operation that `compile.tile` names.
enum class LoopName { m, n, k, batch, height, width, groups };
inline constexpr auto loop_names =
    std::to_array<std::string_view>({"m", "n", "k", "batch", "height", "width", "groups"});

enum class LoopOrder { automatic, m_outer, n_outer };
enum class Staging { automatic, on, off };
enum class Phases { automatic, on, off };
enum class Home { dram, l2 };

enum class LoaderSchedule { automatic, single, multi, ordered };
enum class LoadPattern { cyclic, strided, tilewise, ordered };
enum class LoadIssuer { dma, core };

// Says how a matmul fills the pipeline stages of its two operands.
struct LoaderChoices {
  LoaderSchedule schedule = LoaderSchedule::automatic;
  LoadIssuer by = LoadIssuer::dma;
  LoadPattern pattern_a = LoadPattern::strided;
  LoadPattern pattern_b = LoadPattern::strided;
  bool interleave = false;
  bool convert = false;
  std::uint64_t tile = 16;
  Bytes line = 16_B;
  std::uint64_t lanes = 32;
  std::uint64_t planes = 4;
  Delay barrier = 0_ns;

  Parameters parameters();
};

// The compiler's options for each operation. A zero leaves the choice to the compiler.
struct Choices {
  std::array<std::uint64_t, loop_names.size()> tile{};
  LoopOrder order = LoopOrder::automatic;
  std::uint64_t buffers = 2;
  std::uint64_t cores = 0;
  std::uint64_t split_k = 0;
  bool keep_sums = true;
  bool power_of_two_tiles = false;
  Staging staging = Staging::automatic;
  bool fuse = true;
  bool depth_first = true;
  std::array<std::uint64_t, 3> strip{};  // It has so many images, rows and columns.
  Phases phases = Phases::automatic;
  std::vector<std::string> engines;
  std::vector<std::string> activations_in{"l1", "l2"};
  std::vector<std::string> weights_in;
  Bytes weights_spare;
  std::vector<std::string> untiled;
  bool resident_weights = true;
  LoaderChoices loader;

  Parameters parameters();
  void check() const;
};

struct CompileParams : Choices {
  struct Override {
    std::string pattern;
    Node choices;
  };

  std::uint64_t window = 4096;
  std::uint64_t trials = 48;
  std::uint64_t instances = 1;
  std::uint64_t cores_per_instance = 0;
  bool weights_run_ahead = true;
  Bytes reserved_l1, reserved_l2;
  Home home = Home::dram;
  std::vector<Override> ops;

  Parameters parameters();
};

}  // namespace millrace
