# Installing the libraries so that pkg-config and find_package() find them, and the .deb.

include(CMakePackageConfigHelpers)
set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/ulna)

install(TARGETS headers ulna ulna_static EXPORT ulna-targets
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/ulna TYPE INCLUDE)
install(FILES LICENSE TYPE DOC RENAME copyright)

write_basic_package_version_file(ulna-config-version.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT ulna-targets NAMESPACE ulna:: DESTINATION ${config_folder})
install(FILES cmake/ulna-config.cmake ${PROJECT_BINARY_DIR}/ulna-config-version.cmake
        DESTINATION ${config_folder})

# Paths are relative to the file itself, so that an installation can be moved.
file(RELATIVE_PATH headers_from_pc ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
     ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/ulna.pc.in ulna.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/ulna.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

# A project that has Ulna as a subfolder makes its own packages.
if(CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
  set(CPACK_GENERATOR DEB)
  set(CPACK_STRIP_FILES ON)
  set(CPACK_PACKAGE_CONTACT "Ulna" CACHE STRING "The maintainer that the .deb names")
  set(CPACK_PACKAGE_DESCRIPTION "The library, its headers and the ulna program.")
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
  include(CPack)
endif()
