#include "sim/study/sweep/job.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "sim/frontend/open_workload.hpp"
#include "sim/frontend/tenant_set.hpp"
#include "sim/io/errors.hpp"
#include "sim/io/files/opened_files.hpp"
#include "sim/machine/config.hpp"
#include "sim/study/metric_names.hpp"
#include "sim/study/sweep/fingerprint.hpp"
#include "sim/study/sweep/trace_loads.hpp"
#include "sim/study/sweep/workload_trials.hpp"

namespace millrace {
namespace {

namespace fs = std::filesystem;

Job job_of(const StudyPoint& point) {
  constexpr std::string_view param_prefix = "params.";
  Job job{.label = point.shown[0].value};
  std::map<std::string, std::string> params;
  for (const auto& [key, value] : point.applied) {
    if (key == "config") {
      job.config = value;
    } else if (key == "workload") {
      job.workload = value;
    } else if (key.starts_with(param_prefix)) {
      params[key.substr(param_prefix.size())] = value;
    } else {
      job.settings.push_back(fmt::format("{}={}", key, value));
    }
  }
  for (const auto& [name, value] : params) job.params.push_back(fmt::format("{}={}", name, value));
  return job;
}

std::string name_of(const Job& job, const Config& config) {
  const fs::path file = fs::path(job.workload).filename();
  std::string stem = file.stem().string().substr(0, 40);
  std::ranges::replace_if(stem, [](unsigned char c) { return !std::isalnum(c) && c != '-'; }, '_');
  std::string identity = fmt::format("{}\n{}\n{}\n{}", job.label, file.string(),
                                     fmt::join(job.params, "\n"), resolved_text(config));
  if (job.samples > 1) identity += fmt::format("{} samples", job.samples);
  return stem + "-" + fingerprint_of_text(identity).substr(0, 20);
}

// Takes the flag out of a loader's message, since the study's author never typed one.
std::string without_flag(const std::string& message, const Job& job) {
  for (const std::string& setting : job.settings) {
    const std::string flag = "--set " + setting + ": ";
    if (message.starts_with(flag)) return message.substr(flag.size());
  }
  constexpr std::string_view flag = "--param ";
  return message.starts_with(flag) ? "params." + message.substr(flag.size()) : message;
}

[[noreturn]] void fail_at(const Study& study, const StudyPoint& point, const std::string& message) {
  throw InputError(study.file,
                   fmt::format("{}\n  at the point {}", without_flag(message, job_of(point)),
                               to_text(point.shown)));
}

std::vector<std::string> check_workload(const Job& job, MetricNames& metrics) {
  // The workload's files are hashed here, so that not every child process has to hash them.
  const OpenedFiles listener(fingerprint_of_file);
  if (!fs::is_regular_file(job.workload)) {
    throw InputError(job.workload, "a study reads a workload many times, so it must be a file");
  }
  const std::unique_ptr<Workload> workload = open_workload(job.workload, job.params);
  if (auto* const set = dynamic_cast<TenantSet*>(workload.get())) {
    for (const Tenant& tenant : set->tenants()) metrics.add_tenant(tenant.name());
  }
  return workload->info().warnings;
}

}  // namespace

JobList checked_jobs(const Study& study, const std::vector<StudyPoint>& points,
                     std::ostream& warnings, bool checks_tolerances) {
  JobList list;
  std::map<std::string, std::size_t> by_name;
  std::set<std::pair<std::string, std::vector<std::string>>> opened;
  std::set<std::string> warned;
  MetricNames metrics(study, checks_tolerances);
  WorkloadTrials trials(metrics.may_name_operations());
  TraceLoads loads;
  for (std::size_t index = 0; index < points.size(); ++index) {
    Job job = job_of(points[index]);
    job.samples = study.samples;
    if (job.config.empty()) throw InputError(study.file, "the key 'config' is missing");
    try {
      const Config config = load_config(job.config, job.settings);
      job.name = name_of(job, config);
      if (opened.emplace(job.workload, job.params).second) {
        for (const std::string& warning : check_workload(job, metrics)) {
          if (warned.insert(warning).second)
            warnings << "millrace: warning: " << printable(warning) << '\n';
        }
      }
      loads.add(job, config);
      metrics.add(config);
      trials.add(index, job, config);
    } catch (const InputError& error) {
      fail_at(study, points[index], error.what());
    }
    const auto [place, is_new] = by_name.try_emplace(job.name, list.jobs.size());
    if (is_new) list.jobs.push_back(std::move(job));
    list.job_of_point.push_back(place->second);
  }
  if (const auto failure = trials.first_failure()) {
    fail_at(study, points[failure->point], failure->message);
  }
  metrics.check(trials.row_names());
  return list;
}

Config config_of(const Job& job) {
  Config config = load_config(job.config, job.settings);
  if (name_of(job, config) != job.name)
    throw InputError(job.config, "it changed while the study ran");
  return config;
}

}  // namespace millrace
