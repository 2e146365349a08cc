#include "sim/study/sweep/point_store.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <nlohmann/json.hpp>
#include <set>
#include <sstream>

#include "sim/io/errors.hpp"
#include "sim/io/files/file_guard.hpp"
#include "sim/io/files/output_file.hpp"
#include "sim/io/json/document.hpp"
#include "sim/study/sweep/fingerprint.hpp"

namespace millrace {
namespace {

namespace fs = std::filesystem;

std::string content_of(const fs::path& path) {
  std::ostringstream content;
  content << std::ifstream(path, std::ios::binary).rdbuf();
  return std::move(content).str();
}

std::set<std::string> names_of(const std::vector<Job>& jobs) {
  std::set<std::string> names;
  for (const Job& job : jobs) names.insert(job.name);
  return names;
}

// A process that is killed in write_file() may leave NAME.json.draftPID.
void remove_drafts(const fs::path& folder, const std::set<std::string>& names) {
  constexpr std::string_view draft = ".draft";
  std::error_code ignored;
  for (const fs::path& path : fs::directory_iterator(folder, ignored)) {
    const std::string extension = path.extension();
    if (!extension.starts_with(draft) || !names.contains(path.stem().stem())) continue;
    const std::optional<double> writer = amount_of(extension.substr(draft.size()));
    if (writer && kill(static_cast<pid_t>(*writer), 0) != 0) fs::remove(path, ignored);
  }
}

// A workload that names no other file may have moved. One that names others may not, since its
// relative paths would then lead elsewhere.
bool are_inputs_unchanged(const Job& job, const Json& record) {
  if (record.at("workload_sha256") != fingerprint_of_file(job.workload)) return false;
  const Json& others = record.at("other_files");
  if (!others.empty() && record.at("workload") != fs::absolute(job.workload).string()) return false;
  for (const auto& file : others.items()) FileGuard::note_input(file.key());
  for (const auto& file : others.items()) {
    if (file.value() != fingerprint_of_file(file.key())) return false;
  }
  return true;
}

}  // namespace

Inputs first_inputs(const Job& job) {
  return {{fs::absolute(job.workload), fingerprint_of_file(job.workload)}};
}

fs::path PointStore::record_file(const Job& job) const {
  return folder_ / "records" / (job.name + ".json");
}

void PointStore::check_unused(const fs::path& file) const {
  FileGuard::check_unused({"--out " + folder_.string(), file});
}

void PointStore::check_unused(const std::vector<Job>& jobs) const {
  for (const Job& job : jobs) {
    check_unused(folder_ / result_file(job));
    check_unused(record_file(job));
  }
}

void PointStore::prepare(const std::vector<Job>& jobs) const {
  std::error_code error;
  for (const char* part : {"records", "points"}) {
    fs::create_directories(folder_ / part, error);
    if (error) throw InputError((folder_ / part).string(), "cannot write: " + error.message());
    remove_drafts(folder_ / part, names_of(jobs));
  }
  for (const Job& job : jobs) {
    check_writable(folder_ / result_file(job));
    fs::remove(record_file(job), error);
  }
}

void PointStore::save(const Job& job, const Inputs& inputs, const JobOutcome& outcome) const {
  const std::string workload = fs::absolute(job.workload);
  Inputs others = inputs;
  others.erase(workload);
  Json record{{"build_sha256", fingerprint_of_build()},
              {"workload", workload},
              {"workload_sha256", inputs.at(workload)},
              {"other_files", others}};
  if (outcome.failure.empty()) {
    write_file(folder_ / result_file(job), [&](std::ostream& out) { out << outcome.result; });
    record["result_sha256"] = fingerprint_of_text(outcome.result);
  } else {
    record["failure"] = outcome.failure;
    std::error_code absent;
    fs::remove(folder_ / result_file(job), absent);
  }
  write_file(record_file(job), [&](std::ostream& out) { write_document(out, record); });
}

std::optional<JobOutcome> PointStore::find(const Job& job) const {
  const Json record = Json::parse(content_of(record_file(job)), nullptr, false);
  if (!record.is_object()) return std::nullopt;
  try {
    if (record.at("build_sha256") != fingerprint_of_build() || !are_inputs_unchanged(job, record)) {
      return std::nullopt;
    }
    if (record.contains("failure")) return JobOutcome{.failure = record.at("failure")};
    JobOutcome outcome{content_of(folder_ / result_file(job))};
    if (record.at("result_sha256") != fingerprint_of_text(outcome.result)) return std::nullopt;
    return outcome;
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

std::size_t PointStore::count_recorded(const std::vector<Job>& jobs) const {
  const std::set<std::string> names = names_of(jobs);
  std::size_t count = 0;
  std::error_code ignored;
  for (const fs::path& path : fs::directory_iterator(folder_ / "records", ignored)) {
    count += names.count(path.stem());
  }
  return count;
}

// Where the file system has no locks, the shards go on without.
TableLock::TableLock(const PointStore& store)
    : file_(open((store.folder() / "records/lock").c_str(), O_RDWR | O_CREAT, 0666)) {
  flock(file_.number(), LOCK_EX);
}

}  // namespace millrace
