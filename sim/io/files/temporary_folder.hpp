#pragma once

#include <optional>
#include <string>

#include "sim/io/process/interrupts.hpp"

namespace millrace {

// A new folder in $TMPDIR. It vanishes with this object, or when an interrupt ends the program.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const std::string& path() const { return path_; }

 private:
  std::string path_;
  std::optional<OnInterrupt> removal_;
};

}  // namespace millrace
