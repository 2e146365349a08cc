#include "models/dram/address_map.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <boost/algorithm/string/split.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <charconv>
#include <numeric>
#include <optional>
#include <ranges>

namespace millrace {
namespace {

constexpr std::array<std::string_view, 7> field_names = {
    "channel", "pseudo_channel", "rank", "bank_group", "bank", "row", "column"};

std::vector<std::string> split(const std::string& text, char separator) {
  std::vector<std::string> parts;
  boost::split(parts, text, [separator](char letter) { return letter == separator; });
  for (std::string& part : parts) boost::trim(part);
  return parts;
}

std::optional<unsigned> bit_number(const std::string& text) {
  unsigned value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size() || value > 63) return std::nullopt;
  return value;
}

// Reads a size such as "256B" or "2KiB", which must be a power of two.
std::optional<std::uint64_t> block_size(const std::string& text) {
  std::uint64_t count = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  const std::string unit = boost::trim_copy(text.substr(end - text.data()));
  if (error != std::errc{} || !std::has_single_bit(count) || count > (1U << 30U))
    return std::nullopt;
  if (unit == "KiB") return count << 10U;
  return unit == "B" ? std::optional(count) : std::nullopt;
}

// Returns how many of a field's `left` remaining values an entry such as "column:2" or
// "column:256B" takes. The fields before it span `below` bytes.
std::uint64_t radix_of(const std::string& entry, std::uint64_t left, std::uint64_t below) {
  const std::vector<std::string> parts = split(entry, ':');
  if (parts.size() == 1) return left;
  if (const auto size = parts.size() == 2 ? block_size(parts[1]) : std::nullopt)
    return std::gcd(left, std::bit_floor(std::max<std::uint64_t>(1, *size / below)));
  const std::optional<unsigned> bits = parts.size() == 2 ? bit_number(parts[1]) : std::nullopt;
  if (!bits || left % (std::uint64_t{1} << *bits) != 0) {
    throw ParameterError("mapping",
                         fmt::format("\"{}\": {} has {} values left, so its width may be 0 to {} "
                                     "bits, or a power of two of bytes such as 256B",
                                     entry, parts[0], left, std::countr_zero(left)));
  }
  return std::uint64_t{1} << *bits;
}

// Mixes every digit of `source` into `value`: by XOR, or by addition where XOR could leave the
// range of `count`.
std::uint64_t fold(std::uint64_t value, std::uint64_t source, std::uint64_t count) {
  if (std::has_single_bit(count)) {
    for (; source != 0; source >>= std::countr_zero(count)) value ^= source & (count - 1);
    return value;
  }
  for (; source != 0; source /= count) value += source % count;
  return value % count;
}

// These polynomials over GF(2) are listed by degree. Neighbouring spans take them from different
// lists, since equal remainders would tie each bank to one channel.
constexpr std::array<std::array<std::uint64_t, 11>, 2> polynomials{{
    {0x1, 0x3, 0x7, 0xB, 0x13, 0x25, 0x43, 0x83, 0x11D, 0x211, 0x409},
    {0x1, 0x3, 0x5, 0xD, 0x19, 0x29, 0x61, 0xC1, 0x171, 0x221, 0x481},
}};
constexpr std::uint64_t widest_span = std::uint64_t{1} << (polynomials[0].size() - 1);

// Permutes the `count` values of a digit, in a way that depends on the number `above` it. For a
// power of two, the result is the remainder of all these bits by a polynomial, so that any stride
// of a power of two reaches all values (Rau, ISCA 1991). Other counts are rotated pseudo-randomly.
std::uint64_t permute(std::uint64_t value, std::uint64_t above, std::uint64_t count,
                      std::size_t span) {
  if (!std::has_single_bit(count)) {
    constexpr std::uint64_t golden_ratio = 0x9E3779B97F4A7C15;
    return (value + ((above * golden_ratio >> 32U) * count >> 32U)) % count;
  }
  const std::uint64_t polynomial = polynomials[span % 2][std::countr_zero(count)];
  std::uint64_t rest = above * count + value;
  while (rest >= count) rest ^= polynomial << (std::countl_zero(count) - std::countl_zero(rest));
  return rest;
}

// A mapping may leave out the two fields that not every device has.
std::vector<std::string> fields_after_byte(const std::vector<std::string>& mapping) {
  std::vector<std::string> fields(mapping.begin() + 1, mapping.end());
  const auto find = [&fields](std::string_view name) {
    return std::ranges::find(fields, name,
                             [](const std::string& entry) { return split(entry, ':')[0]; });
  };
  if (find("pseudo_channel") == fields.end()) fields.insert(fields.begin(), "pseudo_channel");
  if (find("rank") == fields.end()) fields.insert(find("row"), "rank");
  return fields;
}

}  // namespace

AddressMap::AddressMap(const DramParams& params)
    : counts_{params.channels,
              params.pseudo_channels,
              params.ranks,
              params.bank_groups,
              params.banks_per_group,
              params.rows,
              params.columns / params.burst_length},
      bursts_(params.capacity().count() / params.burst_size().count()),
      stripe_(bursts_) {
  add_digits(params);
  for (const std::string& term : params.hash) add_term(term, params);
  find_stripe();
  find_columns_in_a_row();
  if (std::has_single_bit(bursts_)) tabulate();
}

AddressMap::Field AddressMap::field_named(const std::string& name, const char* key) {
  const auto* found = std::ranges::find(field_names, name);
  if (found == field_names.end()) {
    throw ParameterError(key, fmt::format("\"{}\" is not allowed here; the fields are {}", name,
                                          fmt::join(field_names, ", ")));
  }
  return static_cast<Field>(found - field_names.begin());
}

void AddressMap::add_digits(const DramParams& params) {
  const std::uint64_t bytes = params.burst_size().count();
  const std::string first = params.mapping.empty() ? "" : params.mapping.front();
  if (split(first, ':')[0] != "byte" || radix_of(first, bytes, 1) != bytes) {
    throw ParameterError("mapping", fmt::format("it starts with \"{}\"; it must start with "
                                                "\"byte\", for the {} B of a burst",
                                                first, bytes));
  }
  Values left = counts_;
  Values weights;
  weights.fill(1);
  std::uint64_t place = 1;
  std::optional<std::size_t> low_of_three;
  for (const std::string& entry : fields_after_byte(params.mapping)) {
    const Field field = field_named(split(entry, ':')[0], "mapping");
    if (left[field] == 3 && !low_of_three && split(entry, ':').back() == "1") {
      low_of_three = digits_.size();
      left[field] = 4;
    }
    const std::uint64_t radix = radix_of(entry, left[field], place * bytes);
    if (radix > 1) digits_.push_back({field, radix, place, weights[field]});
    weights[field] *= radix;
    left[field] /= radix;
    place *= radix;
  }
  for (std::size_t field = 0; field < field_count; ++field) {
    if (left[field] == 1) continue;
    throw ParameterError(
        "mapping", fmt::format("it reaches {} of the {} values of {}; add \"{}\"", weights[field],
                               counts_[field], field_names[field], field_names[field]));
  }
  if (low_of_three) check_split_three(digits_[*low_of_three]);
}

void AddressMap::check_split_three(const Digit& low) {
  const std::uint64_t third = bursts_ / 3;
  const bool fits =
      std::has_single_bit(third) && std::ranges::any_of(digits_, [&](const Digit& digit) {
        return digit.field == low.field && digit.weight == 2 * low.weight && digit.place == third;
      });
  if (!fits) {
    throw ParameterError(
        "mapping", fmt::format("\"{0}:1\" splits three values; the rest of {0} must then be the "
                               "second highest address bit, and all other counts powers of two",
                               field_names[low.field]));
  }
  three_ = {low.place, third};
  stripe_ = low.place;
}

void AddressMap::add_term(const std::string& term, const DramParams& params) {
  if (term == "auto") return add_spans();
  const std::vector<std::string> parts = split(term, '^');
  if (parts.size() < 2) {
    throw ParameterError(
        "hash",
        fmt::format("\"{}\" is not a term; write one like 9^13^21 or bank^row, or auto", term));
  }
  if (bit_number(parts[0])) return add_bit_term(parts, params);
  const Field target = field_named(parts[0], "hash");
  for (std::size_t index = 1; index < parts.size(); ++index) {
    const Field source = field_named(parts[index], "hash");
    if (source == target) {
      throw ParameterError("hash", fmt::format("\"{}\" would map two addresses to one place; a "
                                               "field may only take in other fields",
                                               term));
    }
    if (counts_[target] > 1) field_terms_.push_back({target, source});
  }
}

void AddressMap::add_bit_term(const std::vector<std::string>& bits, const DramParams& params) {
  const auto lowest = static_cast<unsigned>(std::countr_zero(params.burst_size().count()));
  // Flipping a higher bit could give an address beyond a capacity that is not a power of two.
  const auto highest = static_cast<unsigned>(std::countr_zero(params.capacity().count())) - 1;
  const unsigned target = *bit_number(bits[0]);
  if (target < lowest || target > highest) {
    throw ParameterError("hash", fmt::format("\"{}\" changes bit {}; allowed: bits {} to {}",
                                             fmt::join(bits, "^"), target, lowest, highest));
  }
  BitTerm term{target - lowest, 0};
  for (std::size_t index = 1; index < bits.size(); ++index) {
    const std::optional<unsigned> source = bit_number(bits[index]);
    if (!source || *source <= target) {
      throw ParameterError("hash", fmt::format("\"{}\" takes in \"{}\"; allowed: bits {} to 63",
                                               fmt::join(bits, "^"), bits[index], target + 1));
    }
    term.sources ^= std::uint64_t{1} << (*source - lowest);
  }
  bit_terms_.push_back(term);
}

void AddressMap::add_spans() {
  spans_.clear();
  for (const Digit& digit : digits_) {
    const bool is_part_of_three = counts_[digit.field] % digit.radix != 0;
    if (digit.field == row || digit.field == column || is_part_of_three) continue;
    const std::uint64_t joint = spans_.empty() ? 0 : spans_.back().radix * digit.radix;
    if (std::has_single_bit(joint) && joint <= widest_span &&
        spans_.back().place * spans_.back().radix == digit.place) {
      spans_.back().radix = joint;
    } else {
      spans_.push_back({digit.place, digit.radix});
    }
  }
}

void AddressMap::find_columns_in_a_row() {
  if (digits_.empty() || digits_[0].field != column || !bit_terms_.empty()) return;
  const bool is_hashed = std::ranges::any_of(field_terms_, [](const FieldTerm& term) {
    return term.target == column || term.source == column;
  });
  if (!is_hashed && three_.low != 1 && std::has_single_bit(digits_[0].radix))
    columns_in_a_row_ = digits_[0].radix;
}

void AddressMap::find_stripe() {
  std::array<bool, field_count> picks_channel{};
  picks_channel[channel] = true;
  for (const FieldTerm& term : std::views::reverse(field_terms_)) {
    if (picks_channel[term.target]) picks_channel[term.source] = true;
  }
  for (const Digit& digit : digits_) {
    if (picks_channel[digit.field]) stripe_ = std::gcd(stripe_, digit.place);
  }
  // Bit terms keep only blocks of a power of two together.
  if (!bit_terms_.empty()) stripe_ = std::uint64_t{1} << std::countr_zero(stripe_);
}

void AddressMap::tabulate() {
  tables_.resize(ceil_div(std::countr_zero(bursts_), 8));
  for (std::size_t byte = 0; byte < tables_.size(); ++byte) {
    auto& table = tables_[byte];
    for (std::uint64_t value = 1; value < table.size(); ++value) {
      const std::uint64_t top = std::bit_floor(value);
      table[value] =
          value == top ? compute((value << (8 * byte)) % bursts_) : table[top] ^ table[value - top];
    }
  }
}

DramLocation AddressMap::compute(std::uint64_t burst) const {
  for (const BitTerm& term : bit_terms_) {
    burst ^= static_cast<std::uint64_t>(__builtin_parityll(burst & term.sources)) << term.target;
  }
  if ((burst & three_.low) != 0 && (burst & three_.high) != 0)
    burst ^= three_.low | three_.high << 1U;
  for (std::size_t span = 0; span < spans_.size(); ++span) {
    const auto [place, radix] = spans_[span];
    const std::uint64_t value = burst / place % radix;
    burst += (permute(value, burst / place / radix, radix, span) - value) * place;
  }
  Values values{};
  for (const Digit& digit : digits_) {
    const std::uint64_t rest = std::has_single_bit(digit.radix)
                                   ? burst >> std::countr_zero(digit.radix)
                                   : burst / digit.radix;
    values[digit.field] += (burst - rest * digit.radix) * digit.weight;
    burst = rest;
  }
  for (const FieldTerm& term : field_terms_) {
    values[term.target] = fold(values[term.target], values[term.source], counts_[term.target]);
  }
  std::uint64_t in_channel = 0;
  for (const Field level : {pseudo_channel, rank, bank_group, bank}) {
    in_channel = in_channel * counts_[level] + values[level];
  }
  return {static_cast<std::uint32_t>(values[channel]), static_cast<std::uint32_t>(in_channel),
          static_cast<std::uint32_t>(values[row]), static_cast<std::uint32_t>(values[column])};
}

}  // namespace millrace
