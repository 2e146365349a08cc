#include "sim/report/output_file.hpp"

#include <unistd.h>

#include <cstring>
#include <fstream>
#include <iostream>

#include "sim/input/errors.hpp"

namespace millrace {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail(const std::string& name, const std::string& cause) {
  throw InputError(name, "cannot write: " + cause);
}

// A pipe or a device cannot be replaced.
bool is_stream(const fs::path& path) {
  std::error_code ignored;
  return fs::is_other(path, ignored);
}

void write_all(std::ostream& out, const std::string& name,
               const std::function<void(std::ostream&)>& write) {
  if (out) write(out);
  if (!out.flush()) fail(name, std::strerror(errno));
}

}  // namespace

void check_writable(const fs::path& path) {
  if (path == "-" || is_stream(path)) return;
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) fail(path.string(), "this is a folder");
  const fs::path folder = (path.has_parent_path() ? path.parent_path() : ".") / ".";
  if (access(folder.c_str(), W_OK) != 0) fail(path.string(), std::strerror(errno));
}

void write_file(const fs::path& path, const std::function<void(std::ostream&)>& write) {
  if (path == "-") {
    write_all(std::cout, "standard output", write);
    return;
  }
  if (is_stream(path)) {
    std::ofstream out(path, std::ios::binary);
    write_all(out, path.string(), write);
    return;
  }

  std::error_code error;
  const fs::path target = fs::is_symlink(path, error) ? fs::weakly_canonical(path, error) : path;
  const fs::path draft = target.string() + ".draft" + std::to_string(getpid());
  try {
    std::ofstream out(draft, std::ios::binary);
    write_all(out, path.string(), write);
    out.close();
    if (!out) fail(path.string(), std::strerror(errno));
    fs::rename(draft, target, error);
    if (error) fail(path.string(), error.message());
  } catch (...) {
    fs::remove(draft, error);
    throw;
  }
}

}  // namespace millrace
