if(NOT MILLRACE_INSTALL OR MILLRACE_SANITIZE)
  return()
endif()

# A case is a function of install_test.sh. The example is built with this build's toolchain.
function(add_install_test case name)
  add_test(NAME "install: ${name}"
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install_test.sh ${case} ${PROJECT_BINARY_DIR}
            -G ${CMAKE_GENERATOR} -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER})
  list(JOIN CMAKE_PREFIX_PATH ":" prefixes)
  set_tests_properties("install: ${name}" PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 1200
    RESOURCE_LOCK install_manifest ENVIRONMENT "CMAKE_PREFIX_PATH=${prefixes}:$ENV{CMAKE_PREFIX_PATH}")
endfunction()

add_install_test(moved_prefix "the program runs from a prefix that was moved")
add_install_test(debian_packages "the Debian packages hold a working program and name its libraries")
add_install_test(pip_from_git "pip installs the Python package from a git URL, and it runs ResNet-50")
add_install_test(found_package "the example builds with find_package")
add_install_test(fetched_content "the example builds with FetchContent, and needs only the models' libraries")
add_install_test(missing_dependencies "all that is missing is listed, and nothing else")

add_test(NAME "completion: bash, zsh and fish offer what the help names"
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/completion_test.sh $<TARGET_FILE:millrace>)
