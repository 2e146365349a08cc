#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <ostream>
#include <vector>

namespace millrace {

// Throws InputError if the file cannot be created, or is one that the command has read. Commands
// call it before they simulate, so that no run is wasted.
void check_writable(const std::filesystem::path& path);

// Files that replace their predecessors together or not at all. A pipe or a device is written at
// once, and so is "-", which is standard output. Any failure is an InputError.
class OutputFiles {
 public:
  using Writer = std::function<void(std::ostream&)>;

  OutputFiles();
  OutputFiles(const OutputFiles&) = delete;
  OutputFiles& operator=(const OutputFiles&) = delete;
  ~OutputFiles();

  // The first write that fails ends `write` with an exception.
  void add(const std::filesystem::path& path, const Writer& write);
  // Nothing is replaced before this.
  void commit();

 private:
  class Draft;

  std::vector<std::unique_ptr<Draft>> drafts_;
};

// Writes and commits a single file.
void write_file(const std::filesystem::path& path, const OutputFiles::Writer& write);

}  // namespace millrace
