add_library(sim_dependencies INTERFACE)
target_link_libraries(sim_dependencies INTERFACE
  millrace::models nlohmann_json::nlohmann_json PkgConfig::Nettle PkgConfig::Zlib PkgConfig::Zstd
  PkgConfig::Pcre2 ${CMINPACK_LIBRARY} ${ONNX_PROTO_LIBRARY} ${Protobuf_LINK_LIBRARIES})

# A part is the folders that follow its name, which are compiled with the same options.
function(add_sim_part name)
  list(TRANSFORM ARGN APPEND /*.cpp OUTPUT_VARIABLE patterns)
  file(GLOB sources CONFIGURE_DEPENDS ${patterns})
  list(FILTER sources EXCLUDE REGEX "/cli/main\\.cpp$")
  add_library(${name} OBJECT ${sources})
  target_link_libraries(${name} PRIVATE sim_dependencies)
  target_compile_definitions(${name} PRIVATE MILLRACE_VERSION="${PROJECT_VERSION}")
  unity_build_by_folder(${name} 9 32)
  if(NOT name STREQUAL "sim_pipeline")
    target_precompile_headers(${name} REUSE_FROM sim_pipeline)
  endif()
  set(sim_sources ${sim_sources} ${sources} PARENT_SCOPE)
  set(sim_objects ${sim_objects} $<TARGET_OBJECTS:${name}> PARENT_SCOPE)
endfunction()

# The linker keeps the first copy of each template that it meets, so the best optimised come first.
add_sim_part(sim_pipeline ir ir/* compile compile/* result soc runtime runtime/* report)
add_sim_part(sim_trace_readers io io/* frontend frontend/trace frontend/address_trace)
add_sim_part(sim_model_readers machine machine/* frontend/onnx frontend/onnx/*
             frontend/hugging_face frontend/hugging_face/* frontend/layer_table)
add_sim_part(sim_commands result/* study study/* report/* cli cli/*)

target_include_directories(sim_commands SYSTEM PRIVATE ${CMINPACK_INCLUDE_DIR})

file(GLOB_RECURSE left_out CONFIGURE_DEPENDS *.cpp)
list(REMOVE_ITEM left_out ${sim_sources} ${CMAKE_CURRENT_SOURCE_DIR}/cli/main.cpp)
if(left_out)
  list(JOIN left_out "\n  " left_out)
  message(FATAL_ERROR "Add the folders of these files to an add_sim_part():\n  ${left_out}")
endif()

precompile_headers(sim_pipeline <chrono> <filesystem> <ostream> <nlohmann/json.hpp>
                   <boost/container/small_vector.hpp> <boost/container/static_vector.hpp>)
foreach(part sim_model_readers sim_commands)
  # A run spends next to no time here, and -O2 takes half as long again to compile it.
  target_compile_options(${part} PRIVATE $<$<CONFIG:Release>:-O1>)
endforeach()

add_library(millrace_sim STATIC ${sim_objects})
target_link_libraries(millrace_sim PUBLIC sim_dependencies)

file(RELATIVE_PATH installed_data ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_DATADIR}/millrace)
set_property(SOURCE io/files/catalog.cpp PROPERTY COMPILE_DEFINITIONS
  MILLRACE_SOURCE_DATA="${PROJECT_SOURCE_DIR}" MILLRACE_INSTALLED_DATA="${installed_data}")

# The reports carry their scripts, and the system's Chart.js with its licence notice.
file(GLOB page_files CONFIGURE_DEPENDS report/html/page/*)
list(APPEND page_files ${MILLRACE_CHART_JS})
add_custom_command(OUTPUT page_files.cpp
  COMMAND ${CMAKE_COMMAND} "-DFILES=${page_files}" -DOUTPUT=page_files.cpp
          -P ${CMAKE_CURRENT_SOURCE_DIR}/report/html/embed.cmake
  DEPENDS ${page_files} report/html/embed.cmake VERBATIM)
target_sources(sim_commands PRIVATE page_files.cpp)
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/page_files.cpp
  PROPERTIES COMPILE_OPTIONS -Wno-overlength-strings)

# As a library it is linked last, and so are its unoptimised templates.
add_library(millrace_main STATIC cli/main.cpp)
target_link_libraries(millrace_main PRIVATE millrace_sim CLI11::CLI11)
add_executable(millrace ${sim_objects})
target_link_libraries(millrace PRIVATE millrace_main)
set_target_properties(millrace
  PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} INSTALL_RPATH_USE_LINK_PATH ON)
# Parsing arguments takes no time, and optimising the parser does.
set_source_files_properties(cli/main.cpp PROPERTIES COMPILE_OPTIONS -O0)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # They misfire inside Boost's small_vector.
  set_source_files_properties(frontend/onnx/builder.cpp frontend/onnx/regroup.cpp
    PROPERTIES COMPILE_OPTIONS "-Wno-stringop-overread;-Wno-array-bounds")
endif()

# The fuzzer is guided by the code that reads input.
if(MILLRACE_SANITIZE AND CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  # This is the coverage of -fsanitize=fuzzer-no-link, which would need its own precompiled header.
  foreach(part sim_trace_readers sim_model_readers)
    target_compile_options(${part} PRIVATE
      -fsanitize-coverage=inline-8bit-counters,pc-table,indirect-calls,trace-cmp,stack-depth)
  endforeach()
endif()
