#include "sim/study/slurm/slurm_tasks.hpp"

#include <nlohmann/json.hpp>

#include "sim/io/errors.hpp"
#include "sim/io/files/file_guard.hpp"
#include "sim/io/files/output_file.hpp"
#include "sim/io/files/text_file.hpp"
#include "sim/io/json/json_text.hpp"
#include "sim/study/sweep/run_jobs.hpp"

namespace millrace {
namespace {

using namespace std::chrono_literals;

constexpr double seconds_in_a_task = 60;
// Trials run on a login node, so they must be short.
constexpr auto longest_trial = 2s;

// Times the first and the last job of each workload, and keeps the longer time. A workload with a
// trial that is cut off, or with none that succeeds, counts as filling a task.
std::map<std::string, double> trial_seconds(const std::vector<Job>& jobs) {
  std::vector<const Job*> trials;
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    const auto differs = [&](std::size_t other) {
      return other >= jobs.size() || jobs[other].label != jobs[i].label;
    };
    if (i == 0 || differs(i - 1) || differs(i + 1)) trials.push_back(&jobs[i]);
  }
  const auto time_one = [&trials](std::size_t index) {
    const auto start = std::chrono::steady_clock::now();
    Inputs inputs;
    if (!simulate(*trials[index], inputs).failure.empty()) return std::string();
    return std::to_string(
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  };
  std::map<std::string, double> seconds;
  run_in_children(trials.size(), time_one, {.at_once = 2, .time = longest_trial},
                  [&](std::size_t index, const ChildOutcome& trial) {
                    if (trial.output.empty()) return;
                    double& longest = seconds[trials[index]->label];
                    longest = std::max(
                        longest, trial.succeeded ? std::stod(trial.output) : seconds_in_a_task);
                  });
  for (const Job* job : trials) seconds.try_emplace(job->label, seconds_in_a_task);
  return seconds;
}

std::vector<std::string> texts_of(const Node& list) {
  std::vector<std::string> texts;
  for (const Node& item : list.items()) texts.push_back(item.text());
  return texts;
}

}  // namespace

std::vector<SlurmTask> pack_tasks(const std::vector<Job>& jobs, std::size_t pack) {
  const auto seconds = pack == 0 ? trial_seconds(jobs) : std::map<std::string, double>();
  const double room = pack == 0 ? seconds_in_a_task : static_cast<double>(pack);
  std::vector<SlurmTask> tasks;
  double used = 0;
  for (const Job& job : jobs) {
    const double size = pack == 0 ? seconds.at(job.label) : 1;
    if (tasks.empty() || used + size > room) {
      tasks.emplace_back();
      used = 0;
    }
    tasks.back().push_back(job);
    used += size;
  }
  return tasks;
}

void write_tasks(const std::filesystem::path& file, const std::vector<SlurmTask>& tasks,
                 const ChildLimits& limits) {
  Json outputs = Json::array();
  for (const Output& output : FileGuard::claims())
    outputs.push_back({{"flag", output.flag}, {"file", output.file.string()}});
  outputs = Json::parse(json_text(outputs));  // a path need not be UTF-8
  write_file(file, [&](std::ostream& out) {
    for (const SlurmTask& task : tasks) {
      Json line;
      if (limits.time) line["timeout_us"] = limits.time->count();
      line["outputs"] = outputs;
      for (const Job& job : task) {
        line["jobs"].push_back({{"label", job.label},
                                {"config", job.config},
                                {"workload", job.workload},
                                {"settings", job.settings},
                                {"params", job.params},
                                {"name", job.name},
                                {"samples", job.samples}});
      }
      out << line.dump() << '\n';
    }
  });
}

void run_task(const std::filesystem::path& file, std::size_t index, const PointStore& store,
              std::size_t at_once, std::ostream& log) {
  TextFile lines(file);
  std::optional<std::string_view> line = lines.next_line();
  for (std::size_t i = 0; line && i < index; ++i) line = lines.next_line();
  if (!line) throw InputError(lines.name(), "there is no task " + std::to_string(index));
  const Node task(parse_json(*line, lines.name()), lines.name());

  for (const Node& output : task.at("outputs").items())
    FileGuard::claim({output.at("flag").text(), output.at("file").text()});
  ChildLimits limits{at_once};
  if (const std::optional<Node> timeout = task.find("timeout_us")) {
    limits.time.emplace(static_cast<std::int64_t>(timeout->number()));
  }
  std::vector<Job> jobs;
  for (const Node& node : task.at("jobs").items()) {
    Job job{node.at("label").text(),       node.at("config").text(),    node.at("workload").text(),
            texts_of(node.at("settings")), texts_of(node.at("params")), node.at("name").text()};
    const Node samples = node.at("samples");
    job.samples = whole_number(samples, samples.number(), 1, most_samples);
    // Slurm starts a task again after a node fails or is taken away.
    if (!store.find(job)) jobs.push_back(std::move(job));
  }
  run_jobs(jobs, store, limits, log);
}

}  // namespace millrace
