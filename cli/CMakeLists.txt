find_package(PkgConfig REQUIRED)
pkg_check_modules(STB REQUIRED IMPORTED_TARGET stb)
pkg_check_modules(CJSON REQUIRED IMPORTED_TARGET libcjson)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_executable(ulna_cli ${sources})
target_include_directories(ulna_cli PRIVATE .)
target_compile_options(ulna_cli PRIVATE ${ULNA_WARNINGS})
target_link_libraries(ulna_cli PRIVATE ulna_static PkgConfig::STB PkgConfig::CJSON m)
set_target_properties(ulna_cli PROPERTIES OUTPUT_NAME ulna
                                          RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

install(TARGETS ulna_cli)

# Under this name it takes Arm NN's flags. The link stays off the path, where Arm NN's may be.
set(armnn_bin ${CMAKE_INSTALL_LIBEXECDIR}/ulna-armnn)
file(RELATIVE_PATH program ${CMAKE_INSTALL_FULL_LIBEXECDIR}/ulna-armnn
     ${CMAKE_INSTALL_FULL_BINDIR}/ulna)
file(CREATE_LINK ${program} ${CMAKE_CURRENT_BINARY_DIR}/ExecuteNetwork SYMBOLIC)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/ExecuteNetwork DESTINATION ${armnn_bin})

# The program writes its own manual and completion, if it can run here.
if(NOT CMAKE_CROSSCOMPILING OR CMAKE_CROSSCOMPILING_EMULATOR)
  add_custom_command(TARGET ulna_cli POST_BUILD
                     COMMAND ulna_cli manual > ulna.1
                     COMMAND ulna_cli completion bash > ulna.bash
                     COMMAND ulna_cli completion fish > ulna.fish)
  set(here ${CMAKE_CURRENT_BINARY_DIR})
  set(share ${CMAKE_INSTALL_DATADIR})
  install(FILES ${here}/ulna.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
  install(FILES ${here}/ulna.bash DESTINATION ${share}/bash-completion/completions RENAME ulna)
  install(FILES ${here}/ulna.fish DESTINATION ${share}/fish/vendor_completions.d)
endif()
