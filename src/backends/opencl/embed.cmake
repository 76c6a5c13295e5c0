# Writes OUTPUT, a C file that holds the text of each of SOURCES as ocl_source_NAME.

set(text "#include \"backends/opencl/driver/kernels.h\"\n")
foreach(source ${SOURCES})
  get_filename_component(name ${source} NAME_WE)
  file(READ ${source} bytes HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes ${bytes})
  string(APPEND text "const char ocl_source_${name}[] = {${bytes}0};\n")
endforeach()
file(WRITE ${OUTPUT} "${text}")
