#include "tests/sim/support/scratch.hpp"

#include <unistd.h>

#include <fstream>
#include <sstream>

namespace millrace::test {
namespace {

namespace fs = std::filesystem;

struct Folder {
  Folder() {
    std::string pattern = fs::temp_directory_path() / "millrace-XXXXXX";
    if (mkdtemp(pattern.data()) == nullptr) throw std::runtime_error("cannot make " + pattern);
    path = pattern;
  }
  ~Folder() {
    std::error_code ignored;
    fs::remove_all(path, ignored);
  }

  fs::path path;
};

}  // namespace

const fs::path& scratch_folder() {
  static const Folder folder;
  return folder.path;
}

std::string write_scratch(const std::string& name, const std::string& content) {
  const fs::path path = scratch_folder() / name;
  fs::create_directories(path.parent_path());
  std::ofstream(path, std::ios::binary) << content;
  return path;
}

std::string scratch_json(const std::string& content) {
  static int written = 0;
  return write_scratch("file" + std::to_string(++written) + ".json", content);
}

std::string read_whole(const fs::path& path) {
  std::ostringstream content;
  content << std::ifstream(path, std::ios::binary).rdbuf();
  return content.str();
}

}  // namespace millrace::test
