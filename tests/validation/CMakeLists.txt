add_library(dram_cases STATIC dram_cases.cpp ../models/dram/devices.cpp ../models/dram/pattern.cpp)
target_link_libraries(dram_cases PUBLIC test_places millrace::models)

add_library(pcie_cases STATIC pcie_cases.cpp)
target_link_libraries(pcie_cases PUBLIC test_places millrace_sim)

add_library(program_runs STATIC mapping_cases.cpp program_run.cpp shortcut_cases.cpp)
target_link_libraries(program_runs PUBLIC test_places millrace_sim)
add_dependencies(program_runs millrace)

add_executable(validate_shortcuts validate_shortcuts.cpp ../support/no_kernel.cpp)
target_link_libraries(validate_shortcuts PRIVATE program_runs)

add_executable(validate_mapping validate_mapping.cpp ../support/no_kernel.cpp)
target_link_libraries(validate_mapping PRIVATE program_runs)

add_library(load_curves STATIC loaded_latency/curves.cpp ../sim/support/scratch.cpp)
target_link_libraries(load_curves PUBLIC program_runs)

add_executable(validate validate.cpp)
target_link_libraries(validate PRIVATE dram_cases load_curves pcie_cases)

add_executable(validation_tests
  dram_reference_test.cpp mapping_sample_test.cpp pcie_reference_test.cpp shortcut_sample_test.cpp
  loaded_latency/curves_test.cpp)
target_link_libraries(validation_tests PRIVATE dram_cases load_curves pcie_cases program_runs test_support)
catch_discover_tests(validation_tests EXTRA_ARGS --warn NoAssertions
  PROPERTIES LABELS slow TIMEOUT 600)

add_executable(validate_chips
  chip_pins.cpp chip_plot.cpp chip_tables.cpp validate_chips.cpp ../support/no_kernel.cpp)
target_link_libraries(validate_chips PRIVATE program_runs)

add_library(booksim_cases STATIC
  network/booksim_cases.cpp network/reference_table.cpp ../sim/support/scratch.cpp)
target_link_libraries(booksim_cases PUBLIC program_runs)

add_executable(validate_network
  network/validate_network.cpp network/wormhole_cases.cpp ../support/no_kernel.cpp)
target_link_libraries(validate_network PRIVATE booksim_cases)
add_test(NAME "network: it meets its targets against BookSim and Wormhole"
  COMMAND validate_network --quick)
set_tests_properties("network: it meets its targets against BookSim and Wormhole"
  PROPERTIES LABELS slow TIMEOUT 600)

build_like_test_support(
  dram_cases pcie_cases program_runs validate validation_tests validate_chips validate_mapping
  validate_network validate_shortcuts booksim_cases load_curves)

# All rows of these chips take minutes, so the tests leave out the slow ones.
set(sampled_chips a100 a100-links h100 tpuv6e wormhole)
file(GLOB chips CONFIGURE_DEPENDS silicon/*.json)
list(FILTER chips EXCLUDE REGEX "/a100-llm\\.json$")  # It has only slow rows.
foreach(chip ${chips})
  get_filename_component(name ${chip} NAME_WLE)
  set(arguments ${name})
  if(name IN_LIST sampled_chips)
    list(APPEND arguments --quick)
  endif()
  add_test(NAME "silicon: ${name}" COMMAND validate_chips ${arguments})
  set_tests_properties("silicon: ${name}"
    PROPERTIES LABELS slow TIMEOUT 600)
endforeach()
add_test(NAME "silicon: rows are tabulated, and held to their pins"
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/validate_chips_test.sh $<TARGET_FILE:validate_chips>)
