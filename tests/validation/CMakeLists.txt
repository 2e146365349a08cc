add_library(dram_cases STATIC dram_cases.cpp ../models/dram/devices.cpp ../models/dram/pattern.cpp)
target_link_libraries(dram_cases PUBLIC millrace::models)

add_executable(validate validate.cpp)
target_link_libraries(validate PRIVATE dram_cases)

add_executable(validation_tests dram_reference_test.cpp)
target_link_libraries(validation_tests PRIVATE dram_cases test_support millrace_sim)
catch_discover_tests(validation_tests EXTRA_ARGS --warn NoAssertions PROPERTIES TIMEOUT 600)
