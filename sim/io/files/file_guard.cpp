#include "sim/io/files/file_guard.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <map>
#include <optional>
#include <set>

#include "sim/io/errors.hpp"

namespace millrace {

namespace fs = std::filesystem;

// Identifies a file under any of its names. Only hard links differ in their canonical path, and
// they share the inode, which is known once the file exists.
struct FileIdentity {
  fs::path canonical;
  std::optional<std::pair<dev_t, ino_t>> inode;
};

// A map from files to values that finds a file under any of its names.
template <class Value>
class FileMap {
 public:
  void add(const FileIdentity& file, Value value) {
    by_path_.try_emplace(file.canonical, std::move(value));
    if (file.inode) paths_[*file.inode] = file.canonical;
  }

  const Value* find(const FileIdentity& file) const {
    if (const auto found = by_path_.find(file.canonical); found != by_path_.end())
      return &found->second;
    const auto link = file.inode ? paths_.find(*file.inode) : paths_.end();
    // The inode of a file that has been replaced since may have gone to another.
    std::error_code gone;
    if (link == paths_.end() || !fs::equivalent(link->second, file.canonical, gone)) return nullptr;
    return &by_path_.at(link->second);
  }

  const std::map<fs::path, Value>& by_path() const { return by_path_; }

 private:
  std::map<fs::path, Value> by_path_;
  std::map<std::pair<dev_t, ino_t>, fs::path> paths_;
};

namespace {

// A pipe, a device or a folder has no identity.
std::optional<FileIdentity> identity_of(const fs::path& file) {
  FileIdentity identity;
  if (struct stat status{}; stat(file.c_str(), &status) == 0) {
    if (!S_ISREG(status.st_mode)) return std::nullopt;
    identity.inode = {status.st_dev, status.st_ino};
  }
  std::error_code unreachable;
  identity.canonical =
      fs::weakly_canonical(fs::absolute(end_of_links(file), unreachable), unreachable);
  if (identity.canonical.empty()) return std::nullopt;
  return identity;
}

[[noreturn]] void refuse_to_replace(const Output& output, const fs::path& input) {
  throw InputError(output.flag,
                   fmt::format("it would replace {}, which this command reads; write elsewhere",
                               input.string()));
}

}  // namespace

struct FileGuard::Files {
  FileMap<fs::path> inputs;
  FileMap<Output> outputs;
  std::set<std::string> checked_inputs;  // a study opens the same few files for every point
};

FileGuard::Files* FileGuard::active_ = nullptr;

FileGuard::FileGuard() : files_(std::make_unique<Files>()) {
  active_ = files_.get();
}

FileGuard::~FileGuard() {
  active_ = nullptr;
}

void FileGuard::note_input(const fs::path& file) {
  if (active_ == nullptr || active_->checked_inputs.contains(file.native())) return;
  if (const std::optional<FileIdentity> identity = identity_of(file)) {
    // The input is recorded first, so that it stays safe even if a caller catches the error.
    active_->inputs.add(*identity, file);
    if (const Output* output = active_->outputs.find(*identity)) refuse_to_replace(*output, file);
  }
  active_->checked_inputs.insert(file.native());
}

void FileGuard::claim(const Output& output) {
  if (active_ == nullptr) return;
  check_unused(output);
  if (const auto identity = identity_of(output.file)) active_->outputs.add(*identity, output);
}

std::vector<Output> FileGuard::claims() {
  std::vector<Output> all;
  if (active_ == nullptr) return all;
  for (const auto& [canonical, output] : active_->outputs.by_path())
    all.push_back({output.flag, canonical});
  return all;
}

void FileGuard::check_unused(const Output& output) {
  const auto identity = active_ != nullptr ? identity_of(output.file) : std::nullopt;
  if (!identity) return;
  if (const fs::path* input = active_->inputs.find(*identity)) refuse_to_replace(output, *input);
  if (const Output* other = active_->outputs.find(*identity)) {
    throw InputError(output.flag,
                     fmt::format("{} writes {} too, so one of the two would be lost; write "
                                 "elsewhere",
                                 other->flag, other->file.string()));
  }
}

void FileGuard::check_not_input(const fs::path& file) {
  const auto identity = active_ != nullptr ? identity_of(file) : std::nullopt;
  if (const fs::path* input = identity ? active_->inputs.find(*identity) : nullptr)
    refuse_to_replace({file.string(), file}, *input);
}

fs::path end_of_links(const fs::path& path) {
  constexpr int most_links = 40;
  std::error_code error;
  fs::path target = path;
  for (int links = 0; links < most_links && fs::is_symlink(target, error); ++links) {
    target = target.parent_path() / fs::read_symlink(target, error);
  }
  return target;
}

}  // namespace millrace
