#pragma once

#include "sim/cli/commands.hpp"
#include "sim/io/files/output_file.hpp"

namespace millrace {

// Commits `files` together with that of --json. Then the text goes to standard output, unless the
// JSON does.
void report(const Arguments& arguments, const std::string& text,
            const OutputFiles::Writer& write_json, OutputFiles&& files = {});

// A flag with the file that it names, if any.
struct NamedOutput {
  std::string flag;
  std::string path;
};

// The kinds of folder that --out makes. `sweep` and `check` both keep a study there.
enum class FolderKind { run, bench, study, comparison, none };

// Claims the files of --out, --json and `others` with the FileGuard, and makes the folder. Throws
// now if one cannot be written, or if the folder is of another kind.
void prepare_outputs(const Arguments& arguments, FolderKind kind = FolderKind::none,
                     std::vector<NamedOutput> others = {});

// Tells whether an output exists already, apart from what an earlier command of this kind left in
// --out.
bool may_replace_foreign_file(const Arguments& arguments, FolderKind kind,
                              std::vector<NamedOutput> others = {});

}  // namespace millrace
