#pragma once

#include <filesystem>

#include "sim/frontend/hugging_face/quantisation/quantisation.hpp"

namespace millrace {

// A quantisation scheme, with what its reader needs to know of the model.
struct Scheme {
  Node node;
  DataType model_dtype;
  bool ties_embeddings;
  std::optional<std::filesystem::path> tensor_index;  // This file lists the checkpoint's tensors.
  std::vector<std::string>& warnings;
};

using QuantisationRules = std::vector<Quantisation::Rule>;

// Each of these reads the rules of one quantisation method.
QuantisationRules read_gptq(const Scheme& scheme);
QuantisationRules read_awq(const Scheme& scheme);
QuantisationRules read_bitsandbytes(const Scheme& scheme);
QuantisationRules read_fp8(const Scheme& scheme);
QuantisationRules read_fbgemm_fp8(const Scheme& scheme);
QuantisationRules read_mxfp4(const Scheme& scheme);
QuantisationRules read_mxfp8(const Scheme& scheme);
QuantisationRules read_modelopt(const Scheme& scheme);
QuantisationRules read_mlx(const Scheme& scheme);
QuantisationRules read_compressed_tensors(const Scheme& scheme);

std::optional<CacheFormat> read_cache_format(const Node& scheme);

DataType integer_of_bits(const Node& bits);
// Reads a `group_size`, in which -1 stands for a whole row.
std::uint64_t group_size_in(const Node& node);

}  // namespace millrace
