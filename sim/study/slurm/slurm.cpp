#include "sim/study/slurm/slurm.hpp"

#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>
#include <utility>

#include "sim/io/errors.hpp"
#include "sim/io/files/output_file.hpp"
#include "sim/study/slurm/slurm_client.hpp"
#include "sim/study/slurm/slurm_queue.hpp"
#include "sim/study/slurm/slurm_tasks.hpp"
#include "sim/study/sweep/study_progress.hpp"

namespace millrace {
namespace {

namespace fs = std::filesystem;

// Each submission has its own folder, since tasks of an earlier one may still read theirs.
fs::path new_submission_folder(const PointStore& store) {
  std::error_code error;
  for (std::size_t number = 1;; ++number) {
    fs::path folder = fs::absolute(store.folder()) / "slurm" / std::to_string(number);
    if (fs::create_directories(folder, error)) return folder;
    if (error) throw InputError(folder.string(), "cannot write: " + error.message());
  }
}

std::string shell_word(const std::string& text) {
  return "'" + boost::replace_all_copy(text, "'", R"('\'')") + "'";
}

// Writes the batch script, whose argument is the number of the array's first task.
void write_script(const fs::path& script, const fs::path& tasks, const PointStore& store) {
  write_file(script, [&](std::ostream& out) {
    out << fmt::format(
        "#!/bin/sh\ncd {} || exit\nexec {} sweep {} --out {} \\\n"
        "  --task $(($1 + SLURM_ARRAY_TASK_ID)) --jobs \"${{SLURM_CPUS_PER_TASK:-1}}\"\n",
        shell_word(fs::current_path()), shell_word(fs::read_symlink("/proc/self/exe")),
        shell_word(tasks), shell_word(fs::absolute(store.folder())));
  });
}

// Hands tasks to sbatch as fast as the cluster's limits allow. No command tells every user how much
// room those leave, so an array that is refused is halved, and the one after a success is doubled.
class ArraySubmitter {
 public:
  ArraySubmitter(fs::path folder, std::size_t tasks, std::size_t largest, std::size_t at_once,
                 const SlurmOptions& options)
      : folder_(std::move(folder)),
        tasks_(tasks),
        at_once_(at_once),
        options_(options),
        largest_(largest),
        size_(largest) {}

  // Submits what there is room for.
  void fill(SlurmQueue& queue);

  std::size_t submitted() const { return submitted_; }
  bool is_done() const { return submitted_ == tasks_; }
  // Returns sbatch's latest message about a limit.
  const std::string& limit() const { return limit_; }

 private:
  Submission submit_next(std::size_t count) const;
  void check_room_can_come(const Submission& refusal, const SlurmQueue& queue);

  fs::path folder_;
  std::size_t tasks_;
  std::size_t at_once_;
  const SlurmOptions& options_;
  std::size_t largest_;
  std::size_t size_;
  std::size_t submitted_ = 0;
  std::string limit_;
  int refusals_of_idle_user_ = 0;
};

void ArraySubmitter::fill(SlurmQueue& queue) {
  using enum Submission::Status;
  while (!is_done()) {
    // --jobs bounds each array, so many small ones together would pass it by far.
    if (at_once_ != 0 && !limit_.empty() && !queue.is_empty()) return;
    const std::size_t count = std::min(size_, tasks_ - submitted_);
    const Submission answer = submit_next(count);
    if (answer.status == accepted) {
      queue.add(answer.text);
      submitted_ += count;
      size_ = std::min(2 * count, largest_);
      refusals_of_idle_user_ = 0;
      continue;
    }
    size_ = (count + 1) / 2;
    if (answer.status == too_large) {
      largest_ = size_;
    } else {
      limit_ = answer.text.substr(0, answer.text.find('\n'));
    }
    if (count == 1) return check_room_can_come(answer, queue);
  }
}

Submission ArraySubmitter::submit_next(std::size_t count) const {
  const std::string logs = boost::replace_all_copy(folder_.string(), "%", "%%") + "/%A_%a.log";
  const std::string throttle = at_once_ != 0 ? fmt::format("%{}", at_once_) : "";
  std::vector<std::string> words{"--job-name=millrace", "--output=" + logs};
  words.insert(words.end(), options_.sbatch.begin(), options_.sbatch.end());
  words.insert(words.end(), {fmt::format("--array=0-{}{}", count - 1, throttle),
                             folder_ / "task.sh", std::to_string(submitted_)});
  return submit(words);
}

// If a user who has no job is refused a single task, the limit is 0 and waiting cannot help. A job
// may have ended between sbatch and squeue, so it takes several refusals to be sure.
void ArraySubmitter::check_room_can_come(const Submission& refusal, const SlurmQueue& queue) {
  using enum Submission::Status;
  constexpr int enough_refusals = 6;
  const bool is_idle =
      refusal.status == user_limit && queue.is_empty() && !has_any_job(options_.sbatch);
  refusals_of_idle_user_ = is_idle ? refusals_of_idle_user_ + 1 : 0;
  if (refusal.status == too_large || refusals_of_idle_user_ == enough_refusals)
    throw InputError("--slurm", "sbatch takes not even one task: " + refusal.text);
}

}  // namespace

void run_on_slurm(const std::vector<Job>& jobs, const PointStore& store, const ChildLimits& limits,
                  const SlurmOptions& options, std::ostream& log) {
  const std::size_t largest = largest_array();
  const std::vector<SlurmTask> tasks = pack_tasks(jobs, options.pack);
  const fs::path folder = new_submission_folder(store);
  write_tasks(folder / "tasks.jsonl", tasks, limits);
  write_script(folder / "task.sh", folder / "tasks.jsonl", store);

  StudyProgress progress(log, jobs.size());
  SlurmQueue queue(store);
  ArraySubmitter submitter(folder, tasks.size(), largest, limits.at_once, options);
  std::optional<std::size_t> announced;
  const auto submit_more = [&] {
    submitter.fill(queue);
    if (std::exchange(announced, submitter.submitted()) == submitter.submitted()) return;
    const std::string arrays = queue.is_empty() ? "" : " in the array(s) " + queue.names();
    progress.say(submitter.is_done()
                     ? fmt::format("Slurm has {} task(s){}", tasks.size(), arrays)
                     : fmt::format("Slurm has {} of {} tasks{}; the rest follow as room comes ({})",
                                   submitter.submitted(), tasks.size(), arrays, submitter.limit()));
  };
  try {
    do {
      submit_more();
      queue.poll([&progress](const std::string& line) { progress.say(line); });
      progress.show(store.count_recorded(jobs));
    } while (!submitter.is_done() || !queue.is_empty());
  } catch (const InputError& error) {
    if (queue.is_empty()) throw;
    throw InputError("the study stopped", error.what() + ("\n  " + queue.advice()));
  }
}

void wait_for_earlier_arrays(const PointStore& store, std::ostream& log) {
  SlurmQueue queue(store);
  if (queue.is_empty()) return;
  log << fmt::format("Waiting for the Slurm array(s) {}, submitted earlier\n", queue.names());
  while (!queue.is_empty()) queue.poll([&log](const std::string& line) { log << line << '\n'; });
}

}  // namespace millrace
