# Every build compiles it, but only Clang's sanitized one has libFuzzer to link it with.
add_library(fuzz_objects OBJECT fuzz_parsers.cpp mutator.cpp onnx_script.cpp)
target_link_libraries(fuzz_objects PUBLIC millrace_sim test_places)
build_like_test_support(fuzz_objects)

if(MILLRACE_SANITIZE AND CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  add_executable(fuzz_parsers ../sim/support/onnx_file.cpp ../sim/support/scratch.cpp)
  target_link_libraries(fuzz_parsers PRIVATE fuzz_objects)
  target_link_options(fuzz_parsers PRIVATE -fsanitize=fuzzer)
endif()
