# The program and the library of models are two components, each with its own Debian package.
include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/millrace)
install(TARGETS millrace_models EXPORT millrace COMPONENT library
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/millrace)
install(DIRECTORY models DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/millrace COMPONENT library
        FILES_MATCHING PATTERN *.hpp)
install(EXPORT millrace NAMESPACE millrace:: FILE millrace-targets.cmake
        DESTINATION ${package_dir} COMPONENT library)
configure_file(scripts/cmake/millrace-config.cmake.in package/millrace-config.cmake @ONLY)
write_basic_package_version_file(package/millrace-config-version.cmake
                                 COMPATIBILITY SameMinorVersion)
install(FILES scripts/cmake/systemc.cmake ${PROJECT_BINARY_DIR}/package/millrace-config.cmake
              ${PROJECT_BINARY_DIR}/package/millrace-config-version.cmake
        DESTINATION ${package_dir} COMPONENT library)

if(MILLRACE_SIMULATOR)
  set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME program)
  install(TARGETS millrace)
  install(DIRECTORY configs workloads DESTINATION ${CMAKE_INSTALL_DATADIR}/millrace)
  install(DIRECTORY docs TYPE DOC PATTERN build* EXCLUDE)
  install(FILES README.md TYPE DOC)
  install(DIRECTORY scripts/python/millrace DESTINATION lib/python3/dist-packages
          PATTERN __pycache__ EXCLUDE)
  install(FILES scripts/completion/millrace.bash RENAME millrace
          DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
  install(FILES scripts/completion/millrace.zsh RENAME _millrace
          DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)
  install(FILES scripts/completion/millrace.fish
          DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)
endif()

if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Millrace project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Cycle-approximate SystemC simulator of an AI accelerator")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/debian_layout.cmake)

set(CPACK_DEBIAN_PROGRAM_PACKAGE_NAME millrace)
set(CPACK_DEBIAN_PROGRAM_PACKAGE_SECTION electronics)
set(CPACK_DEBIAN_PROGRAM_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PROGRAM_PACKAGE_RECOMMENDS python3-pandas)
set(CPACK_DEBIAN_PROGRAM_PACKAGE_SUGGESTS python3-matplotlib)
set(CPACK_DEBIAN_PROGRAM_PACKAGE_CONTROL_EXTRA ${CMAKE_CURRENT_LIST_DIR}/prerm)
set(CPACK_DEBIAN_PROGRAM_DESCRIPTION
    "The program, with its presets, workloads, manual and Python package.")

set(CPACK_DEBIAN_LIBRARY_PACKAGE_NAME libmillrace-dev)
set(CPACK_DEBIAN_LIBRARY_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_LIBRARY_PACKAGE_DEPENDS "libsystemc-dev, pkg-config, libboost-dev, libfmt-dev")
set(CPACK_DEBIAN_LIBRARY_DESCRIPTION "The hardware models, as a static library for TLM-2.0 platforms.")
include(CPack)
