#pragma once

#include "models/kit/base/strided_range.hpp"
#include "models/kit/tlm/payload.hpp"

namespace millrace {

// This extension spreads a payload's bytes over rows of equal length, the first of which lies at
// its address. A target may not ignore it, so it goes only to memories that are known to take it.
struct Rows : tlm::tlm_extension<Rows> {
  Rows(std::uint64_t rows, Bytes distance) : count(rows), stride(distance) {}

  tlm_extension_base* clone() const override { return new Rows(*this); }
  void copy_from(const tlm_extension_base& other) override {
    *this = static_cast<const Rows&>(other);
  }

  std::uint64_t count;
  Bytes stride;
};

inline StridedRange rows_of(const Payload& payload) {
  const auto* rows = payload.get_extension<Rows>();
  if (rows == nullptr) return {{address_of(payload), length_of(payload)}};
  return {{address_of(payload), Bytes{payload.get_data_length() / rows->count}},
          rows->count,
          rows->stride};
}

}  // namespace millrace
