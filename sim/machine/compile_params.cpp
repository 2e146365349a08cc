#include "sim/machine/compile_params.hpp"

#include <fmt/core.h>

namespace millrace {

Parameters LoaderChoices::parameters() {
  const std::vector<std::string_view> patterns{"cyclic", "strided", "tilewise", "ordered"};
  return {
      {"schedule", param::Choice{&schedule, {"auto", "single", "multi", "ordered"}},
       "`auto` loads a tile by one DMA descriptor as soon as a buffer is free. The others run a "
       "matmul in stages between barriers: one stage, `buffers` stages, or one of `a` and "
       "`buffers` of `b`."},
      {"by", param::Choice{&by, {"dma", "core"}},
       "Who issues a stage's loads. The core ends each task before it begins the next."},
      {"pattern_a", param::Choice{&pattern_a, patterns}, "Which lines of `a` each task loads."},
      {"pattern_b", param::Choice{&pattern_b, {patterns.begin(), patterns.end() - 1}},
       "Which lines of `b` each task loads."},
      {"interleave", param::Flag{&interleave},
       "Whether tasks follow the last tile products of a stage, one each, instead of all starting "
       "with it."},
      {"convert", param::Flag{&convert},
       "Whether the core casts or dequantises `b` to the type of `a` as it loads it."},
      {"tile", param::Count{&tile, 1, 65536}, "The side of the square tiles of a stage."},
      {"line", param::Size{&line, 1_B, 4_KiB}, "What one lane loads in one task."},
      {"lanes", param::Count{&lanes, 1, 1024}, "Lanes of a plane."},
      {"planes", param::Count{&planes, 1, 1024}, "Planes that load."},
      {"barrier", param::Latency{&barrier}, "What a barrier between stages takes."},
  };
}

Parameters Choices::parameters() {
  constexpr std::array<std::string_view, loop_names.size()> meanings{
      "Rows of a matmul's or vector operation's tile",
      "Columns of a tile, or output channels of a group",
      "Depth of a tile: of a matmul, or input channels of a group",
      "Images of a tile, or the extent of each batch dimension",
      "Output rows of a convolution's or pool's tile",
      "Output columns of a convolution's or pool's tile",
      "Groups of a convolution's tile"};
  Parameters list;
  for (std::size_t i = 0; i < tile.size(); ++i) {
    list.push_back({fmt::format("tile.{}", loop_names[i]), param::Count{&tile[i], 0, 1ULL << 44U},
                    fmt::format("{}; 0 lets the cost model choose.", meanings[i])});
  }
  list.insert(
      list.end(),
      {
          {"order", param::Choice{&order, {"auto", "m_outer", "n_outer"}},
           "The outer loop over tiles: rows or pixels, or columns or output channels."},
          {"buffers", param::Count{&buffers, 1, 8},
           "Sets of tile buffers in each L1. With 1, a load waits for the tile before it."},
          {"cores", param::Count{&cores, 0, 1024}, "The most cores for an operation; 0 is all."},
          {"split_k", param::Count{&split_k, 0, 8},
           "Parts of a reduction that run on different cores; 0 lets the cost model choose."},
          {"power_of_two_tiles", param::Flag{&power_of_two_tiles},
           "Whether the cost model cuts a product only into tiles whose `m`, `n` and `k` are "
           "powers of two, as a library of fixed kernels does."},
          {"keep_sums", param::Flag{&keep_sums},
           "Whether sums may wait in an engine's accumulator between the tiles of a reduction."},
          {"staging", param::Choice{&staging, {"auto", "on", "off"}},
           "Whether a product's operands go from DRAM through the free part of L2. `auto` lets "
           "the cost model choose."},
          {"fuse", param::Flag{&fuse},
           "Whether a vector operation may join the one that makes its input."},
          {"depth_first", param::Flag{&depth_first},
           "Whether consecutive layers may run strip by strip, so that their activations stay on "
           "chip."},
          {"strip.batch", param::Count{&strip[0], 0, 1ULL << 44U},
           "Images of a strip. If a size of `strip` is set, layers run depth-first wherever they "
           "can, and a 0 stands for all. Otherwise the cost model chooses."},
          {"strip.height", param::Count{&strip[1], 0, 1ULL << 44U},
           "Rows of a strip, in the tallest result of the layers that run together."},
          {"strip.width", param::Count{&strip[2], 0, 1ULL << 44U},
           "Columns of a strip, in the widest result."},
          {"phases", param::Choice{&phases, {"auto", "on", "off"}},
           "Whether a dilated convolution or pool runs as dense ones on evenly spaced pixels, "
           "which "
           "load no gaps. `auto` does so where that loads less and promises to be no slower."},
          {"engines", param::Names{&engines},
           "The engines to try first, in this order; then come the others, as they are listed."},
          {"activations_in", param::Names{&activations_in},
           "The memories to try for a temporary result, before `home`. With several cores, `l1` "
           "means shards in all their L1s, if they reach each other's."},
          {"weights_in", param::Names{&weights_in},
           "Memories that hold weights from the start, filled in the order of the operations. One "
           "of `memories` to which an engine has a port takes only those that are read there in "
           "place. The rest are at `home`."},
          {"weights_spare", param::Size{&weights_spare, 0_B, 1024_GiB},
           "What weights must leave free in each of those."},
          {"untiled", param::Names{&untiled},
           "Operations, named as in `accepts.ops`, that use their operands in place wherever their "
           "engine has a port."},
          {"resident_weights", param::Flag{&resident_weights},
           "Whether weights stay in L2, or in shards, from one iteration to the next, as far as "
           "they fit."},
      });
  nest(list, "loader", loader.parameters());
  return list;
}

void Choices::check() const {
  if (loader.convert && loader.by == LoadIssuer::dma) {
    throw ParameterError("loader.convert", "a DMA engine does not convert; set loader.by to core");
  }
}

Parameters CompileParams::parameters() {
  Parameters list = Choices::parameters();
  list.push_back({"window", param::Count{&window, 1, 1U << 20U},
                  "Unfinished copies and tiles that the machine looks ahead over, for each "
                  "instance."});
  list.push_back({"trials", param::Count{&trials, 0, 4096},
                  "The most plans that are timed on the simulator before a run, for its largest "
                  "operations. With 0, the cost model alone chooses."});
  list.push_back({"instances", param::Count{&instances, 1, 1024},
                  "Copies of the workload that share out its `iterations`, each on its own part of "
                  "the cores and of L2."});
  list.insert(list.end(),
              {
                  {"cores_per_instance", param::Count{&cores_per_instance, 0, 1024},
                   "Unless it is 0, the default of `instances` is the number of cores over this."},
                  {"weights_run_ahead", param::Flag{&weights_run_ahead},
                   "Whether an operation's weights may be loaded before those that it waits for "
                   "have ended."},
                  {"reserved.l1", param::Size{&reserved_l1, 0_B, 1024_GiB},
                   "The top of each L1, which the compiler leaves to firmware."},
                  {"reserved.l2", param::Size{&reserved_l2, 0_B, 1024_GiB}, "The same of L2."},
              });
  list.push_back({"home", param::Choice{&home, {"dram", "l2"}},
                  "Where tensors lie that nothing else places. With `l2`, weights leave room for "
                  "the temporaries, and what does not fit is in DRAM."});
  return list;
}

}  // namespace millrace
