#include "sim/frontend/address_trace/address_columns.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <string>

namespace millrace {
namespace {

using ColumnKind = TraceColumn::Kind;

// A title is made of these words, as in "physical_address", "timeNs" or "Size (bytes)".
struct TitleWord {
  enum class Role {
    noun,
    weak_noun,  // A weak noun yields to a later noun, as in "access size".
    time,       // A time is a noun that needs a unit.
    relative,
    base,
    unit,
    filler
  };

  std::string_view spellings;
  Role role;
  ColumnKind kind = ColumnKind::skipped;
  std::uint64_t value = 0;
};
using TitleRole = TitleWord::Role;

constexpr auto title_words = std::to_array<TitleWord>({
    {"address addr adr paddr pa vaddr va", TitleRole::noun, ColumnKind::address},
    {"operation opcode op command cmd type kind direction dir rw", TitleRole::noun,
     ColumnKind::operation},
    {"access transaction", TitleRole::weak_noun, ColumnKind::operation},
    {"write w", TitleRole::noun, ColumnKind::write_flag},
    {"read r", TitleRole::noun, ColumnKind::read_flag},
    {"cycles cycle cyc ticks tick clock clk", TitleRole::noun, ColumnKind::stamp},
    {"time stamp t", TitleRole::time, ColumnKind::stamp},
    {"delta relative gap", TitleRole::relative, ColumnKind::stamp},
    {"size length len", TitleRole::noun, ColumnKind::size},
    {"skip id index seq pc thread tid core cpu comments comment notes note remarks remark",
     TitleRole::noun},
    {"data value", TitleRole::weak_noun},
    {"hexadecimal hex", TitleRole::base, ColumnKind::address, 16},
    {"decimal dec", TitleRole::base, ColumnKind::address, 10},
    {"picoseconds ps", TitleRole::unit, ColumnKind::stamp, 1},
    {"nanoseconds nsec ns", TitleRole::unit, ColumnKind::stamp, 1'000},
    {"microseconds usec us \u00B5s \u03BCs", TitleRole::unit, ColumnKind::stamp, 1'000'000},
    {"milliseconds msec ms", TitleRole::unit, ColumnKind::stamp, 1'000'000'000},
    {"seconds sec s", TitleRole::unit, ColumnKind::stamp, 1'000'000'000'000},
    {"bits", TitleRole::unit, ColumnKind::size, 1},
    {"bytes nbytes bytecount b", TitleRole::unit, ColumnKind::size, 8},
    {"kib", TitleRole::unit, ColumnKind::size, 8'192},
    {"physical phys virtual virt memory mem dram request req transfer byte", TitleRole::filler},
    {"issue arrival added start number num format fields columns are is in or", TitleRole::filler},
});

// Takes the longest known word off the front of `piece`. A single letter matches only a whole
// piece, or "times" would be a time in seconds.
const TitleWord* take_title_word(std::string_view& piece, bool is_whole) {
  const TitleWord* found = nullptr;
  std::size_t length = 0;
  for (const TitleWord& word : title_words) {
    for (std::string_view rest = word.spellings; !rest.empty();) {
      const std::string_view spelling = rest.substr(0, rest.find(' '));
      rest.remove_prefix(std::min(rest.size(), spelling.size() + 1));
      if (spelling.size() > length && piece.starts_with(spelling) &&
          (spelling.size() > 1 || (is_whole && piece.size() == 1))) {
        found = &word;
        length = spelling.size();
      }
    }
  }
  piece.remove_prefix(length);
  return found;
}

// Returns no words if any part of the title is unknown.
std::vector<const TitleWord*> words_of_title(std::string_view title) {
  std::vector<std::string> pieces(1);
  for (const unsigned char letter : title) {
    if (std::isalnum(letter) != 0 || letter >= 0x80) {
      pieces.back() += static_cast<char>(std::tolower(letter));
    } else {
      pieces.emplace_back();
    }
  }
  std::vector<const TitleWord*> words;
  for (const std::string& piece : pieces) {
    for (std::string_view rest = piece; !rest.empty();) {
      words.push_back(take_title_word(rest, rest.size() == piece.size()));
      if (words.back() == nullptr) return {};
    }
  }
  return words;
}

// Treats the three ways to tell reads from writes as one kind of column.
ColumnKind without_flags(ColumnKind kind) {
  const bool is_flag = kind == ColumnKind::write_flag || kind == ColumnKind::read_flag;
  return is_flag ? ColumnKind::operation : kind;
}

// Returns nothing if the words disagree, or name no column.
std::optional<ColumnKind> kind_named_by(const std::vector<const TitleWord*>& words) {
  std::optional<ColumnKind> kind;
  std::optional<ColumnKind> weak;
  for (const TitleWord* word : words) {
    if (word->role == TitleRole::filler || word->role == TitleRole::base) continue;
    if (word->role == TitleRole::weak_noun && !kind) {
      weak = word->kind;
    } else if (!kind || kind == word->kind) {
      kind = word->kind;
    } else if (without_flags(*kind) == without_flags(word->kind)) {
      kind = ColumnKind::operation;
    } else {
      return std::nullopt;
    }
  }
  return kind ? kind : weak;
}

}  // namespace

std::optional<TraceColumn> trace_column_titled(std::string_view title) {
  constexpr std::size_t longest_title = 64;
  if (title.size() > longest_title) return std::nullopt;
  const std::vector<const TitleWord*> words = words_of_title(title);
  const std::optional<ColumnKind> kind = kind_named_by(words);
  if (!kind) return std::nullopt;
  TraceColumn column{.kind = *kind, .lacks_unit = kind == ColumnKind::stamp};
  for (const TitleWord* word : words) {
    if (word->role == TitleRole::unit && column.unit != 0) return std::nullopt;
    if (word->role == TitleRole::unit) column.unit = word->value;
    if (word->role == TitleRole::unit || word->role == TitleRole::noun) column.lacks_unit = false;
    if (word->role == TitleRole::relative) column.is_relative = true;
    if (word->role == TitleRole::base) column.base = static_cast<unsigned>(word->value);
  }
  if (column.base != 0 && kind != ColumnKind::address && kind != ColumnKind::skipped) {
    return std::nullopt;
  }
  if (kind == ColumnKind::size && column.unit == 0) column.unit = 8;
  return column;
}

TraceColumns trace_columns_titled(const Cells& titles) {
  TraceColumns columns;
  const auto find = [&columns](ColumnKind kind) {
    return std::ranges::find(columns, without_flags(kind),
                             [](const TraceColumn& each) { return without_flags(each.kind); });
  };
  for (const std::string& title : titles) {
    // A data frame is saved with its row numbers first, under no title.
    const std::optional<TraceColumn> column =
        trace_column_titled(columns.empty() && title.empty() ? "skip" : title);
    if (!column) {
      throw AddressLineError(fmt::format(
          "column {} has the unknown title '{:.40}'; name each column, in the header or with "
          "--param columns=A,B,C, as address, op, cycle (of --param clock), time_ns, size or skip",
          columns.size() + 1, title));
    }
    if (const auto same = find(column->kind);
        same != columns.end() && column->kind != ColumnKind::skipped) {
      throw AddressLineError(fmt::format(
          "the columns '{}' and '{}' give the same thing; name one of them skip, in the header or "
          "with --param columns=A,B,C",
          titles[static_cast<std::size_t>(same - columns.begin())], title));
    }
    columns.push_back(*column);
  }
  if (find(ColumnKind::address) == columns.end() || find(ColumnKind::operation) == columns.end()) {
    throw AddressLineError(
        fmt::format("a trace needs the columns address and op, but has '{:.200}'",
                    fmt::to_string(fmt::join(titles, ", "))));
  }
  return columns;
}

}  // namespace millrace
