#include "sim/io/files/temporary_folder.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <string_view>

#include "sim/io/errors.hpp"

namespace millrace {
namespace {

// The library's remove_all() allocates memory, which a signal handler must not.
void remove_tree(int parent, const char* name) {
  if (unlinkat(parent, name, 0) == 0) return;
  const int folder = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  if (folder < 0) return;
  alignas(dirent64) std::array<char, 4096> entries{};
  for (ssize_t size = 0; (size = getdents64(folder, entries.data(), entries.size())) > 0;) {
    for (ssize_t at = 0; at < size;) {
      const auto* entry = reinterpret_cast<const dirent64*>(&entries[at]);
      const std::string_view inner = entry->d_name;
      if (inner != "." && inner != "..") remove_tree(folder, entry->d_name);
      at += entry->d_reclen;
    }
  }
  close(folder);
  unlinkat(parent, name, AT_REMOVEDIR);
}

}  // namespace

TemporaryFolder::TemporaryFolder() {
  const char* base = std::getenv("TMPDIR");
  path_ = std::filesystem::path(base != nullptr ? base : "/tmp") / "millrace-XXXXXX";
  const HeldInterrupts held;
  if (mkdtemp(path_.data()) == nullptr) {
    throw InputError(path_, std::string("cannot write: ") + std::strerror(errno));
  }
  removal_.emplace([this] { remove_tree(AT_FDCWD, path_.c_str()); });
}

TemporaryFolder::~TemporaryFolder() {
  remove_tree(AT_FDCWD, path_.c_str());
}

}  // namespace millrace
