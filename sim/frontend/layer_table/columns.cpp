#include "sim/frontend/layer_table/columns.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "sim/io/errors.hpp"

namespace millrace {
namespace {

using enum Column;

// A form lists a table's columns in SCALE-Sim's order: the name, then the numbers.
using Form = std::vector<std::pair<Column, const char*>>;
const Form conv_form{{name, "Layer name"},           {height, "IFMAP Height"},
                     {width, "IFMAP Width"},         {filter_height, "Filter Height"},
                     {filter_width, "Filter Width"}, {channels, "Channels"},
                     {filters, "Num Filter"},        {stride, "Strides"}};
const Form gemm_form{{name, "Layer name"}, {m, "M"}, {n, "N"}, {k, "K"}};

// Returns the title in lower case, without blanks and punctuation.
std::string letters_of_title(std::string_view title) {
  std::string letters;
  for (const unsigned char c : title) {
    if (std::isalnum(c) != 0) letters += static_cast<char>(std::tolower(c));
  }
  return letters;
}

// Returns the title's letters without a plural s.
std::string key_of_title(std::string_view title) {
  std::string key = letters_of_title(title);
  if (key.size() > 2 && key.ends_with('s')) key.pop_back();
  return key;
}

// "Heads", "n_head" and "Block count" say how often a layer runs, but "Block" only says which.
bool counts_copies(std::string_view title) {
  const std::string letters = letters_of_title(title);
  for (const std::string thing :
       {"head", "instance", "layer", "block", "expert", "group", "call", "invocation", "occurrence",
        "iteration", "step", "repeat", "repetition", "replica"}) {
    if (letters.ends_with(thing + "s") || letters.ends_with(thing + "count") ||
        letters == "n" + thing || letters == "num" + thing) {
      return true;
    }
  }
  return letters.ends_with("copies") || letters == "times" || letters == "reps";
}

// Short titles mean different things to different authors, so they count only in their usual place.
bool is_usual_letter(Column column, std::string_view title) {
  static const std::multimap<Column, std::string_view> letters{
      {height, "h"},         {height, "ih"},      {height, "height"},   {width, "w"},
      {width, "iw"},         {width, "width"},    {filter_height, "r"}, {filter_height, "kh"},
      {filter_height, "fh"}, {filter_width, "s"}, {filter_width, "kw"}, {filter_width, "fw"},
      {channels, "c"},       {channels, "ic"},    {channels, "cin"},    {filters, "k"},
      {filters, "m"},        {filters, "oc"},     {filters, "cout"},    {stride, "u"},
      {stride, "s"}};
  const auto [first, last] = letters.equal_range(column);
  return std::any_of(first, last,
                     [key = key_of_title(title)](const auto& each) { return each.second == key; });
}

// If the column changes the cost and is not modelled, returns the value that changes nothing.
std::optional<long double> neutral_value_of(std::string_view title) {
  const std::string key = key_of_title(title);
  if (key.starts_with("pad")) return 0;
  if (key.starts_with("dilation") || counts_copies(title)) return 1;
  for (const char* each : {"group", "count", "cnt", "repeat", "repetition", "multiplicity",
                           "multiplier", "quantity", "qty", "b", "g"}) {
    if (key == each) return 1;
  }
  return std::nullopt;
}

std::optional<Column> column_titled(std::string_view title) {
  static const std::map<std::string_view, Column> spellings{{"layer", name},
                                                            {"layername", name},
                                                            {"name", name},
                                                            {"ifmapheight", height},
                                                            {"ifmaph", height},
                                                            {"inputheight", height},
                                                            {"ifmapwidth", width},
                                                            {"ifmapw", width},
                                                            {"inputwidth", width},
                                                            {"filterheight", filter_height},
                                                            {"filterh", filter_height},
                                                            {"kernelheight", filter_height},
                                                            {"filterwidth", filter_width},
                                                            {"filterw", filter_width},
                                                            {"kernelwidth", filter_width},
                                                            {"channel", channels},
                                                            {"numchannel", channels},
                                                            {"inputchannel", channels},
                                                            {"inchannel", channels},
                                                            {"numfilter", filters},
                                                            {"filter", filters},
                                                            {"outputchannel", filters},
                                                            {"outchannel", filters},
                                                            {"stride", stride},
                                                            {"strideheight", stride},
                                                            {"strideh", stride},
                                                            {"stridewidth", stride_width},
                                                            {"stridew", stride_width},
                                                            {"m", m},
                                                            {"n", n},
                                                            {"k", k},
                                                            {"batch", batch},
                                                            {"batchsize", batch}};
  const auto found = spellings.find(key_of_title(title));
  return found == spellings.end() ? std::nullopt : std::optional(found->second);
}

Cells titles_of(const Form& form) {
  Cells titles;
  for (const auto& [column, title] : form) titles.emplace_back(title);
  return titles;
}

class ColumnFinder {
 public:
  ColumnFinder(const Cells& titles, char separator, bool by_place, const std::string& where,
               std::vector<std::string>& warnings)
      : columns_{separator, titles}, by_place_(by_place), where_(where), warnings_(warnings) {
    for (std::size_t i = 0; i < titles.size(); ++i) {
      if (const std::optional<Column> column = column_titled(titles[i]))
        titled_[*column].push_back(i);
    }
  }

  Columns find() {
    const bool is_gemm =
        !has_all(conv_form) &&
        (has_all(gemm_form) ? count(conv_form) < 3
                            : count(conv_form) == 0 && columns_.titles.size() < conv_form.size());
    const Form& form = is_gemm ? gemm_form : conv_form;
    for (std::size_t i = 1; i < form.size(); ++i) place(form, i);
    if (!is_gemm && titled_.contains(stride_width)) take_titled(stride_width);
    if (titled_.contains(batch) && !columns_.reads(titled_[batch][0])) take_titled(batch);
    if (titled_.contains(name)) {
      columns_.places[name] = titled_[name][0];
    } else if (!columns_.reads(0) && !neutral_value_of(columns_.titles[0])) {
      columns_.places[name] = 0;
    }
    for (std::size_t i = 0; i < columns_.titles.size(); ++i) {
      if (columns_.titles[i].empty() || columns_.reads(i)) continue;
      if (const std::optional<long double> neutral = neutral_value_of(columns_.titles[i])) {
        columns_.neutral_values[i] = *neutral;
      } else {
        warn(columns_.describe(i) + " is not modelled, and is ignored");
      }
    }
    return columns_;
  }

 private:
  std::size_t count(const Form& form) const {
    return std::count_if(form.begin() + 1, form.end(),
                         [this](const auto& each) { return titled_.contains(each.first); });
  }
  bool has_all(const Form& form) const { return count(form) + 1 == form.size(); }
  void warn(const std::string& message) { warnings_.push_back(where_ + ": " + message); }

  // Returns whether each known title stands in its usual place, though perhaps also in another.
  bool keeps_order(const Form& form) const {
    for (std::size_t i = 0; i < form.size(); ++i) {
      const auto found = titled_.find(form[i].first);
      if (found != titled_.end() && std::ranges::count(found->second, i) == 0) return false;
    }
    return columns_.titles.size() >= form.size();
  }

  void take_titled(Column column) {
    const std::vector<std::size_t>& places = titled_.at(column);
    if (places.size() > 1) {
      throw InputError(
          where_, fmt::format("{} and {} mean the same; keep one", columns_.describe(places[0]),
                              columns_.describe(places[1])));
    }
    columns_.places[column] = places[0];
  }

  // SCALE-Sim's own tables have 'IFMAP Width' twice, the first time for the height.
  void check_place(const Form& form, std::size_t usual) const {
    const std::string& given = columns_.titles[usual];
    const std::optional<Column> titled = column_titled(given);
    const bool is_repeated = titled && titled_.at(*titled).size() > 1;
    if (by_place_ || is_repeated || is_usual_letter(form[usual].first, given)) return;
    throw InputError(where_,
                     fmt::format("there is no column '{}'; if {} is that, give it that title, or "
                                 "add --param columns=by_place to read the columns as {}",
                                 form[usual].second, columns_.describe(usual),
                                 fmt::join(titles_of(form), ", ")));
  }

  void place(const Form& form, std::size_t usual) {
    const auto& [column, title] = form[usual];
    const bool is_titled = titled_.contains(column);
    if (!has_all(form) && keeps_order(form)) {
      columns_.places[column] = usual;
      if (!is_titled) {
        check_place(form, usual);
        warn(fmt::format("{} is read as '{}', by its place", columns_.describe(usual), title));
      }
    } else if (is_titled) {
      if (has_all(form)) take_titled(column);
    } else {
      throw InputError(where_, fmt::format("there is no column '{}'; a layer table has {}; or {}",
                                           title, fmt::join(titles_of(conv_form), ", "),
                                           fmt::join(titles_of(gemm_form), ", ")));
    }
  }

  Columns columns_;
  bool by_place_;
  const std::string& where_;
  std::vector<std::string>& warnings_;
  std::map<Column, std::vector<std::size_t>> titled_;
};

}  // namespace

bool Columns::reads(std::size_t place) const {
  return std::ranges::any_of(places, [place](const auto& each) { return each.second == place; });
}

std::string Columns::describe(std::size_t place) const {
  const bool has_title = place < titles.size() && !titles[place].empty();
  return fmt::format("column {}{}", place + 1, has_title ? " ('" + titles[place] + "')" : "");
}

std::size_t known_titles(const Cells& cells) {
  return std::ranges::count_if(cells, [](const std::string& cell) {
    const Column column = column_titled(cell).value_or(name);
    return column != name && column != batch;
  });
}

Columns find_columns(const Cells& titles, char separator, bool by_place, const std::string& where,
                     std::vector<std::string>& warnings) {
  return ColumnFinder(titles, separator, by_place, where, warnings).find();
}

Cells usual_titles(std::size_t numbers) {
  if (numbers + 1 == gemm_form.size()) return titles_of(gemm_form);
  return numbers + 1 == conv_form.size() ? titles_of(conv_form) : Cells{};
}

}  // namespace millrace
