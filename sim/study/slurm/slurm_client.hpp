#pragma once

#include <string>
#include <vector>

namespace millrace {

// These functions run Slurm's own commands. Each throws an InputError with what the command said if
// it fails. An array is named by its id, with ";CLUSTER" if sbatch sent it to another cluster.

// Returns the most tasks that the local cluster takes in one array.
std::size_t largest_array();

// An array that sbatch has taken, or has refused for a cause that may pass or that a smaller array
// may avoid.
struct Submission {
  enum class Status {
    accepted,
    too_large,     // the cluster takes no array of this size
    user_limit,    // the user has too many jobs in the queue; each task counts as one
    shared_limit,  // a group, an account or the cluster has too many
  };
  Status status;
  std::string text;  // the array, or what sbatch said
};
Submission submit(const std::vector<std::string>& arguments);

struct QueuedArray {
  std::string array;
  std::vector<std::string> reasons;  // why tasks of it do not run, in Slurm's words
};
// Returns the arrays that still have a waiting or running task. Each is looked for on its own
// cluster.
std::vector<QueuedArray> queued_among(const std::vector<std::string>& arrays);
// Tells whether the user has a job on any cluster to which sbatch may send one with these options.
bool has_any_job(const std::vector<std::string>& sbatch_options);

// Returns the commands that a user would type to cancel these arrays.
std::string cancel_command(const std::vector<std::string>& arrays);

}  // namespace millrace
