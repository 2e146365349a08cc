#pragma once

#include "sim/cli/commands.hpp"
#include "sim/study/study.hpp"

namespace millrace {

struct StudyArguments {
  Arguments outputs;  // `json` and `out`
  std::string study;
  StudyFlags flags;
  std::size_t jobs = 0;
  std::string shard = "1/1";
  bool slurm = false;
  std::size_t pack = 0;
  std::vector<std::string> sbatch;
  std::optional<std::size_t> task;
  std::string baseline;
  std::string junit;
  bool update = false;
  std::string first_result;
  std::string second_result;
  std::string order;
};

void sweep_command(const StudyArguments& arguments);
void check_command(const StudyArguments& arguments);
void compare_command(const StudyArguments& arguments);

}  // namespace millrace
