# A platform of your own with Millrace's models in it. docs/reference/library.md explains it.
cmake_minimum_required(VERSION 3.22)
project(platform LANGUAGES CXX)

set(MILLRACE_URL "" CACHE STRING "Millrace's git repository. Without it, the installed one is used")
set(MILLRACE_TAG main CACHE STRING "A branch, tag or commit of it")

if(MILLRACE_URL)
  include(FetchContent)
  FetchContent_Declare(millrace GIT_REPOSITORY ${MILLRACE_URL} GIT_TAG ${MILLRACE_TAG})
  FetchContent_MakeAvailable(millrace)
else()
  find_package(millrace 0.1 REQUIRED)
endif()

add_executable(platform platform.cpp)
target_link_libraries(platform PRIVATE millrace::models)
