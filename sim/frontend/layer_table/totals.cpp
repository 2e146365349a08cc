#include "sim/frontend/layer_table/totals.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <functional>
#include <iterator>
#include <map>
#include <span>

#include "models/kit/base/units.hpp"
#include "sim/io/errors.hpp"

namespace millrace {
namespace {

// A row's sizes, or the sums of several rows'. The columns of the other form are zero.
using RowSizes = std::array<std::uint64_t, static_cast<std::size_t>(Column::batch)>;

RowSizes sizes_of_row(const LayerRow& row) {
  RowSizes sizes{};
  for (const auto& [column, number] : row.numbers) {
    if (column != Column::batch) sizes.at(static_cast<std::size_t>(column)) = number;
  }
  return sizes;
}

RowSizes combined(RowSizes a, const RowSizes& b, auto operation) {
  std::ranges::transform(a, b, a.begin(), operation);
  return a;
}

std::uint64_t unless_equal(std::uint64_t size, std::uint64_t other) {
  return size == other ? 0 : size;
}

// A total may leave a column unsummed if all rows agree in it. One sum alone is common among
// layers, as where projections are fused.
bool sums_all_but_shared(const RowSizes& sizes, const RowSizes& others, const RowSizes& shared) {
  std::size_t sums = 0;
  for (std::size_t column = 0; column < sizes.size(); ++column) {
    if (sizes[column] == shared[column]) continue;
    if (sizes[column] != others[column]) return false;
    ++sums;
  }
  return sums >= 2;
}

// Returns the name's words in lower case, without digits and punctuation.
std::vector<std::string> words_of_name(const std::string& name) {
  std::vector<std::string> words(1);
  for (const unsigned char letter : name) {
    if (std::isalpha(letter) != 0 || letter >= 0x80) {
      words.back() += static_cast<char>(std::tolower(letter));
    } else {
      words.emplace_back();
    }
  }
  std::erase(words, "");
  return words;
}

bool is_one_of(const std::string& word, std::initializer_list<std::string_view> wanted) {
  return std::ranges::find(wanted, word) != wanted.end();
}

// "Total of block 2" and "Sum" name sums, but "all_reduce" and "residual_sum" name layers.
bool is_named_sum(const LayerRow& row) {
  std::vector<std::string> words = words_of_name(row.name);
  const auto says_total = [](const std::string& word) {
    return is_one_of(word, {"total", "totals", "subtotal"});
  };
  if (std::ranges::any_of(words, says_total)) return true;
  std::erase_if(words, [](const std::string& word) { return is_one_of(word, {"of", "layers"}); });
  return !words.empty() && std::ranges::all_of(words, [](const std::string& word) {
    return is_one_of(word, {"sum", "overall", "all", "\u03A3"});
  });
}

bool is_named_mean(const LayerRow& row) {
  const std::vector<std::string> words = words_of_name(row.name);
  return words.size() == 1 && is_one_of(words[0], {"average", "mean", "avg"});
}

bool are_named_alike(const LayerRow& one, const LayerRow& other) {
  return one.is_named == other.is_named && words_of_name(one.name) == words_of_name(other.name);
}

enum class RowVerdict { layer, doubtful, total };

// Judges the rows of one table, all of one form.
class TotalFinder {
 public:
  explicit TotalFinder(std::span<const LayerRow> rows)
      : rows_(rows), verdicts_(rows.size(), RowVerdict::layer) {}

  std::vector<RowVerdict> find() {
    find_sums_of_neighbours(true);
    find_sums_of_neighbours(false);
    find_summaries_of_all();
    return verdicts_;
  }

 private:
  // Products of 256, 512 and 768 a side are a sweep over sizes, though the last is the others' sum.
  // A sweep's rows all have one shape. Either they are named alike, or its step is constant and the
  // last name does not stand out.
  bool is_step_of_sweep(std::size_t place, std::span<const std::size_t> parts) const {
    constexpr std::size_t most_parts = 16;
    if (parts.size() > most_parts) return false;
    const LayerRow& row = rows_[place];
    // A size that the sweep holds constant is no part of its shape.
    const RowSizes sum = combined(sizes_of_row(row), sizes_of_row(rows_[parts[0]]), unless_equal);
    const auto side = static_cast<std::size_t>(std::ranges::max_element(sum) - sum.begin());
    bool has_a_third = false;
    for (const std::size_t part : parts) {
      const RowSizes sizes = sizes_of_row(rows_[part]);
      for (std::size_t column = 0; column < sum.size(); ++column) {
        if (sum[column] != 0 && sizes[column] * sum[side] != sum[column] * sizes[side])
          return false;
      }
      has_a_third = has_a_third || sizes[side] * 3 == sum[side];
    }
    const auto is_alike = [&](std::size_t part) { return are_named_alike(rows_[part], row); };
    return std::ranges::all_of(parts, is_alike) ||
           (parts.size() == 2 && has_a_third && row.is_named &&
            !are_named_alike(rows_[parts[0]], rows_[parts[1]]));
  }

  void mark_as_sum(std::size_t place, std::span<const std::size_t> parts) {
    const LayerRow& row = rows_[place];
    if (is_named_sum(row)) {
      // A row that only repeats one other is common among layers.
      const bool is_certain = parts.size() >= 2 || is_named_total(row.name);
      verdicts_[place] = is_certain ? RowVerdict::total : RowVerdict::doubtful;
    } else if (parts.size() >= 2 && !is_step_of_sweep(place, parts)) {
      verdicts_[place] = RowVerdict::doubtful;
    }
  }

  // Finds the totals that follow their layers or, unless `downwards`, precede them. A total's
  // layers reach to the end of the table, of a section or of another total's layers.
  void find_sums_of_neighbours(bool downwards) {
    std::vector<std::size_t> layers;
    RowSizes sum{};
    std::map<RowSizes, std::size_t> layers_at_breaks{{sum, 0}};
    for (std::size_t step = 0; step < rows_.size(); ++step) {
      const std::size_t place = downwards ? step : rows_.size() - 1 - step;
      const RowSizes sizes = sizes_of_row(rows_[place]);
      if (downwards && rows_[place].starts_section) layers_at_breaks.emplace(sum, layers.size());
      const auto start = layers_at_breaks.find(combined(sum, sizes, std::minus{}));
      if (start != layers_at_breaks.end() && verdicts_[place] == RowVerdict::layer) {
        mark_as_sum(place, std::span(layers).subspan(start->second));
      }
      const bool is_layer = verdicts_[place] == RowVerdict::layer;
      if (is_layer) {
        layers.push_back(place);
        sum = combined(sum, sizes, std::plus{});
      }
      if (!is_layer || (!downwards && rows_[place].starts_section)) {
        layers_at_breaks.emplace(sum, layers.size());
      }
    }
  }

  // In a table that was sorted, a total or a mean may stand anywhere.
  void find_summaries_of_all() {
    std::vector<std::size_t> layers;
    RowSizes all{};
    RowSizes shared{};  // A size is zero here where the rows differ.
    const auto if_equal = [](std::uint64_t a, std::uint64_t b) { return a == b ? a : 0; };
    for (std::size_t place = 0; place < rows_.size(); ++place) {
      if (verdicts_[place] != RowVerdict::layer) continue;
      const RowSizes sizes = sizes_of_row(rows_[place]);
      shared = layers.empty() ? sizes : combined(shared, sizes, if_equal);
      layers.push_back(place);
      all = combined(all, sizes, std::plus{});
    }
    for (const std::size_t place : layers) {
      const LayerRow& row = rows_[place];
      const RowSizes sizes = sizes_of_row(row);
      const RowSizes others = combined(all, sizes, std::minus{});
      const std::uint64_t count = layers.size() - 1;
      const auto is_mean = [count](std::uint64_t size, std::uint64_t sum) {
        return size == sum / count || size == ceil_div(sum, count);
      };
      const auto is_sum = [](std::uint64_t size, std::uint64_t sum) {
        return size != 0 && size == sum;
      };
      const auto parts = [&] {
        std::vector<std::size_t> rest = layers;
        std::erase(rest, place);
        return rest;
      };
      if (sizes == others) {
        mark_as_sum(place, parts());
      } else if (is_named_total(row.name) ||
                 (count >= 2 && sums_all_but_shared(sizes, others, shared) &&
                  !is_step_of_sweep(place, parts())) ||
                 (count >= 2 && is_named_sum(row) &&
                  combined(sizes, others, is_sum) != RowSizes{}) ||
                 (count >= 2 && is_named_mean(row) && std::ranges::equal(sizes, others, is_mean))) {
        verdicts_[place] = RowVerdict::doubtful;
      }
    }
  }

  std::span<const LayerRow> rows_;
  std::vector<RowVerdict> verdicts_;
};

std::vector<RowVerdict> verdicts_on(const std::vector<LayerRow>& rows) {
  std::vector<RowVerdict> verdicts;
  for (auto first = rows.begin(); first != rows.end();) {
    const auto last = std::find_if(first, rows.end(), [&](const LayerRow& row) {
      return row.numbers.contains(Column::m) != first->numbers.contains(Column::m);
    });
    std::ranges::copy(TotalFinder({first, last}).find(), std::back_inserter(verdicts));
    first = last;
  }
  return verdicts;
}

[[noreturn]] void refuse_doubtful(const std::vector<LayerRow>& rows,
                                  const std::vector<RowVerdict>& verdicts) {
  constexpr std::size_t most_named = 8;
  std::vector<const LayerRow*> doubtful;
  for (std::size_t place = 0; place < rows.size(); ++place) {
    if (verdicts[place] == RowVerdict::doubtful) doubtful.push_back(&rows[place]);
  }
  std::string others;
  for (std::size_t index = 1; index < std::min(doubtful.size(), most_named); ++index) {
    others += fmt::format("\n  The same goes for '{}' at {}", doubtful[index]->name,
                          doubtful[index]->where);
  }
  if (doubtful.size() > most_named)
    others += fmt::format(", and {} more", doubtful.size() - most_named);
  const LayerRow& row = *doubtful.front();
  throw InputError(
      row.where,
      fmt::format(
          "'{}' may be a total or a layer: {}. Add --param totals=skip to leave it out, or "
          "--param totals=run if it is a layer{}",
          row.name,
          is_named_sum(row)
              ? "it is named as a total, but its sizes are not all the sums of several rows'"
              : "each of its sizes sums up those of other rows, or is the same in all",
          others));
}

}  // namespace

bool is_named_total(const std::string& name) {
  std::vector<std::string> words = words_of_name(name);
  std::erase(words, "grand");
  return words.size() == 1 &&
         (words[0] == "total" || words[0] == "totals" || words[0] == "subtotal");
}

void remove_totals(std::vector<LayerRow>& rows, std::optional<bool> runs_doubtful,
                   std::vector<std::string>& warnings) {
  const std::vector<RowVerdict> verdicts = verdicts_on(rows);
  if (!runs_doubtful && std::ranges::count(verdicts, RowVerdict::doubtful) != 0)
    refuse_doubtful(rows, verdicts);
  std::vector<LayerRow> layers;
  for (std::size_t place = 0; place < rows.size(); ++place) {
    if (verdicts[place] == RowVerdict::layer ||
        (verdicts[place] == RowVerdict::doubtful && *runs_doubtful)) {
      layers.push_back(std::move(rows[place]));
    } else {
      warnings.push_back(rows[place].where + ": this row is skipped as a total");
    }
  }
  rows = std::move(layers);
}

}  // namespace millrace
