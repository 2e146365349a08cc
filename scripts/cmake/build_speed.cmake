# Most of a compiler's time goes into the libraries' headers and templates, again for every file.
# CMAKE_UNITY_BUILD=OFF and CMAKE_DISABLE_PRECOMPILE_HEADERS=ON turn these two remedies off.

# Sets `variable` to the unit of `source` if its folder, in the checkout, is cut to `depth` parts.
function(name_unit_of source depth variable)
  cmake_path(ABSOLUTE_PATH source NORMALIZE)
  cmake_path(GET source PARENT_PATH folder)
  cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
  string(REPLACE / ";" parts ${folder})
  list(SUBLIST parts 0 ${depth} parts)
  string(MAKE_C_IDENTIFIER "${parts}" unit)
  set(${variable} ${unit} PARENT_SCOPE)
endfunction()

# Compiles the target's files a folder at a time. Each unit costs seconds before its first line, so
# a folder with fewer than `fewest_files` joins its parent. A unit with more than `most_files` is
# cut into even parts, so that a change stays cheap.
function(unity_build_by_folder target fewest_files most_files)
  if(DEFINED CMAKE_UNITY_BUILD AND NOT CMAKE_UNITY_BUILD)
    return()
  endif()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  get_target_property(left ${target} SOURCES)
  foreach(depth 4 3 2 1)
    set(units "")
    foreach(source IN LISTS left)
      name_unit_of(${source} ${depth} unit)
      list(APPEND units ${unit})
      list(APPEND files_of_${unit}_${depth} ${source})
    endforeach()
    list(REMOVE_DUPLICATES units)
    set(left "")
    foreach(unit IN LISTS units)
      list(LENGTH files_of_${unit}_${depth} count)
      if(count LESS fewest_files AND depth GREATER 1)
        list(APPEND left ${files_of_${unit}_${depth}})
        continue()
      endif()
      math(EXPR parts "(${count} + ${most_files} - 1) / ${most_files}")
      set(index 0)
      foreach(source IN LISTS files_of_${unit}_${depth})
        math(EXPR part "${index} * ${parts} / ${count}")
        set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${unit}_${depth}_${part})
        math(EXPR index "${index} + 1")
      endforeach()
    endforeach()
  endforeach()
endfunction()

# Precompiles the headers that follow, and those that nearly every file needs. Only libraries'
# headers belong here, since a change to any of them rebuilds the whole target.
function(precompile_headers target)
  target_precompile_headers(${target} PRIVATE
    <algorithm> <array> <cmath> <deque> <functional> <map> <memory> <numeric> <optional> <set>
    <span> <string> <unordered_map> <variant> <vector> <fmt/format.h> ${ARGN})
endfunction()

if(PROJECT_IS_TOP_LEVEL AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # GCC would collect its garbage from 128 MiB on. This is in KiB.
  add_compile_options(--param=ggc-min-heapsize=786432)
endif()

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  find_program(CCACHE_PROGRAM ccache)
  if(CCACHE_PROGRAM)
    # Without this setting and these flags, ccache stores nothing that uses a precompiled header.
    set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_SLOPPINESS=pch_defines,time_macros ${CCACHE_PROGRAM})
    add_compile_options("$<$<CXX_COMPILER_ID:GNU>:-fpch-preprocess>"
                        "$<$<CXX_COMPILER_ID:Clang>:SHELL:-Xclang -fno-pch-timestamp>")
  endif()
endif()
