#pragma once

#include <vector>

#include "models/kit/tlm/payload.hpp"

namespace millrace {

// Stands in for an initiator's payload on the way to the target. It borrows the original's
// extensions, so the target meets the very objects that the initiator set.
class RequestCopy : public Payload {
 public:
  RequestCopy(Payload& original, tlm::tlm_mm_interface& manager);

  // Copies the data and the byte enables too. Until then it shares the original's.
  void own_arrays();
  // Hands the status, the data of a read and all extensions to the original.
  void answer(Payload& original);
  // Goes on without the original, with clones of those extensions that have any. It must own its
  // arrays.
  void detach();

 private:
  void return_data(Payload& original) const;
  void return_extensions(Payload& original);

  std::vector<unsigned char> data_, byte_enables_;
  std::vector<tlm::tlm_extension_base*> borrowed_;  // by extension number
};

}  // namespace millrace
