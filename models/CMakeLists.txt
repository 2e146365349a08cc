file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(millrace_models STATIC ${sources})
add_library(millrace::models ALIAS millrace_models)
target_include_directories(millrace_models PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_features(millrace_models PUBLIC cxx_std_20)
target_compile_definitions(millrace_models
  PUBLIC SC_CPLUSPLUS=${MILLRACE_SC_CPLUSPLUS} SC_INCLUDE_DYNAMIC_PROCESSES)
target_link_libraries(millrace_models PUBLIC PkgConfig::SystemC Boost::headers fmt::fmt)
