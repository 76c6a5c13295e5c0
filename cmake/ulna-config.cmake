# find_package(ulna) gives the targets ulna::ulna, ulna::ulna_static and ulna::headers.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
include(${CMAKE_CURRENT_LIST_DIR}/ulna-targets.cmake)
