#include "sim/input/catalog.hpp"

#include <algorithm>
#include <cstdlib>

#include "sim/input/errors.hpp"
#include "sim/input/node.hpp"
#include "sim/input/text_file.hpp"

namespace millrace {
namespace {

namespace fs = std::filesystem;

fs::path data_folder() {
  const char* chosen = std::getenv("MILLRACE_DATA");
  return chosen != nullptr ? chosen : MILLRACE_DATA_DIR;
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

fs::path Catalog::resolve(const std::string& name, const std::string& where,
                          const fs::path& base) const {
  const std::vector<std::string> shipped = names();
  if (std::ranges::binary_search(shipped, name)) return data_folder() / folder / (name + ".json");
  fs::path path = base / name;
  std::error_code ignored;
  if (!name.empty() && fs::exists(path, ignored)) return path;
  if (name.find('/') != std::string::npos) {
    throw InputError(where, "there is no file '" + path.string() + "'");
  }
  throw InputError(where, unknown_name(kind, name, shipped) + ", or the path of a file");
}

std::string Catalog::description_of(const std::string& name) const {
  TextFile file(resolve(name, name));
  const Node document(parse_json(file.rest(), file.name()), file.name());
  const std::optional<Node> description = document.find("description");
  return description ? description->text() : "";
}

}  // namespace millrace
