cmake_minimum_required(VERSION 3.18)
project(loadstone VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "Memory-access profiler that names the hot object, field and NUMA node")

option(LOADSTONE_WERROR "Treat warnings as errors" OFF)
option(LOADSTONE_TESTS "Build the tests, where their tools are installed" ON)
option(LOADSTONE_FUZZ "Build the libFuzzer targets (needs clang)" OFF)
set(LOADSTONE_SANITIZE "" CACHE STRING "Sanitizers for the profiler itself: address,undefined")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include(GNUInstallDirs)
include(cmake/Dependencies.cmake)
include(cmake/Layer.cmake)

# Each layer links only those below it.
loadstone_layer(base Elf Zydis Iberty m)
loadstone_layer(schema base Sqlite Threads::Threads)
loadstone_layer(collector schema Numa Zstd Jansson)
loadstone_layer(analyzer schema Dwarf Jansson Zlib Zstd ${CMAKE_DL_LIBS})
loadstone_layer(cli collector analyzer Curses $<TARGET_NAME_IF_EXISTS:Tinfo>)
loadstone_registry(cli/commands *.c COMMAND)
loadstone_registry(analyzer/present/views *.c VIEW)
loadstone_registry(analyzer/diagnose *_finder.c FINDER)
include(cmake/Queries.cmake)
# A sanitizer's or fuzzer's own accesses would be sampled as part of the known pattern.
set_source_files_properties(collector/source/probe/pattern.c PROPERTIES
  COMPILE_OPTIONS -fno-sanitize=all)

add_executable(loadstone cli/main.c)
# Whole archives, so that a name defined in two layers fails the link instead of shadowing one.
target_link_libraries(loadstone PRIVATE
  -Wl,--whole-archive cli collector analyzer schema base -Wl,--no-whole-archive)
include(cmake/Install.cmake)

# Parts that build on their own terms, such as the preloaded library.
file(GLOB parts CONFIGURE_DEPENDS collector/*/CMakeLists.txt contrib/CMakeLists.txt)
foreach(part IN LISTS parts)
  get_filename_component(folder "${part}" DIRECTORY)
  add_subdirectory("${folder}")
endforeach()

if(LOADSTONE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
