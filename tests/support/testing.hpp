#pragma once

#include <string>

#include "models/kit/base/units.hpp"

#ifdef MILLRACE_CATCH2_V3
#include <catch2/catch_all.hpp>

// The tests use the names of version 2.
using Catch::Approx;
namespace Catch {
using namespace Matchers;
inline auto Contains(const std::string& text) {
  return ContainsSubstring(text);
}
}  // namespace Catch
#else
#include <catch2/catch.hpp>
#endif

template <class Unit>
struct Catch::StringMaker<millrace::Quantity<Unit>> {
  static std::string convert(millrace::Quantity<Unit> value) {
    return std::to_string(value.count());
  }
};

template <>
struct Catch::StringMaker<millrace::Address> {
  static std::string convert(millrace::Address value) { return std::to_string(value.value()); }
};
