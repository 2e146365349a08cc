#pragma once

#include "sim/compile/attention/attention_estimate.hpp"

// These turn the loads of single jobs into the time of a whole attention.
namespace millrace {

// Cores with the same engines and the same room.
struct LikeCores {
  const AttentionCore* first;
  std::uint64_t count = 0;
};

// What a plan asks of such cores.
struct CoreShare {
  LikeCores cores;
  AttentionLoad mean_job, longest_job;
  AttentionLoad one_step;  // It is a block of one step, which has all the stages of the pipeline.
  AttentionLoad merge;
  std::uint64_t rounds = 0;  // Each of the cores has at most this many jobs.

  void slow_dram(double factor);
};

// Gives the jobs to whichever cores would end them first, and returns the number of busy cores.
std::uint64_t deal_rounds(std::uint64_t jobs, std::vector<CoreShare>& shares);

// The time of some work whose tasks run one after another, on so many cores at once.
double in_series_ns(const AttentionLoad& load, std::uint64_t cores);

// Each resource is busy for all its work, and idle while one step goes through the other stages.
double pipelined_ns(const CoreShare& share, std::uint64_t jobs, std::uint64_t cores);

}  // namespace millrace
