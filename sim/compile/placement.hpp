#pragma once

#include <memory>

#include "sim/workload/workload.hpp"

namespace millrace {

// Gives tensors their addresses.
class Placement {
 public:
  explicit Placement(const MemoryMap& memories);
  ~Placement();

  // Pinned tensors first, and those may overlap each other. The rest go to the first gap.
  void place(const Declarations& tensors);
  // For one that place() allocated. Data hazards keep its room's next user waiting.
  void release(const Tensor& tensor);
  // `where` takes the blame if there is none of that name.
  MemoryId find_memory(const std::string& name, const std::string& where) const;
  // The largest gap that tensors leave.
  AddressRange room(MemoryId memory) const { return rooms_[memory]; }

 private:
  struct Space;

  void pin(Tensor& tensor);
  void allocate(Tensor& tensor);
  void measure_room(MemoryId memory);

  const MemoryMap& memories_;
  std::vector<Space> spaces_;
  std::vector<AddressRange> rooms_;
};

}  // namespace millrace
