#pragma once

#include <vector>

#include "models/kit/tlm/payload.hpp"

namespace millrace {

// Stands in for an initiator's payload on the way to the target. It borrows the original's
// extensions, so the target meets the very objects that the initiator set.
class RequestCopy : public Payload {
 public:
  RequestCopy(Payload& original, tlm::tlm_mm_interface& manager);

  // Copies the data and the byte enables, which until then are shared with the original.
  void own_arrays();
  // Hands the status, the data of a read and all extensions to the original.
  void answer(Payload& original);
  // Cuts the tie to the original, and keeps clones of the extensions that can be cloned.
  // own_arrays() must have been called.
  void detach();

 private:
  void return_data(Payload& original) const;
  void return_extensions(Payload& original);

  std::vector<unsigned char> data_, byte_enables_;
  std::vector<tlm::tlm_extension_base*> borrowed_;  // indexed by extension number
};

}  // namespace millrace
