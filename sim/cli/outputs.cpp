#include "sim/cli/outputs.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "sim/io/errors.hpp"
#include "sim/io/files/file_guard.hpp"

namespace millrace {
namespace {

namespace fs = std::filesystem;

// Every kind of folder has this file, so two kinds cannot share a folder.
constexpr const char* report_name = "report.html";

struct FolderLayout {
  FolderKind kind;
  const char* writer;
  std::vector<std::string> entries;  // besides the report; a folder ends with a slash
};

const std::vector<FolderLayout> folder_layouts{
    {FolderKind::run, "`run`", {"result.json", "ops.csv", "timeline.json"}},
    {FolderKind::bench, "`bench`", {"bench.json", "bench.csv"}},
    {FolderKind::study, "`sweep` or `check`", {"results.csv", "points/", "records/"}},
    {FolderKind::comparison, "`compare`", {"compare.json", "compare.csv"}}};

const FolderLayout& layout_of(FolderKind kind) {
  return *std::ranges::find(folder_layouts, kind, &FolderLayout::kind);
}

bool is_present(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

std::vector<std::string> entries_in(const fs::path& folder, const FolderLayout& layout) {
  std::vector<std::string> found = layout.entries;
  std::erase_if(found, [&folder](const std::string& name) { return !is_present(folder / name); });
  return found;
}

// One entry alone may be a user's own file, or a --json. Two show which command wrote the folder.
constexpr std::size_t identifying_entries = 2;

void check_folder_kind(const std::string& folder, FolderKind kind) {
  const bool has_foreign_report =
      is_present(fs::path(folder) / report_name) && entries_in(folder, layout_of(kind)).empty();
  for (const FolderLayout& other : folder_layouts) {
    std::vector<std::string> found = entries_in(folder, other);
    if (has_foreign_report) found.emplace_back(report_name);
    if (other.kind == kind || found.size() < identifying_entries) continue;
    throw InputError("--out " + folder,
                     fmt::format("this folder holds the output of {} ({}), whose {} would be "
                                 "lost; name another folder",
                                 other.writer, fmt::join(found, ", "), report_name));
  }
}

std::vector<Output> files_of_folder(const std::string& folder, FolderKind kind) {
  if (folder.empty()) return {};
  std::vector<Output> files;
  for (const std::string& name : layout_of(kind).entries) {
    if (!name.ends_with('/')) files.push_back({"--out " + folder, fs::path(folder) / name});
  }
  files.push_back({"--out " + folder, fs::path(folder) / report_name});
  return files;
}

std::vector<Output> files_of_flags(const Arguments& arguments, std::vector<NamedOutput> others) {
  others.push_back({"--json", arguments.json});
  std::vector<Output> files;
  for (const auto& [flag, path] : others) {
    if (path.empty()) continue;
    files.push_back({fmt::format("{} {}", flag, path), path == "-" ? "/dev/stdout" : path});
  }
  return files;
}

}  // namespace

void report(const Arguments& arguments, const std::string& text,
            const OutputFiles::Writer& write_json, OutputFiles&& files) {
  const bool prints_json = arguments.json == "-";
  if (!prints_json && !arguments.json.empty()) files.add(arguments.json, write_json);
  files.commit();
  write_file("-", prints_json ? write_json : [&](std::ostream& out) { out << text; });
}

void prepare_outputs(const Arguments& arguments, FolderKind kind, std::vector<NamedOutput> others) {
  std::vector<Output> outputs = files_of_folder(arguments.out, kind);
  std::ranges::move(files_of_flags(arguments, std::move(others)), std::back_inserter(outputs));
  for (const Output& output : outputs) FileGuard::claim(output);
  if (!arguments.out.empty()) {
    std::error_code error;
    fs::create_directories(arguments.out, error);
    if (error) throw InputError("--out " + arguments.out, error.message());
    check_folder_kind(arguments.out, kind);
  }
  for (const Output& output : outputs) check_writable(output.file);
}

bool may_replace_foreign_file(const Arguments& arguments, FolderKind kind,
                              std::vector<NamedOutput> others) {
  std::vector<Output> outputs = files_of_flags(arguments, std::move(others));
  if (entries_in(arguments.out, layout_of(kind)).size() < identifying_entries)
    std::ranges::move(files_of_folder(arguments.out, kind), std::back_inserter(outputs));
  return std::ranges::any_of(outputs, [](const Output& output) {
    std::error_code ignored;
    return output.file != "/dev/stdout" && fs::is_regular_file(output.file, ignored);
  });
}

}  // namespace millrace
