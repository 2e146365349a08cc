#pragma once

#include <filesystem>
#include <map>

#include "sim/io/files/file_descriptor.hpp"
#include "sim/study/sweep/job.hpp"

namespace millrace {

// The fingerprint of each file that a simulation read, by its absolute path.
using Inputs = std::map<std::string, std::string>;

struct JobOutcome {
  std::string result;  // the text of its result.json
  std::string failure;
};

// A study's output folder. `points/` holds the results. For each, `records/` holds the fingerprints
// of the program, the inputs and the result; a result is reused only while all of them match.
class PointStore {
 public:
  explicit PointStore(std::filesystem::path folder, bool is_kept = true)
      : folder_(std::move(folder)), is_kept_(is_kept) {}

  const std::filesystem::path& folder() const { return folder_; }
  // A folder that is kept outlasts the command, so that the study can be resumed.
  bool is_kept() const { return is_kept_; }
  // The path is relative to folder().
  static std::string result_file(const Job& job) { return "points/" + job.name + ".json"; }

  // Throws if `file` is an input of the command, or the file of another of its flags.
  void check_unused(const std::filesystem::path& file) const;
  // Checks the result file and the record file of each job in the same way.
  void check_unused(const std::vector<Job>& jobs) const;
  // Makes the folders, and removes all that earlier runs left of these jobs.
  void prepare(const std::vector<Job>& jobs) const;
  void save(const Job& job, const Inputs& inputs, const JobOutcome& outcome) const;
  // Returns nothing if the job has not run, or if its outcome is stale or damaged. The files that
  // were read for it, by whichever process, count as inputs of this command.
  std::optional<JobOutcome> find(const Job& job) const;
  // Counts the jobs that have a record, stale or not.
  std::size_t count_recorded(const std::vector<Job>& jobs) const;

 private:
  std::filesystem::path record_file(const Job& job) const;

  std::filesystem::path folder_;
  bool is_kept_;
};

// Makes shards that end together take turns to write the table, so that the last has every row.
class TableLock {
 public:
  explicit TableLock(const PointStore& store);

 private:
  FileDescriptor file_;
};

// Returns the one input that is known before a job runs, which is its workload.
Inputs first_inputs(const Job& job);

}  // namespace millrace
