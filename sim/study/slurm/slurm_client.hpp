#pragma once

#include <string>
#include <vector>

namespace millrace {

// Slurm's own commands. Each throws an InputError with what the command said if it fails. An array
// goes by its id, with ";CLUSTER" if sbatch sent it to another cluster.

// The most tasks that the local cluster takes in one array.
std::size_t largest_array();

// An array that sbatch has taken, or has refused for a cause that may pass or that a smaller array
// may avoid.
struct Submission {
  enum class Status {
    accepted,
    too_large,     // for the cluster that it went to
    user_limit,    // on the user's jobs in the queue, of which each task is one
    shared_limit,  // on those of a group, an account or the cluster
  };
  Status status;
  std::string text;  // the array, or what sbatch said
};
Submission submit(const std::vector<std::string>& arguments);

struct QueuedArray {
  std::string array;
  std::vector<std::string> reasons;  // why tasks of it do not run, in Slurm's words
};
// Those that still have a task that waits or runs. Each is looked for on its own cluster.
std::vector<QueuedArray> queued_among(const std::vector<std::string>& arrays);
// Whether the user has any job where sbatch, with these options, may send one.
bool has_any_job(const std::vector<std::string>& sbatch_options);

// The shell commands that stop these arrays.
std::string cancel_command(const std::vector<std::string>& arrays);

}  // namespace millrace
