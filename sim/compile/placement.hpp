#pragma once

#include <memory>

#include "sim/compile/footprint.hpp"
#include "sim/ir/workload.hpp"

namespace millrace {

// Gives tensors their addresses.
class Placement {
 public:
  explicit Placement(const MemoryMap& memories);
  ~Placement();

  // Pinned tensors first, and those may overlap each other. The rest go to the first gap.
  void place(const Declarations& tensors);
  // Puts one as near to an end of `part` of `memory` as it fits, so that the room between stays in
  // one piece. False if it does not fit, or would leave no gap of `spare`.
  bool try_place(Tensor& tensor, MemoryId memory, AddressRange part, Bytes spare = {});
  // For one that has no pinned address. Data hazards keep its room's next user waiting.
  void release(const Tensor& tensor);
  // `where` takes the blame if there is none of that name.
  MemoryId find_memory(const std::string& name, const std::string& where) const;
  // The largest gap that tensors leave in `part` of `memory`.
  AddressRange room(MemoryId memory, AddressRange part) const;
  const Footprint& footprint(MemoryId memory) const;

 private:
  struct Space;

  void pin(Tensor& tensor);
  void allocate(Tensor& tensor);
  void occupy(Tensor& tensor, MemoryId memory, Address address);
  void vacate(const Tensor& tensor);
  // Aligned, and by address.
  std::vector<AddressRange> gaps(MemoryId memory, AddressRange part) const;

  const MemoryMap& memories_;
  std::vector<Space> spaces_;
};

}  // namespace millrace
