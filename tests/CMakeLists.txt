if(Catch2_VERSION VERSION_GREATER_EQUAL 3)
  add_compile_definitions(MILLRACE_CATCH2_V3)
  set(catch_header <catch2/catch_all.hpp>)
else()
  set(catch_header <catch2/catch.hpp>)
endif()
include(Catch)

# The time goes into compiling the tests, not into running them.
if(MILLRACE_SANITIZE OR CMAKE_BUILD_TYPE STREQUAL "Debug")
  add_compile_options(-O0)
else()
  add_compile_options(-Og)
endif()

add_library(test_places STATIC support/places.cpp)
target_include_directories(test_places PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_definitions(test_places PRIVATE MILLRACE_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
  MILLRACE_PROGRAM="${PROJECT_BINARY_DIR}/millrace")

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
list(FILTER support_sources EXCLUDE REGEX "/(places|no_kernel)\\.cpp$")
add_library(test_support OBJECT ${support_sources})
target_link_libraries(test_support
  PUBLIC test_places millrace::models Catch2::Catch2 nlohmann_json::nlohmann_json)
unity_build_by_folder(test_support 0 18)
precompile_headers(test_support ${catch_header} <filesystem> <fstream> <sstream> <systemc> <tlm>
  <nlohmann/json.hpp> <boost/container/small_vector.hpp> <boost/container/static_vector.hpp>)
# It has to define a macro before it includes Catch2.
set_source_files_properties(support/main.cpp
  PROPERTIES SKIP_PRECOMPILE_HEADERS ON COMPILE_OPTIONS -O0)

# These targets share the precompiled headers of test_support.
function(build_like_test_support)
  foreach(target IN LISTS ARGN)
    unity_build_by_folder(${target} 6 18)
    target_precompile_headers(${target} REUSE_FROM test_support)
    target_link_libraries(${target} PRIVATE Catch2::Catch2 nlohmann_json::nlohmann_json)
  endforeach()
endfunction()

# SystemC elaborates once in a process, so CTest starts one for each test case.
function(add_test_program name folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${name} ${sources})
  target_link_libraries(${name} PRIVATE test_support ${ARGN})
  build_like_test_support(${name})
  catch_discover_tests(${name} EXTRA_ARGS --warn NoAssertions
    PROPERTIES TIMEOUT 600 SKIP_REGULAR_EXPRESSION "skipped:")
endfunction()

add_test_program(model_tests models)
add_test_program(sim_tests sim millrace_sim)
target_link_libraries(sim_tests PRIVATE program_runs)
set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES ${CMAKE_CURRENT_SOURCE_DIR}/slow_tests.cmake)
add_subdirectory(install)
add_subdirectory(validation)
add_subdirectory(timing)
add_subdirectory(benchmark)
add_subdirectory(fuzz)

# The arguments after the folder are the modules that its tests need.
function(add_python_test name folder)
  add_test(NAME ${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/python/pytest.sh $<TARGET_FILE:millrace>
                                ${CMAKE_CURRENT_SOURCE_DIR}/${folder} ${ARGN})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 SKIP_REGULAR_EXPRESSION "^s+ +.100%"
                                          TIMEOUT 600 LABELS slow)
endfunction()

add_python_test("python: the package runs the program, and its example draws a plot" python
                pandas matplotlib)
add_python_test("html: pages print, copy and save what they show, and do not mislead" pages)

add_test(NAME "slurm: a study gives the same table through job arrays"
  COMMAND ${PROJECT_SOURCE_DIR}/scripts/with-slurm ${CMAKE_CURRENT_SOURCE_DIR}/slurm/slurm_test.sh
          $<TARGET_FILE:millrace>)
set_tests_properties("slurm: a study gives the same table through job arrays"
  PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600)

add_test(NAME "docs: the commands that the pages show work, and print what is shown"
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/docs/commands_test.sh $<TARGET_FILE:millrace>
          README.md docs/guide/first-run.md docs/guide/machine.md docs/guide/workloads.md
          docs/guide/tenants.md
          docs/guide/studies.md docs/guide/results.md docs/guide/data-sheet.md docs/extending.md
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_tests_properties("docs: the commands that the pages show work, and print what is shown"
  PROPERTIES LABELS slow)

add_test(NAME "docs: every link leads to a page and a heading"
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/docs/links_test.sh WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})

add_test(NAME "layout: each folder uses only those before it"
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/layout/layout_test.sh WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
