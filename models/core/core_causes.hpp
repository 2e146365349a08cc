#pragma once

#include "models/kit/stats/cause.hpp"

namespace millrace::cause {

inline constexpr CauseDeclaration macs{0, "compute", "macs", "useful MACs",
                                       "What the useful MACs would take on a full array."};
inline constexpr CauseDeclaration array_under_use{
    1, "compute", "array_under_use", "array under-use",
    "The rest of the cycles of `conv` and `matmul`: idle cells, fill and drain."};
inline constexpr CauseDeclaration vector{2, "compute", "vector", "vector work",
                                         "Element-wise steps, pools and norms."};
inline constexpr CauseDeclaration core_issue{3, "compute", "issue", "the issue of accesses",
                                             "A core issues one access of its own in a cycle."};

inline constexpr std::array of_core{macs, array_under_use, vector, core_issue};

}  // namespace millrace::cause
