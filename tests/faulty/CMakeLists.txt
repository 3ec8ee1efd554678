# loadstone again, with its allocations and system calls wrapped so that tests can fail them.

add_executable(loadstone-faulty "${PROJECT_SOURCE_DIR}/cli/main.c" faults.c)
set_target_properties(loadstone-faulty PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
target_link_libraries(loadstone-faulty PRIVATE cli)
# The sanitizer makes wrapped calls before it is ready to check the wrappers.
set_source_files_properties(faults.c PROPERTIES COMPILE_OPTIONS -fno-sanitize=all)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS faults.c)
file(STRINGS faults.c wrappers REGEX "^(WRAP|STARVE|DEFINE_WRAPPER)\\(")
foreach(wrapper IN LISTS wrappers)
  string(REGEX MATCH ", ([a-z0-9_]+)," name "${wrapper}")
  target_link_options(loadstone-faulty PRIVATE LINKER:--wrap=${CMAKE_MATCH_1})
endforeach()
