#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

namespace millrace {

// A file that a command is to write, with the flag that names it, such as "--out results".
struct Output {
  std::string flag;
  std::filesystem::path file;
};

// While it lives, no output may be a file that is read, or the file of another output, under any
// name or link. Whichever of the two comes second throws an InputError. Child processes inherit
// what it knows. Pipes and devices are not its concern, since nothing replaces them.
class FileGuard {
 public:
  FileGuard();
  FileGuard(const FileGuard&) = delete;
  FileGuard& operator=(const FileGuard&) = delete;
  ~FileGuard();

  // Every file that open_for_reading() opens or a Catalog resolves comes here.
  static void note_input(const std::filesystem::path& file);
  // Announces an output, so that a later read of it is refused too.
  static void claim(const Output& output);
  // The outputs that were claimed, with absolute paths.
  static std::vector<Output> claims();
  // As claim(), without keeping it, for files of which there are many.
  static void check_unused(const Output& output);
  // Every file that is about to be replaced comes here, whether or not it was claimed.
  static void check_not_input(const std::filesystem::path& file);

  // While this lives, reads do not count. It is for a file that is read in order to be rewritten.
  class Pause;

 private:
  struct Files;

  std::unique_ptr<Files> files_;
  static Files* active_;
};

class FileGuard::Pause {
 public:
  Pause() : paused_(active_) { active_ = nullptr; }
  Pause(const Pause&) = delete;
  Pause& operator=(const Pause&) = delete;
  ~Pause() { active_ = paused_; }

 private:
  Files* paused_;
};

// The end of a path's symbolic links, which need not exist yet. In a loop it is still a link.
std::filesystem::path end_of_links(const std::filesystem::path& path);

}  // namespace millrace
