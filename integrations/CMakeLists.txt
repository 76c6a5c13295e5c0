# Libraries that put Ulna behind other projects' interfaces. Each holds its own copy of libulna, and
# exports only the names of that interface.
function(ulna_add_integration name folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.c common/*.c)
  add_library(${name} SHARED ${sources})
  target_include_directories(${name} PRIVATE . ${PROJECT_SOURCE_DIR}/src)
  target_compile_options(${name} PRIVATE ${ULNA_WARNINGS})
  target_link_libraries(${name} PRIVATE ulna_static)
  target_link_options(${name} PRIVATE LINKER:--gc-sections,--exclude-libs,ALL)
  set_target_properties(${name} PROPERTIES C_VISIBILITY_PRESET hidden
                                           LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  add_dependencies(products ${name})
  install(TARGETS ${name})
endfunction()

ulna_add_integration(ulna_tflite_delegate tflite)
ulna_add_integration(neuralnetworks nnapi)
install(FILES nnapi/NeuralNetworks.h DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/ulna/android)

# Arm NN's interface is only headers, which a program compiles against libulna.
install(DIRECTORY armnn/include/ DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/ulna-armnn)
