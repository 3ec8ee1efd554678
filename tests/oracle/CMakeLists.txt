# The oracle single-steps x86-64 programs, so it builds only there.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  add_executable(oracle oracle.c tracee.c truth.c)
  target_link_libraries(oracle PRIVATE collector)
endif()
