#pragma once

#include <compare>
#include <cstdint>
#include <limits>

namespace millrace {

// A whole number of one unit. Different units do not mix.
template <class Unit>
class Quantity {
 public:
  constexpr Quantity() = default;
  constexpr explicit Quantity(std::uint64_t count) : count_(count) {}
  static constexpr Quantity max() { return Quantity{std::numeric_limits<std::uint64_t>::max()}; }

  constexpr std::uint64_t count() const { return count_; }
  constexpr double real() const { return static_cast<double>(count_); }

  constexpr auto operator<=>(const Quantity&) const = default;
  constexpr Quantity& operator+=(Quantity other) { return *this = *this + other; }
  constexpr Quantity& operator-=(Quantity other) { return *this = *this - other; }
  friend constexpr Quantity operator+(Quantity a, Quantity b) {
    return Quantity{a.count_ + b.count_};
  }
  friend constexpr Quantity operator-(Quantity a, Quantity b) {
    return Quantity{a.count_ - b.count_};
  }
  friend constexpr Quantity operator*(Quantity a, std::uint64_t n) {
    return Quantity{a.count_ * n};
  }

 private:
  std::uint64_t count_ = 0;
};

using Bytes = Quantity<struct ByteUnit>;
using Cycles = Quantity<struct CycleUnit>;
using Time = Quantity<struct PicosecondUnit>;
using Bandwidth = Quantity<struct BytePerSecondUnit>;

class Address {
 public:
  constexpr Address() = default;
  constexpr explicit Address(std::uint64_t value) : value_(value) {}

  constexpr std::uint64_t value() const { return value_; }

  constexpr auto operator<=>(const Address&) const = default;
  friend constexpr Address operator+(Address a, Bytes b) { return Address{a.value_ + b.count()}; }
  friend constexpr Bytes operator-(Address a, Address b) { return Bytes{a.value_ - b.value_}; }

 private:
  std::uint64_t value_ = 0;
};

struct AddressRange {
  Address begin;
  Bytes size;

  constexpr Address end() const { return begin + size; }
  constexpr bool contains(Address address) const { return begin <= address && address < end(); }
  constexpr bool contains(AddressRange other) const {
    return begin <= other.begin && other.end() <= end();
  }
  constexpr bool overlaps(AddressRange other) const {
    return begin < other.end() && other.begin < end();
  }
};

constexpr Bytes operator""_B(unsigned long long n) {
  return Bytes{n};
}
constexpr Bytes operator""_KiB(unsigned long long n) {
  return Bytes{n << 10U};
}
constexpr Bytes operator""_MiB(unsigned long long n) {
  return Bytes{n << 20U};
}
constexpr Bytes operator""_GiB(unsigned long long n) {
  return Bytes{n << 30U};
}
constexpr Cycles operator""_cycles(unsigned long long n) {
  return Cycles{n};
}
constexpr Time operator""_ps(unsigned long long n) {
  return Time{n};
}
constexpr Time operator""_ns(unsigned long long n) {
  return Time{n * 1'000};
}
constexpr Time operator""_us(unsigned long long n) {
  return Time{n * 1'000'000};
}
constexpr Bandwidth operator""_GBps(unsigned long long n) {
  return Bandwidth{n * 1'000'000'000};
}

inline constexpr std::uint64_t picoseconds_per_second = 1'000'000'000'000;

constexpr double to_ns(Time time) {
  return time.real() / 1e3;
}
constexpr double gb_per_s(Bytes bytes, Time time) {
  return time == Time{} ? 0.0 : bytes.real() / to_ns(time);
}

constexpr std::uint64_t ceil_div(std::uint64_t a, std::uint64_t b) {
  return a / b + (a % b == 0 ? 0 : 1);
}
constexpr std::uint64_t round_up(std::uint64_t a, std::uint64_t b) {
  return ceil_div(a, b) * b;
}

// These compute a * b / c, rounded down or up, with no overflow in the product.
constexpr std::uint64_t scale_down(std::uint64_t a, std::uint64_t b, std::uint64_t c) {
  return static_cast<std::uint64_t>(static_cast<__uint128_t>(a) * b / c);
}
constexpr std::uint64_t scale_up(std::uint64_t a, std::uint64_t b, std::uint64_t c) {
  return static_cast<std::uint64_t>((static_cast<__uint128_t>(a) * b + c - 1) / c);
}

// The cycles that `bytes` occupy a path that moves `width` each cycle.
constexpr Cycles beats(Bytes bytes, Bytes width) {
  return Cycles{ceil_div(bytes.count(), width.count())};
}

}  // namespace millrace
