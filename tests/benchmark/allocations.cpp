#include "tests/benchmark/allocations.hpp"

#include <algorithm>
#include <cstdlib>
#include <new>

namespace {

std::uint64_t allocation_count = 0;

}  // namespace

std::uint64_t millrace::test::allocations() {
  return allocation_count;
}

void* operator new(std::size_t size, const std::nothrow_t& /*tag*/) noexcept {
  ++allocation_count;
  return std::malloc(std::max<std::size_t>(size, 1));
}
void* operator new(std::size_t size) {
  if (void* block = operator new(size, std::nothrow)) return block;
  throw std::bad_alloc();
}
void operator delete(void* block) noexcept {
  std::free(block);
}
void operator delete(void* block, std::size_t /*size*/) noexcept {
  std::free(block);
}
