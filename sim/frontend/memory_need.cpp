#include "sim/frontend/memory_need.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "sim/io/format.hpp"
#include "sim/io/process/memory_limit.hpp"
#include "sim/ir/limits.hpp"

namespace millrace {

void MemoryNeed::count(const Tensor& tensor, double times) {
  tensors += times;
  if (tensor.values) indices += times * static_cast<double>(tensor.values->list.size());
}

std::optional<std::string> MemoryNeed::shortage(std::string_view cure) const {
  const auto whole = [](double count) { return static_cast<std::uint64_t>(std::min(count, 1e19)); };
  if (operations > most_held_operations) {
    return fmt::format(
        "it comes to {} operations, and a workload that is planned as a whole may have {}; {}",
        grouped(whole(operations)), grouped(most_held_operations), cure);
  }

  struct Part {
    const char* name;
    double count;
    Bytes each;

    double bytes() const { return count * each.real(); }
  };
  const std::array<Part, 4> parts{
      {{"operations", operations, held_operation_size},
       {"tensors", tensors, held_tensor_size},
       {"indices", indices, Bytes{sizeof(std::int64_t)}},
       {"rows of the result", rows * static_cast<double>(iterations), result_row_size}}};
  double total = idle_program_size.real();
  for (const Part& part : parts) total += part.bytes();
  const std::optional<std::string> shortfall = memory_shortfall(total);
  if (!shortfall) return std::nullopt;

  const Part& largest = *std::ranges::max_element(parts, {}, &Part::bytes);
  if (&largest == &parts.back()) {
    cure = iterations > 1 ? "lower 'iterations'"
                          : "give operations the same 'part_of', so that they share a row";
  }
  return fmt::format("a run would take {}. The largest part is {} {}; {}", *shortfall,
                     grouped(whole(largest.count)), largest.name, cure);
}

}  // namespace millrace
