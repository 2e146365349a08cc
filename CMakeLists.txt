cmake_minimum_required(VERSION 3.22)
project(millrace VERSION 0.1.0 LANGUAGES CXX)

include(CMakeDependentOption)
include(GNUInstallDirs)

# Inside another project, the default is the library of models and nothing else.
option(MILLRACE_SIMULATOR "Build the millrace program" ${PROJECT_IS_TOP_LEVEL})
cmake_dependent_option(MILLRACE_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL} MILLRACE_SIMULATOR OFF)
option(MILLRACE_INSTALL "Make rules to install and package" ${PROJECT_IS_TOP_LEVEL})
option(MILLRACE_WERROR "Treat warnings as errors" ${PROJECT_IS_TOP_LEVEL})
option(MILLRACE_SANITIZE "Build with the address and undefined-behaviour sanitizers" OFF)
set(MILLRACE_SC_CPLUSPLUS "" CACHE STRING "SystemC's C++ standard, if not the one that it states")

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
  add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion
                      -Wno-missing-field-initializers)
  # Messages name a file by its path in the checkout, although a unity build includes it in full.
  add_compile_options(-fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
add_compile_definitions(SC_INCLUDE_DYNAMIC_PROCESSES)
# Fused multiply-add would make results depend on the processor.
add_compile_options(-ffp-contract=off)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  add_compile_options(-Wno-restrict)  # it misfires inside std::string
elseif(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  add_compile_options(-Wno-deprecated-declarations)  # GCC 12's std::stable_sort sets it off
endif()
if(MILLRACE_WERROR)
  add_compile_options(-Werror)
endif()
if(MILLRACE_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
endif()

include(scripts/cmake/dependencies.cmake)
include(scripts/cmake/build_speed.cmake)

add_subdirectory(models)
if(MILLRACE_SIMULATOR)
  add_subdirectory(sim)
endif()
if(MILLRACE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(MILLRACE_INSTALL)
  include(scripts/cmake/install.cmake)
endif()
