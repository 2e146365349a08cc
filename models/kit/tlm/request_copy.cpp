#include "models/kit/tlm/request_copy.hpp"

#include <algorithm>

#include "models/kit/tlm/attributes.hpp"

namespace millrace {
namespace {

struct PlaceholderExtension : tlm::tlm_extension_base {
  tlm_extension_base* clone() const override { return nullptr; }
  void copy_from(const tlm_extension_base& /*other*/) override {}
  void free() override {}
};

}  // namespace

RequestCopy::RequestCopy(Payload& original, tlm::tlm_mm_interface& manager)
    : Payload(&manager), borrowed_(tlm::max_num_extensions()) {
  set_command(original.get_command());
  set_address(original.get_address());
  set_data_ptr(original.get_data_ptr());
  set_data_length(original.get_data_length());
  set_streaming_width(original.get_streaming_width());
  set_byte_enable_ptr(original.get_byte_enable_ptr());
  set_byte_enable_length(original.get_byte_enable_length());
  set_gp_option(original.get_gp_option());
  original.resize_extensions();
  for (unsigned id = 0; id < borrowed_.size(); ++id) {
    borrowed_[id] = original.get_extension(id);
    set_extension(id, borrowed_[id]);
  }
}

// A null or empty array stays as it is, so that the target can refuse it.
void RequestCopy::own_arrays() {
  if (get_data_ptr() != nullptr && get_data_length() != 0 && carries_data(*this)) {
    data_.assign(get_data_ptr(), get_data_ptr() + get_data_length());
    set_data_ptr(data_.data());
  }
  if (get_byte_enable_ptr() != nullptr && get_byte_enable_length() != 0) {
    byte_enables_.assign(get_byte_enable_ptr(), get_byte_enable_ptr() + get_byte_enable_length());
    set_byte_enable_ptr(byte_enables_.data());
  }
}

void RequestCopy::answer(Payload& original) {
  original.set_response_status(get_response_status());
  if (is_read()) return_data(original);
  return_extensions(original);
}

void RequestCopy::detach() {
  for (unsigned id = 0; id < borrowed_.size(); ++id) {
    if (borrowed_[id] != nullptr && get_extension(id) == borrowed_[id]) {
      set_extension(id, borrowed_[id]->clone());
    }
  }
}

void RequestCopy::return_data(Payload& original) const {
  if (byte_enables_.empty()) {
    std::ranges::copy(data_, original.get_data_ptr());
    return;
  }
  for (std::size_t byte = 0; byte < data_.size(); ++byte) {
    if (is_enabled(*this, byte)) original.get_data_ptr()[byte] = data_[byte];
  }
}

// A payload reveals which of its extensions are automatic only by freeing them in reset(), so
// placeholders stand in for them during that call.
void RequestCopy::return_extensions(Payload& original) {
  PlaceholderExtension placeholder;
  std::vector<tlm::tlm_extension_base*> present(borrowed_.size());
  for (unsigned id = 0; id < present.size(); ++id) present[id] = set_extension(id, &placeholder);
  reset();
  for (unsigned id = 0; id < present.size(); ++id) {
    const bool is_automatic = set_extension(id, nullptr) == nullptr;
    if (is_automatic && original.has_mm()) {
      original.set_extension(id, nullptr);
      original.set_auto_extension(id, present[id]);
    } else if (present[id] != borrowed_[id]) {
      original.set_extension(id, present[id]);
    }
  }
}

}  // namespace millrace
