# A plug-in back end. This folder builds alone, against an installed Ulna:
#
#     cmake -S . -B build && cmake --build build
#     ulna backends --plugins build --test toy
cmake_minimum_required(VERSION 3.18)
project(toy C)

if(NOT TARGET ulna::headers)
  find_package(ulna REQUIRED)
endif()

add_library(toy MODULE toy.c device.c)
target_link_libraries(toy PRIVATE ulna::headers m)
set_target_properties(toy PROPERTIES PREFIX "" C_STANDARD 11 C_VISIBILITY_PRESET hidden)
