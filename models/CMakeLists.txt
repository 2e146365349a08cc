file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(millrace_models STATIC ${sources})
add_library(millrace::models ALIAS millrace_models)
set_target_properties(millrace_models PROPERTIES EXPORT_NAME models)
target_include_directories(millrace_models PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
if(NOT PROJECT_IS_TOP_LEVEL)
  # The other project's warnings are not for our headers, as they would not be once installed.
  target_include_directories(millrace_models SYSTEM INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
endif()
target_compile_features(millrace_models PUBLIC cxx_std_20)
target_link_libraries(millrace_models PUBLIC millrace::systemc Boost::headers fmt::fmt)
unity_build_by_folder(millrace_models 16 36)
precompile_headers(millrace_models <systemc> <tlm>)
if(MILLRACE_SANITIZE)
  # The tests spend their time here. Elsewhere, optimising would cost more than it saves.
  target_compile_options(millrace_models PRIVATE -O1)
endif()

# The shipped DRAM devices are compiled in, so that a user of the library needs no files.
file(GLOB devices CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/configs/dram/*.json)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${devices})
include(${PROJECT_SOURCE_DIR}/scripts/cmake/dram_devices.cmake)
write_dram_devices(dram_devices.inc ${devices})
target_include_directories(millrace_models PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
