#include "sim/study/slurm/slurm_client.hpp"

#include <unistd.h>

#include <algorithm>
#include <boost/algorithm/string/trim.hpp>
#include <cstdlib>
#include <map>
#include <optional>
#include <set>
#include <sstream>
#include <system_error>

#include "sim/io/errors.hpp"
#include "sim/io/process/external_program.hpp"

namespace millrace {
namespace {

using Words = std::vector<std::string>;

std::string environment_variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

// `env` hides variables from the program, and exits with 127 if the program is not on the PATH.
ProgramOutput run_slurm_program(const std::string& program, const Words& arguments) {
  // These variables would hide jobs from squeue.
  CommandLine words{"/usr/bin/env",       "-uSQUEUE_ACCOUNT", "-uSQUEUE_LICENSES", "-uSQUEUE_NAMES",
                    "-uSQUEUE_PARTITION", "-uSQUEUE_QOS",     "-uSQUEUE_STATES"};
  // scontrol refuses to ask several clusters.
  const std::string clusters = environment_variable("SLURM_CLUSTERS");
  if (program == "scontrol" && (clusters == "all" || clusters.find(',') != std::string::npos))
    words.emplace_back("-uSLURM_CLUSTERS");
  words.push_back(program);
  words.insert(words.end(), arguments.begin(), arguments.end());
  try {
    ProgramOutput answer = capture_program(std::move(words));
    boost::trim(answer.text);
    return answer;
  } catch (const std::system_error& error) {
    // A login node may be short of processes for a moment, and the queue then asks again.
    return {-1, error.code().message()};
  }
}

std::string checked_text(const std::string& program, const ProgramOutput& answer) {
  constexpr int not_found = 127;
  if (answer.status == not_found) {
    throw InputError("--slurm",
                     "there is no " + program +
                         " on the PATH; run this where you would run sbatch, or use --shard");
  }
  if (answer.status != 0) throw InputError("--slurm", program + " failed: " + answer.text);
  return answer.text;
}

std::string output_of(const std::string& program, const Words& arguments) {
  return checked_text(program, run_slurm_program(program, arguments));
}

Words lines_of(const std::string& text) {
  Words lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(boost::trim_copy(line));
  return lines;
}

// Finds the number in "NAME = 1001" or "NAME=1001".
std::optional<std::size_t> number_after(const std::string& text, const std::string& name) {
  const std::size_t start = text.find(name);
  if (start == std::string::npos) return std::nullopt;
  std::istringstream rest(text.substr(start + name.size()));
  char equals = 0;
  std::size_t number = 0;
  return rest >> equals >> number ? std::optional(number) : std::nullopt;
}

std::string id_of(const std::string& array) {
  return array.substr(0, array.find(';'));
}

bool is_job_id(const std::string& word) {
  return !word.empty() && word.find_first_not_of("0123456789") == std::string::npos;
}

// Each cluster numbers its jobs by itself. The local cluster has the empty name.
std::map<std::string, Words> by_cluster(const Words& arrays) {
  std::map<std::string, Words> groups;
  for (const std::string& array : arrays)
    groups[array.substr(std::min(array.size(), id_of(array).size() + 1))].push_back(array);
  return groups;
}

// Lists the user's jobs by the id of their array, each with the reasons why its tasks do not run.
// Asking for certain ids would fail once the controller has forgotten them.
std::map<std::string, std::set<std::string>> jobs_on(const std::string& clusters) {
  Words arguments{"--noheader", "--all", "--format=%F %T %r", "--user=" + std::to_string(getuid())};
  if (!clusters.empty()) arguments.push_back("--clusters=" + clusters);
  std::map<std::string, std::set<std::string>> jobs;
  for (const std::string& line : lines_of(output_of("squeue", arguments))) {
    std::istringstream fields(line);
    std::string id;
    std::string state;
    std::string reason;
    std::getline(fields >> id >> state >> std::ws, reason);
    if (!is_job_id(id)) continue;
    std::set<std::string>& reasons = jobs[id];
    if (state == "RUNNING" || state == "COMPLETING" || state == "CONFIGURING") continue;
    if (reason == "None") reason = state == "PENDING" ? "" : state;
    if (!reason.empty()) reasons.insert(reason);
  }
  return jobs;
}

// Finds the clusters as sbatch does: in the last option, or else in its variable. squeue reads
// SLURM_CLUSTERS itself.
std::string clusters_in(const Words& sbatch_options) {
  std::string clusters = environment_variable("SBATCH_CLUSTERS");
  for (const std::string& option : sbatch_options) {
    if (option.starts_with("-M")) clusters = option.substr(2);
    if (option.starts_with("--clusters=") || option.starts_with("--cluster="))
      clusters = option.substr(option.find('=') + 1);
  }
  return clusters;
}

// Slurm names the limit on one line, such as AssocMaxSubmitJobLimit. The next line is the same for
// every policy, also for a time limit that no waiting helps, so it decides only if it stands alone.
std::optional<Submission::Status> refusal_in(const std::string& text) {
  using enum Submission::Status;
  const auto says = [&text](const char* words) { return text.find(words) != std::string::npos; };
  if (says("Invalid job array specification")) return too_large;
  if (says("GrpSubmitJobs") || says("MaxSubmitJobsPerAccount") || says("MaxJobCount") ||
      says("Resource temporarily unavailable")) {
    return shared_limit;
  }
  if (says("MaxSubmitJob") || (says("job submit limit") && !says("\n"))) return user_limit;
  return std::nullopt;
}

}  // namespace

std::size_t largest_array() {
  const std::string config = output_of("scontrol", {"show", "config"});
  const std::optional<std::size_t> size = number_after(config, "MaxArraySize");
  if (!size) throw InputError("--slurm", "`scontrol show config` does not give MaxArraySize");
  const std::size_t largest =
      std::min(*size, number_after(config, "max_array_tasks").value_or(*size));
  if (largest == 0) throw InputError("--slurm", "this cluster takes no job arrays; use --shard");
  return largest;
}

Submission submit(const Words& arguments) {
  Words words{"--parsable"};
  words.insert(words.end(), arguments.begin(), arguments.end());
  const ProgramOutput answer = run_slurm_program("sbatch", words);
  if (const auto refusal = answer.status != 0 ? refusal_in(answer.text) : std::nullopt)
    return {*refusal, answer.text};
  // sbatch may print warnings beside the id.
  for (const std::string& line : lines_of(checked_text("sbatch", answer))) {
    if (is_job_id(id_of(line))) return {Submission::Status::accepted, line};
  }
  throw InputError("--slurm", "sbatch gave no job id: " + answer.text);
}

std::vector<QueuedArray> queued_among(const Words& arrays) {
  std::vector<QueuedArray> queued;
  for (const auto& [cluster, group] : by_cluster(arrays)) {
    const auto jobs = jobs_on(cluster);
    for (const std::string& array : group) {
      if (const auto job = jobs.find(id_of(array)); job != jobs.end())
        queued.push_back({array, {job->second.begin(), job->second.end()}});
    }
  }
  return queued;
}

bool has_any_job(const Words& sbatch_options) {
  return !jobs_on(clusters_in(sbatch_options)).empty();
}

std::string cancel_command(const Words& arrays) {
  std::string commands;
  for (const auto& [cluster, group] : by_cluster(arrays)) {
    commands += commands.empty() ? "scancel" : "; scancel";
    if (!cluster.empty()) commands += " --clusters=" + cluster;
    for (const std::string& array : group) commands += " " + id_of(array);
  }
  return commands;
}

}  // namespace millrace
