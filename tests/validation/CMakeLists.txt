add_library(dram_cases STATIC dram_cases.cpp ../models/dram/devices.cpp ../models/dram/pattern.cpp)
target_link_libraries(dram_cases PUBLIC millrace::models)

add_library(pcie_cases STATIC pcie_cases.cpp)
target_link_libraries(pcie_cases PUBLIC millrace_sim)

add_executable(validate validate.cpp)
target_link_libraries(validate PRIVATE dram_cases pcie_cases)

add_executable(validation_tests dram_reference_test.cpp pcie_reference_test.cpp)
target_link_libraries(validation_tests PRIVATE dram_cases pcie_cases test_support)
catch_discover_tests(validation_tests EXTRA_ARGS --warn NoAssertions PROPERTIES TIMEOUT 600)
