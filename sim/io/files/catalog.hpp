#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace millrace {

// The files of one kind that come with the program.
struct Catalog {
  std::string_view kind;
  std::string_view folder;
  std::string_view
      file_of_folder;  // Unless this is empty, a folder stands for its file of this name.

  std::vector<std::string> names() const;
  std::filesystem::path path_of(const std::string& shipped_name) const;
  // Finds the file of a shipped name, or else of a path relative to `base`. If there is none, the
  // message names `where`. The file counts as an input from here on, even if an override or
  // `exclude` leaves it unread.
  std::filesystem::path resolve(const std::string& name, const std::string& where,
                                const std::filesystem::path& base = {}) const;
  std::string description_of(const std::string& name) const;
};

inline constexpr Catalog config_catalog{"config", "configs/soc"};
inline constexpr Catalog device_catalog{"DRAM device", "configs/dram"};
inline constexpr Catalog workload_catalog{"workload", "workloads", "config.json"};
inline constexpr Catalog study_catalog{"study", "configs/studies"};

}  // namespace millrace
