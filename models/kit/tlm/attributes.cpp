#include "models/kit/tlm/attributes.hpp"

namespace millrace {

std::optional<tlm::tlm_response_status> immediate_status(const Payload& payload,
                                                         bool allows_disabled_bytes) {
  if (payload.get_command() == tlm::TLM_IGNORE_COMMAND) return tlm::TLM_OK_RESPONSE;
  const unsigned length = payload.get_data_length();
  if (length == 0 || payload.get_streaming_width() < length) return tlm::TLM_BURST_ERROR_RESPONSE;
  if (payload.get_data_ptr() == nullptr) return tlm::TLM_GENERIC_ERROR_RESPONSE;
  if (payload.get_byte_enable_ptr() == nullptr) return std::nullopt;
  if (payload.get_byte_enable_length() == 0) return tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE;
  for (std::size_t byte = 0; byte < length && !allows_disabled_bytes; ++byte) {
    if (!is_enabled(payload, byte)) return tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE;
  }
  return std::nullopt;
}

}  // namespace millrace
