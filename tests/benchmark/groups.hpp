#pragma once

#include "tests/benchmark/setup.hpp"
#include "tests/benchmark/table.hpp"

namespace millrace::test {

// Each measures one table.
BenchmarkTable measure_workloads(const Setup& setup);
BenchmarkTable measure_decode(const Setup& setup);
BenchmarkTable measure_small_core(const Setup& setup);
BenchmarkTable measure_long_runs(const Setup& setup);
BenchmarkTable measure_cached_cores(const Setup& setup);
BenchmarkTable measure_traces(const Setup& setup);
BenchmarkTable measure_network(const Setup& setup);
BenchmarkTable measure_growth(const Setup& setup);
BenchmarkTable measure_machines(const Setup& setup);
BenchmarkTable measure_waits(const Setup& setup);
BenchmarkTable measure_startup(const Setup& setup);
BenchmarkTable measure_kernel(const Setup& setup);

}  // namespace millrace::test
