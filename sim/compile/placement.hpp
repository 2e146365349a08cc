#pragma once

#include <memory>

#include "sim/workload/workload.hpp"

namespace millrace {

// Gives tensors their addresses, for the whole run.
class Placement {
 public:
  explicit Placement(const MemoryMap& memories);
  ~Placement();

  // Pinned tensors first, and those may overlap each other. The rest go to the first gap.
  void place(const Declarations& tensors);
  // The largest gap that tensors leave.
  AddressRange room(MemoryId memory) const { return rooms_[memory]; }

 private:
  struct Space;

  MemoryId find_memory(const Tensor& tensor) const;
  void pin(Tensor& tensor);
  void allocate(Tensor& tensor);
  void measure_room(MemoryId memory);

  const MemoryMap& memories_;
  std::vector<Space> spaces_;
  std::vector<AddressRange> rooms_;
};

}  // namespace millrace
