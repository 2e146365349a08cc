#pragma once

#include <catch2/catch.hpp>
#include <string>

#include "models/kit/units.hpp"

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
