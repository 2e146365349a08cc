cmake_minimum_required(VERSION 3.22)
project(millrace VERSION 0.1.0 LANGUAGES CXX)

option(MILLRACE_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(MILLRACE_WERROR "Treat warnings as errors" ${PROJECT_IS_TOP_LEVEL})
set(MILLRACE_SC_CPLUSPLUS 201703L CACHE STRING "The C++ standard that libsystemc was built with")

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  find_program(CCACHE_PROGRAM ccache)
  if(CCACHE_PROGRAM AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
    set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE_PROGRAM})
  endif()
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
# Fused multiply-add would make results depend on the processor.
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion
                    -Wno-missing-field-initializers -ffp-contract=off)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  add_compile_options(-Wno-restrict)  # it misfires inside std::string
endif()
if(MILLRACE_WERROR)
  add_compile_options(-Werror)
endif()

find_package(PkgConfig REQUIRED)
pkg_check_modules(SystemC REQUIRED IMPORTED_TARGET systemc)
find_package(Boost 1.74 REQUIRED)
find_package(fmt REQUIRED)

add_subdirectory(models)
add_subdirectory(sim)
if(MILLRACE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
