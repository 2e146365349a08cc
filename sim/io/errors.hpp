#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace millrace {

// The user's input or command line is wrong. `where` names a file with its key or line, or a flag.
class InputError : public std::runtime_error {
 public:
  InputError(const std::string& where, const std::string& message)
      : std::runtime_error(where + ": " + message) {}
};

// The simulation could not finish, or broke one of its invariants.
class SimulationError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The program worked, but what it was asked to check did not hold.
class CheckFailure : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Bytes did not arrive where the reference put them.
class VerificationError : public CheckFailure {
 public:
  explicit VerificationError(const std::string& message)
      : CheckFailure("--verify failed: " + message) {}
};

// Words the message for a name that is not allowed, such as "unknown key 'sise'; did you mean
// 'size'? Allowed: size, banks".
std::string unknown_name(std::string_view what, std::string_view name,
                         const std::vector<std::string>& allowed);

// Does the same where too many names are allowed to list them, and gives only the nearest few.
std::string unknown_among_many(std::string_view what, std::string_view name,
                               const std::vector<std::string>& allowed);

// Replaces the control characters in a user's text, which a terminal would obey, with '?'.
std::string printable(std::string_view text);

}  // namespace millrace
