#include "sim/frontend/address_trace/address_forms.hpp"

#include "sim/io/files/cells.hpp"
#include "sim/io/files/text_file.hpp"

namespace millrace {
namespace {

// Writes one word for each cell.
class PlainWordWriter {
 public:
  PlainWordWriter(std::string& words, bool keeps_empty) : words_(words), keeps_empty_(keeps_empty) {
    words_.clear();
  }

  void add(char letter) {
    if (after_blank_) words_ += '_';
    after_blank_ = false;
    if (letter == ',') comma_ = words_.size();
    words_ += letter;
  }
  void add_blank() { after_blank_ = words_.size() != start_; }

  void end_cell() {
    // A comma before three digits may separate thousands, so it is not taken as a decimal point.
    if (comma_ != std::string::npos && words_.size() - comma_ != 4) words_[comma_] = '.';
    if (words_.size() > start_ + 2 && words_.ends_with(".0")) words_.resize(words_.size() - 2);
    if (words_.size() != start_) {
      filled_ = words_.size();
    } else if (keeps_empty_) {
      words_ += '-';
    }
    words_ += ' ';
    start_ = words_.size();
    comma_ = std::string::npos;
    after_blank_ = false;
  }
  void end_line() {
    end_cell();
    words_.resize(filled_);
  }

 private:
  std::string& words_;
  bool keeps_empty_;
  std::size_t start_ = 0;   // The current cell starts here.
  std::size_t filled_ = 0;  // The last non-empty cell ends here.
  std::size_t comma_ = std::string::npos;
  bool after_blank_ = false;
};

}  // namespace

void write_as_plain_words(std::string_view line, char separator, std::string& words) {
  // Tabs also line columns up, so they count as blanks.
  const bool blanks_part = separator == any_separator || separator == ' ' || separator == '\t';
  PlainWordWriter writer(words, !blanks_part);
  bool is_quoted = false;
  for (std::size_t at = 0; at < line.size(); ++at) {
    char letter = line[at];
    if (static_cast<unsigned char>(letter) >= 0x80) {
      if (const std::size_t length = unusual_space_at(line.substr(at))) {
        letter = ' ';
        at += length - 1;
      }
    }
    const bool is_blank = letter == ' ' || letter == '\t';
    const bool parts =
        (is_blank && blanks_part) || letter == separator ||
        (separator == any_separator && (letter == ',' || letter == ';' || letter == '|'));
    if (letter == '#' || (letter == '/' && line.substr(at).starts_with("//"))) break;
    if (letter == '"') {
      is_quoted = !is_quoted && separator != any_separator;
    } else if (parts && !is_quoted) {
      writer.end_cell();
    } else if (is_blank) {
      writer.add_blank();
    } else {
      writer.add(letter);
    }
  }
  writer.end_line();
}

char separator_of_request(std::string_view line) {
  const std::string text = trimmed(without_comment(line));
  for (const char separator : {';', '|', ','}) {
    const std::size_t end = text.find(separator);
    if (end != std::string::npos &&
        trimmed(text.substr(0, end)).find_first_of(" \t") == std::string::npos) {
      return separator;
    }
  }
  return text.find('\t') == std::string::npos ? ' ' : '\t';
}

}  // namespace millrace
