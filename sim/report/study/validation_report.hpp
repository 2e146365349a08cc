#pragma once

#include <optional>
#include <ostream>
#include <string>

#include "sim/study/fit/fit.hpp"
#include "sim/study/fit/validation.hpp"

namespace millrace {

// Writes a measured or a simulated figure to four digits, or in full if it has more.
std::string figure_text(double figure);
// Returns a row's unit, or for a ratio the row that it is relative to.
std::string unit_text(const Measurement& row);
// Returns what there is to say about a row's reference and its tolerance.
std::vector<std::string> notes_on(const ComparedRow& compared);

std::string summary_of(const Validation& validation);
void write_json(std::ostream& out, const Validation& validation);

std::string summary_of(const Fit& fit);
// Says so if the fitted config matches the measurements less well than the one that it extends.
std::optional<std::string> setback_of(const Fit& fit);
void write_json(std::ostream& out, const Fit& fit);

}  // namespace millrace
