#include "sim/io/files/file_guard.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <map>
#include <optional>
#include <set>

#include "sim/io/errors.hpp"

namespace millrace {

namespace fs = std::filesystem;

// What the names of one file have in common: the place for all but hard links, and the inode once
// the file exists.
struct FileIdentity {
  fs::path place;
  std::optional<std::pair<dev_t, ino_t>> inode;
};

// Files, each with a value, that are found under any of their names.
template <class Value>
class FileMap {
 public:
  void add(const FileIdentity& file, Value value) {
    by_place_.try_emplace(file.place, std::move(value));
    if (file.inode) places_[*file.inode] = file.place;
  }

  const Value* find(const FileIdentity& file) const {
    if (const auto found = by_place_.find(file.place); found != by_place_.end())
      return &found->second;
    const auto link = file.inode ? places_.find(*file.inode) : places_.end();
    // The inode of a file that has been replaced since may have gone to another.
    std::error_code gone;
    if (link == places_.end() || !fs::equivalent(link->second, file.place, gone)) return nullptr;
    return &by_place_.at(link->second);
  }

  const std::map<fs::path, Value>& by_place() const { return by_place_; }

 private:
  std::map<fs::path, Value> by_place_;
  std::map<std::pair<dev_t, ino_t>, fs::path> places_;
};

namespace {

// Nothing for a pipe, a device or a folder.
std::optional<FileIdentity> identity_of(const fs::path& file) {
  FileIdentity identity;
  if (struct stat status{}; stat(file.c_str(), &status) == 0) {
    if (!S_ISREG(status.st_mode)) return std::nullopt;
    identity.inode = {status.st_dev, status.st_ino};
  }
  std::error_code unreachable;
  identity.place = fs::weakly_canonical(fs::absolute(end_of_links(file), unreachable), unreachable);
  if (identity.place.empty()) return std::nullopt;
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
  std::set<std::string> cleared_inputs;  // a study opens the same few files for every point
};

FileGuard::Files* FileGuard::active_ = nullptr;

FileGuard::FileGuard() : files_(std::make_unique<Files>()) {
  active_ = files_.get();
}

FileGuard::~FileGuard() {
  active_ = nullptr;
}

void FileGuard::note_input(const fs::path& file) {
  if (active_ == nullptr || active_->cleared_inputs.contains(file.native())) return;
  if (const std::optional<FileIdentity> identity = identity_of(file)) {
    // It is kept first, so that the file stays safe from a caller that survives the error.
    active_->inputs.add(*identity, file);
    if (const Output* output = active_->outputs.find(*identity)) refuse_to_replace(*output, file);
  }
  active_->cleared_inputs.insert(file.native());
}

void FileGuard::claim(const Output& output) {
  if (active_ == nullptr) return;
  check_unused(output);
  if (const auto identity = identity_of(output.file)) active_->outputs.add(*identity, output);
}

std::vector<Output> FileGuard::claims() {
  std::vector<Output> all;
  if (active_ == nullptr) return all;
  for (const auto& [place, output] : active_->outputs.by_place())
    all.push_back({output.flag, place});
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
