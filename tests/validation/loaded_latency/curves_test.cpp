#include "tests/validation/loaded_latency/curves.hpp"

#include "tests/support/errors.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

TEST_CASE("dram: generic's latency follows that of real machines, idle and at half their load") {
  for (const LoadCurve& curve : read_load_curves()) {
    CAPTURE(curve.machine, curve.write_percent);
    Errors errors;
    for (const LoadCurve::Point& point : {curve.points[0], curve.points[curve.points.size() / 2]})
      errors.add(curve.simulate(point), point.latency_ns);
    CHECK(errors.mean() <= load_curve_target);
  }
}

}  // namespace
}  // namespace millrace::test
