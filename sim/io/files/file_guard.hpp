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

// While the guard lives, no output may be a file that is read, or the file of another output, under
// any name or link. Whichever of the two uses comes second throws an InputError. Child processes
// inherit what the guard knows. It ignores pipes and devices, since nothing replaces them.
class FileGuard {
 public:
  FileGuard();
  FileGuard(const FileGuard&) = delete;
  FileGuard& operator=(const FileGuard&) = delete;
  ~FileGuard();

  // Records an input. open_for_reading() and Catalog::resolve() call it for every file.
  static void note_input(const std::filesystem::path& file);
  // Announces an output, so that a later read of it is refused too.
  static void claim(const Output& output);
  // Returns the claimed outputs, with absolute paths.
  static std::vector<Output> claims();
  // Checks an output as claim() does but does not record it, for files of which there are many.
  static void check_unused(const Output& output);
  // OutputFiles calls this before it replaces any file, claimed or not.
  static void check_not_input(const std::filesystem::path& file);

  // While a Pause lives, reads are not recorded, so that a file can be read and then rewritten.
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

// Follows a path's symbolic links to their target, which need not exist yet. If the links form a
// loop, the result is still a link.
std::filesystem::path end_of_links(const std::filesystem::path& path);

}  // namespace millrace
