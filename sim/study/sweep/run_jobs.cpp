#include "sim/study/sweep/run_jobs.hpp"

#include <sstream>

#include "sim/frontend/open_workload.hpp"
#include "sim/io/errors.hpp"
#include "sim/io/files/opened_files.hpp"
#include "sim/result/result_files.hpp"
#include "sim/study/run.hpp"
#include "sim/study/samples.hpp"
#include "sim/study/sweep/fingerprint.hpp"
#include "sim/study/sweep/study_progress.hpp"

namespace millrace {
namespace {

// Returns why the outcome could not be saved, if so. Throws if the simulation failed.
std::string run_and_save(const Job& job, const PointStore& store) {
  Inputs inputs = first_inputs(job);
  const JobOutcome outcome = simulate(job, inputs);
  try {
    store.save(job, inputs, outcome);
  } catch (const InputError& error) {
    return error.what();
  }
  if (!outcome.failure.empty()) throw SimulationError(outcome.failure);
  return "";
}

}  // namespace

JobOutcome simulate(const Job& job, Inputs& inputs) {
  try {
    const Config config = config_of(job);
    const OpenedFiles listener([&inputs](const std::filesystem::path& path) {
      inputs.try_emplace(std::filesystem::absolute(path), fingerprint_of_file(path));
    });
    const std::unique_ptr<Workload> workload =
        open_workload(job.workload, job.params, {0, config.chips});
    std::ostringstream text;
    text.exceptions(std::ios::badbit);
    DisturbedRuns samples(config, {job.workload, job.params, job.samples});
    Result result = run(config, *workload);
    samples.add_spread_to(result);
    write_json(text, result);
    for (const auto& [path, before] : inputs) {
      if (std::filesystem::is_other(path)) {
        throw InputError(path, "a study cannot depend on a pipe or a device");
      }
      if (before != fingerprint_of_file(path))
        throw InputError(path, "it changed while it was read");
    }
    return {std::move(text).str()};
  } catch (const std::bad_alloc&) {
    return {.failure = "out of memory"};
  } catch (const std::exception& error) {
    return {.failure = error.what()};
  }
}

void run_jobs(const std::vector<Job>& jobs, const PointStore& store, const ChildLimits& limits,
              std::ostream& log) {
  fingerprint_of_build();  // It is computed once here, and the children inherit it.
  StudyProgress progress(log, jobs.size());
  std::size_t done = 0;
  std::size_t failed = 0;
  const auto run_one = [&](std::size_t index) { return run_and_save(jobs[index], store); };
  run_in_children(jobs.size(), run_one, limits, [&](std::size_t index, const ChildOutcome& child) {
    const Job& job = jobs[index];
    if (child.succeeded && !child.output.empty()) {
      const char* advice =
          store.is_kept() ? "\n  The finished points are kept; the same command resumes." : "";
      throw InputError("the study stopped", child.output + advice);
    }
    if (!child.succeeded && !store.find(job)) {
      store.save(job, first_inputs(job), {.failure = child.output});
    }
    failed += child.succeeded ? 0 : 1;
    progress.show(++done, failed);
  });
}

}  // namespace millrace
