#include "sim/study/slurm.hpp"

#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>
#include <fstream>
#include <thread>

#include "sim/input/errors.hpp"
#include "sim/report/interrupts.hpp"
#include "sim/report/output_file.hpp"
#include "sim/report/study_progress.hpp"
#include "sim/study/slurm_client.hpp"
#include "sim/study/slurm_tasks.hpp"

namespace millrace {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

// It lists the arrays that have not been seen to end.
fs::path arrays_file(const PointStore& store) {
  return store.folder() / "slurm/arrays";
}

// Each submission has its own, since tasks of an earlier one may still read theirs.
fs::path new_submission_folder(const PointStore& store) {
  std::error_code error;
  for (std::size_t number = 1;; ++number) {
    fs::path folder = fs::absolute(store.folder()) / "slurm" / std::to_string(number);
    if (fs::create_directories(folder, error)) return folder;
    if (error) throw InputError(folder.string(), "cannot write: " + error.message());
  }
}

// Its argument is the number of the array's first task.
void write_script(const fs::path& script, const fs::path& tasks, const PointStore& store) {
  write_file(script, [&](std::ostream& out) {
    out << fmt::format(
        "#!/bin/sh\ncd {} || exit\nexec {} sweep {} --out {} \\\n"
        "  --task $(($1 + SLURM_ARRAY_TASK_ID)) --jobs \"${{SLURM_CPUS_PER_TASK:-1}}\"\n",
        shell_word(fs::current_path()), shell_word(fs::read_symlink("/proc/self/exe")),
        shell_word(tasks), shell_word(fs::absolute(store.folder())));
  });
}

void wait_for(const std::vector<std::string>& arrays, const PointStore& store,
              const std::function<void()>& on_poll) {
  const InterruptNotice notice(fmt::format(
      "The Slurm jobs go on; the same command picks them up, and `scancel {}` stops them.",
      fmt::join(arrays, " ")));
  // A controller may restart, and it should not be asked too often.
  constexpr auto patience = 5min;
  auto last_answer = std::chrono::steady_clock::now();
  for (auto pause = 250ms;; pause = std::min(pause * 5 / 4, 15'000ms)) {
    try {
      if (!is_any_queued(arrays)) break;
      last_answer = std::chrono::steady_clock::now();
    } catch (const InputError&) {
      if (std::chrono::steady_clock::now() - last_answer > patience) throw;
    }
    on_poll();
    std::this_thread::sleep_for(pause);
  }
  on_poll();
  std::error_code ignored;
  fs::remove(arrays_file(store), ignored);
}

}  // namespace

void run_on_slurm(const std::vector<Job>& jobs, const PointStore& store, const ChildLimits& limits,
                  const SlurmOptions& options, std::ostream& log) {
  const std::size_t largest = largest_array();
  const std::vector<SlurmTask> tasks = pack_tasks(jobs, options.pack);
  const fs::path folder = new_submission_folder(store);
  write_tasks(folder / "tasks.jsonl", tasks, limits);
  write_script(folder / "task.sh", folder / "tasks.jsonl", store);

  const std::string logs = boost::replace_all_copy(folder.string(), "%", "%%") + "/%A_%a.log";
  const std::string throttle = limits.at_once != 0 ? fmt::format("%{}", limits.at_once) : "";
  std::vector<std::string> arrays;
  try {
    for (std::size_t first = 0; first < tasks.size(); first += largest) {
      std::vector<std::string> words{"--job-name=millrace", "--output=" + logs};
      words.insert(words.end(), options.sbatch.begin(), options.sbatch.end());
      const std::size_t last = std::min(largest, tasks.size() - first) - 1;
      words.insert(words.end(), {fmt::format("--array=0-{}{}", last, throttle), folder / "task.sh",
                                 std::to_string(first)});
      arrays.push_back(submit(words));
      write_file(arrays_file(store),
                 [&](std::ostream& out) { out << fmt::format("{}\n", fmt::join(arrays, "\n")); });
    }
  } catch (const InputError&) {
    cancel(arrays);
    throw;
  }
  log << fmt::format("Slurm has {} task(s) in the array(s) {}\n", tasks.size(),
                     fmt::join(arrays, ", "));
  StudyProgress progress(log, jobs.size());
  wait_for(arrays, store, [&] { progress.show(store.count_recorded(jobs)); });
}

void wait_for_earlier_arrays(const PointStore& store, std::ostream& log) {
  std::vector<std::string> arrays;
  std::ifstream file(arrays_file(store));
  for (std::string array; file >> array;) arrays.push_back(array);
  if (arrays.empty() || !is_any_queued(arrays)) return;
  log << fmt::format("Waiting for the Slurm array(s) {}, submitted earlier\n",
                     fmt::join(arrays, ", "));
  wait_for(arrays, store, [] {});
}

}  // namespace millrace
