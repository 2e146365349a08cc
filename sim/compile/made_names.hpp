#pragma once

#include "sim/ir/tensor.hpp"

// The names of the operations that the compiler adds, as a result shows them.
namespace millrace {

inline constexpr const char* host_call_name = "host call";
inline constexpr const char* resident_weights_name = "resident weights";

// The name of the upload of an input, or of the download of an output.
inline std::string transfer_name(const Tensor& tensor) {
  return (tensor.role == Role::input ? "upload " : "download ") + tensor.name;
}

}  // namespace millrace
