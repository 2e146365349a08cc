#include <unistd.h>

#include <iostream>

#include "sim/cli/commands.hpp"
#include "sim/cli/outputs.hpp"
#include "sim/cli/warnings.hpp"
#include "sim/io/process/progress_bar.hpp"
#include "sim/report/study/explain_report.hpp"

namespace millrace {

void explain_command(const Arguments& arguments) {
  prepare_outputs(arguments);
  ExplainRequest request{arguments.config, arguments.workload, arguments.all_settings(),
                         arguments.params, arguments.jobs,     arguments.samples,
                         print_warnings};
  if (isatty(STDERR_FILENO) != 0) {
    request.on_progress = [](std::size_t done, std::size_t count) {
      std::cerr << wipe_line;
      if (done < count) std::cerr << "trying changes: " << done << " of " << count << std::flush;
    };
  }
  const Explanation explanation = explain(request);
  report(arguments, summary_of(explanation),
         [&](std::ostream& out) { write_json(out, explanation); });
}

}  // namespace millrace
