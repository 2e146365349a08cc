#include "sim/io/files/catalog.hpp"

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <cstdlib>

#include "sim/io/errors.hpp"
#include "sim/io/files/file_guard.hpp"
#include "sim/io/json/json_file.hpp"

namespace millrace {
namespace {

namespace fs = std::filesystem;

// An installed program finds its data relative to its own path, so the whole prefix may be moved.
fs::path data_folder() {
  const char* chosen = std::getenv("MILLRACE_DATA");
  if (chosen != nullptr && *chosen != 0) return chosen;
  std::error_code absent;
  const fs::path program = fs::read_symlink("/proc/self/exe", absent);
  fs::path installed = (program.parent_path() / MILLRACE_INSTALLED_DATA).lexically_normal();
  if (fs::is_directory(installed, absent)) return installed;
  return fs::is_directory(MILLRACE_SOURCE_DATA, absent) ? MILLRACE_SOURCE_DATA : installed;
}

}  // namespace

std::vector<std::string> Catalog::names() const {
  std::vector<std::string> found;
  std::error_code no_folder;
  for (const auto& entry : fs::directory_iterator(data_folder() / folder, no_folder)) {
    const fs::path& path = entry.path();
    if (path.extension() == ".json") found.push_back(path.stem().string());
  }
  std::ranges::sort(found);
  return found;
}

fs::path Catalog::path_of(const std::string& shipped_name) const {
  return data_folder() / folder / (shipped_name + ".json");
}

fs::path Catalog::resolve(const std::string& name, const std::string& where,
                          const fs::path& base) const {
  const std::vector<std::string> shipped = names();
  const bool is_shipped = std::ranges::binary_search(shipped, name);
  fs::path path = is_shipped ? path_of(name) : base / name;
  std::error_code ignored;
  if (!name.empty() && !file_of_folder.empty() && fs::is_directory(path, ignored)) {
    path /= file_of_folder;
    if (!fs::exists(path, ignored))
      throw InputError(where, "the folder '" + name + "' has no " + std::string(file_of_folder));
  }
  if (is_shipped || (!name.empty() && fs::exists(path, ignored))) {
    FileGuard::note_input(path);
    return path;
  }
  for (const std::string& each : shipped) {
    if (boost::iequals(each, trimmed(name))) return resolve(each, where);
  }
  if (name.find('/') != std::string::npos) {
    throw InputError(where, "there is no file '" + path.string() + "'");
  }
  if (shipped.empty()) {
    throw InputError(where,
                     "there is no file '" + name + "', and nothing is shipped in " +
                         (data_folder() / folder).string() +
                         "; MILLRACE_DATA can name the folder that holds configs and workloads");
  }
  throw InputError(where, unknown_name(kind, name, shipped) + ", or the path of a file");
}

std::string Catalog::description_of(const std::string& name) const {
  const std::optional<Node> description = read_document(resolve(name, name)).find("description");
  return description ? description->text() : "";
}

}  // namespace millrace
