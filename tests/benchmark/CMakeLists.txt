add_executable(stopwatch stopwatch.cpp)

add_executable(kernel_floor kernel_floor.cpp)
target_link_libraries(kernel_floor PRIVATE millrace::models)
target_compile_options(kernel_floor PRIVATE -O2)

add_library(benchmark_parts STATIC
  address_trace.cpp dramsim3.cpp dramsys.cpp long_run_group.cpp model_groups.cpp onnxim.cpp
  network_group.cpp process.cpp ramulator.cpp scaling_groups.cpp setup.cpp table.cpp trace_group.cpp
  ../sim/support/onnx_file.cpp)
target_link_libraries(benchmark_parts PUBLIC booksim_cases dram_cases millrace_sim)
add_dependencies(benchmark_parts kernel_floor millrace stopwatch)

add_executable(benchmark benchmark.cpp ../support/no_kernel.cpp)
target_link_libraries(benchmark PRIVATE benchmark_parts)
target_compile_definitions(benchmark PRIVATE
  MILLRACE_BUILD="${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}, $<CONFIG>, SystemC ${MillraceSystemC_VERSION}")

add_executable(benchmark_tests benchmark_test.cpp)
target_link_libraries(benchmark_tests PRIVATE benchmark_parts test_support)
catch_discover_tests(benchmark_tests EXTRA_ARGS --warn NoAssertions PROPERTIES TIMEOUT 600)

add_executable(cost_tests allocations.cpp cost_test.cpp)
target_link_libraries(cost_tests PRIVATE benchmark_parts test_support)
catch_discover_tests(cost_tests EXTRA_ARGS --warn NoAssertions PROPERTIES TIMEOUT 600)

build_like_test_support(benchmark_parts benchmark benchmark_tests cost_tests)
