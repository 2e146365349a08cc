#pragma once

#include <filesystem>
#include <functional>

#include "sim/io/files/file_guard.hpp"

namespace millrace {

// While this object lives, its listener is told of each file that open_for_reading() is about to
// open. That is how a study learns what a workload depends on without knowing any format. A reader
// that opens a file by other means calls note() itself, which tells the FileGuard too.
class OpenedFiles {
 public:
  using Listener = std::function<void(const std::filesystem::path&)>;

  explicit OpenedFiles(Listener listener) { listener_ = std::move(listener); }
  OpenedFiles(const OpenedFiles&) = delete;
  OpenedFiles& operator=(const OpenedFiles&) = delete;
  ~OpenedFiles() { listener_ = nullptr; }

  static void note(const std::filesystem::path& path) {
    if (listener_) listener_(path);
    FileGuard::note_input(path);
  }

 private:
  static inline Listener listener_;
};

}  // namespace millrace
