# With -DLOADSTONE_FUZZ=ON (clang), each NAME_fuzz.c is a libFuzzer program and a short, seeded
# test. Otherwise the files are only compiled, so that they stay in step and get linted.

file(GLOB targets CONFIGURE_DEPENDS *_fuzz.c)
foreach(source IN LISTS targets)
  get_filename_component(target "${source}" NAME_WE)
  string(REGEX REPLACE "_fuzz$" "" name ${target})
  if(LOADSTONE_FUZZ)
    add_executable(${target} "${source}")
    target_link_options(${target} PRIVATE -fsanitize=fuzzer)
    set(corpus "${CMAKE_CURRENT_BINARY_DIR}/corpus/${name}")
    file(MAKE_DIRECTORY "${corpus}")
    file(GLOB seeds LIST_DIRECTORIES true seeds/${name})
    add_test(NAME fuzz/${name}
             COMMAND ${target} -seed=1 -runs=20000 -max_total_time=5 "${corpus}" ${seeds})
  else()
    add_library(${target} OBJECT "${source}")
  endif()
  set_target_properties(${target} PROPERTIES IS_FUZZER ON)
  target_link_libraries(${target} PRIVATE cli)
endforeach()
target_link_options(system_files_fuzz PRIVATE LINKER:--wrap=file_read,--wrap=writer_put_values)
