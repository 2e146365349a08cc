#pragma once

#include <algorithm>
#include <optional>

#include "models/kit/tlm/payload.hpp"

namespace millrace {

// Whether the payload reads or writes consecutive bytes without byte enables, as all of Millrace's
// own requests do.
inline bool is_plain(const Payload& payload) {
  return payload.get_command() != tlm::TLM_IGNORE_COMMAND && payload.get_data_ptr() != nullptr &&
         payload.get_byte_enable_ptr() == nullptr && payload.get_data_length() != 0 &&
         payload.get_streaming_width() >= payload.get_data_length();
}

// The addresses that a payload touches. A streaming transfer goes over the same few again and
// again.
inline Bytes extent_of(const Payload& payload) {
  const Bytes width{payload.get_streaming_width()};
  return width == 0_B ? length_of(payload) : std::min(width, length_of(payload));
}

// The byte enables repeat if they are fewer than the data.
inline bool is_enabled(const Payload& payload, std::size_t byte) {
  const unsigned char* enables = payload.get_byte_enable_ptr();
  return enables == nullptr || enables[byte % payload.get_byte_enable_length()] != 0;
}

// The status of a request that a target answers without carrying it out, or nothing for a normal
// one.
std::optional<tlm::tlm_response_status> immediate_status(const Payload& payload,
                                                         bool allows_disabled_bytes);

}  // namespace millrace
