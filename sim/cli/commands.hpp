#pragma once

#include <string>
#include <vector>

namespace millrace {

struct Arguments {
  std::string config;
  std::string workload;
  std::vector<std::string> settings;
  std::vector<std::string> params;
  std::vector<std::string> benchmarks;
  std::string json;
  std::string out;
  std::string trace;
  std::string after;
  std::string dram_log;
  std::string timeline_window;
  std::string timeline_slices;
  std::size_t samples = 1;
  std::size_t jobs = 0;
  bool exact = false;
  bool verify = false;
  bool full = false;
  bool keys = false;
  bool metrics = false;
  bool print = false;

  // Returns the settings of `--set`, and after them that of `--exact`.
  std::vector<std::string> all_settings() const;
};

void run_command(const Arguments& arguments);
void compile_command(const Arguments& arguments);
void inspect_command(const Arguments& arguments);
void explain_command(const Arguments& arguments);
void bench_command(const Arguments& arguments);
void show_command(const Arguments& arguments);
void list_command(const Arguments& arguments);

}  // namespace millrace
