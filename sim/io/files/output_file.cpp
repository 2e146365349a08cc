#include "sim/io/files/output_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <charconv>
#include <cstring>
#include <optional>
#include <utility>

#include "sim/io/errors.hpp"
#include "sim/io/files/file_descriptor.hpp"
#include "sim/io/files/file_guard.hpp"
#include "sim/io/process/interrupts.hpp"

namespace millrace {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail(const fs::path& path, int error) {
  throw InputError(path == "-" ? "standard output" : path.string(),
                   std::string("cannot write: ") + std::strerror(error));
}

int checked(const fs::path& path, int status) {
  if (status < 0) fail(path, errno);
  return status;
}

// Unlike a file stream's buffer, this one remembers why a write failed.
class DescriptorBuffer : public std::streambuf {
 public:
  explicit DescriptorBuffer(int descriptor) : descriptor_(descriptor) { reset_buffer(); }

  int error() const { return error_; }

 private:
  void reset_buffer() { setp(bytes_.data(), bytes_.data() + bytes_.size()); }

  int sync() override {
    for (const char* at = pbase(); at < pptr() && error_ == 0;) {
      const ssize_t count = write(descriptor_, at, pptr() - at);
      if (count < 0 && errno != EINTR) error_ = errno;
      if (count > 0) at += count;
    }
    reset_buffer();
    return error_ == 0 ? 0 : -1;
  }

  int_type overflow(int_type next) override {
    if (sync() != 0) return traits_type::eof();
    return next == traits_type::eof() ? 0 : sputc(traits_type::to_char_type(next));
  }

  int descriptor_;
  std::vector<char> bytes_ = std::vector<char>(1U << 16U);
  int error_ = 0;
};

void write_all(int descriptor, const fs::path& path, const OutputFiles::Writer& write) {
  DescriptorBuffer buffer(descriptor);
  std::ostream out(&buffer);
  out.exceptions(std::ios::badbit);
  try {
    write(out);
    out.flush();
  } catch (...) {
    // The stream's exception has another type once it has passed through the simulation kernel.
    if (!out.bad()) throw;
  }
  if (out.bad()) fail(path, buffer.error() != 0 ? buffer.error() : EIO);
}

// Finds the descriptor behind a path such as /dev/stdout. The shell has opened it, perhaps to
// append to a file, which must not then be replaced.
std::optional<int> inherited_descriptor(const std::string& path) {
  if (path == "-" || path == "/dev/stdout") return STDOUT_FILENO;
  if (path == "/dev/stderr") return STDERR_FILENO;
  if (!path.starts_with("/dev/fd/") && !path.starts_with("/proc/self/fd/")) return std::nullopt;
  int number = -1;
  std::from_chars(&path[path.rfind('/') + 1], path.data() + path.size(), number);
  return number;
}

bool is_pipe_or_device(const fs::path& path) {
  std::error_code ignored;
  return fs::is_other(path, ignored);
}

fs::path folder_of(const fs::path& file) {
  return file.parent_path() / ".";
}

}  // namespace

// A draft is the temporary file that will replace an output. Where the file system allows, it has
// no name until it is whole, so a killed run leaves nothing.
class OutputFiles::Draft {
 public:
  Draft(const fs::path& path, std::size_t serial)
      : path_(path),
        target_(end_of_links(path)),
        name_(target_.string() + ".draft" + std::to_string(getpid()) +
              (serial == 0 ? "" : "-" + std::to_string(serial))),
        file_(create()) {}
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() {
    if (has_name_) unlink(name_.c_str());
  }

  void fill(const Writer& write) {
    if (struct stat old{}; stat(target_.c_str(), &old) == 0)
      fchmod(file_.number(), old.st_mode & 0777U);
    write_all(file_.number(), path_, write);
    // Some file systems find only now that they are full.
    if (fsync(file_.number()) != 0 && errno != EINVAL) fail(path_, errno);
  }

  void take_name() {
    FileGuard::check_not_input(path_);
    if (has_name_) return;
    const std::string handle = "/proc/self/fd/" + std::to_string(file_.number());
    checked(path_, linkat(AT_FDCWD, handle.c_str(), AT_FDCWD, name_.c_str(), AT_SYMLINK_FOLLOW));
    has_name_ = true;
  }

  void replace_target() {
    checked(path_, rename(name_.c_str(), target_.c_str()));
    has_name_ = false;
  }

 private:
  int create() {
    unlink(name_.c_str());  // an earlier process with this id may have left one
    if (access("/proc/self/fd", X_OK) == 0) {
      const int nameless = open(folder_of(target_).c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
      if (nameless >= 0) return nameless;
    }
    has_name_ = true;
    removal_.emplace([this] { unlink(name_.c_str()); });
    return checked(path_, open(name_.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666));
  }

  fs::path path_;  // as the user gave it
  fs::path target_;
  std::string name_;
  bool has_name_ = false;
  std::optional<OnInterrupt> removal_;
  FileDescriptor file_;
};

void check_writable(const fs::path& path) {
  if (inherited_descriptor(path) || is_pipe_or_device(path)) return;
  FileGuard::check_not_input(path);
  const fs::path target = end_of_links(path);
  std::error_code ignored;
  if (fs::is_directory(target, ignored)) fail(path, EISDIR);
  // A rename would replace even a file that its owner has protected.
  if (access(target.c_str(), W_OK) != 0 && errno != ENOENT) fail(path, errno);
  checked(path, access(folder_of(target).c_str(), W_OK));
}

OutputFiles::OutputFiles() = default;
OutputFiles::~OutputFiles() = default;

void OutputFiles::add(const fs::path& path, const Writer& write) {
  if (const std::optional<int> descriptor = inherited_descriptor(path)) {
    write_all(*descriptor, path, write);
  } else if (is_pipe_or_device(path)) {
    const FileDescriptor stream(checked(path, open(path.c_str(), O_WRONLY | O_CLOEXEC)));
    write_all(stream.number(), path, write);
  } else {
    check_writable(path);
    auto draft = std::make_unique<Draft>(path, drafts_.size());
    draft->fill(write);
    drafts_.push_back(std::move(draft));
  }
}

// Giving a draft its name may fail on a full disk, so all are named before any file is replaced.
void OutputFiles::commit() {
  const HeldInterrupts held;
  const auto drafts = std::exchange(drafts_, {});
  for (const auto& draft : drafts) draft->take_name();
  for (const auto& draft : drafts) draft->replace_target();
}

void write_file(const fs::path& path, const OutputFiles::Writer& write) {
  OutputFiles files;
  files.add(path, write);
  files.commit();
}

}  // namespace millrace
