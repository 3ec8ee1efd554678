# The heap tracker and the fixer, which are loaded into the profiled program. They use only libc, and
# are never sanitized.

install(FILES "${PROJECT_SOURCE_DIR}/include/loadstone.h" TYPE INCLUDE)
if(NOT CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  return()
endif()

string(REGEX REPLACE "-f(no-)?sanitize[^ ]*" "" CMAKE_C_FLAGS "${CMAKE_C_FLAGS}")
string(REGEX REPLACE "-f(no-)?sanitize[^ ]*" "" CMAKE_MODULE_LINKER_FLAGS
       "${CMAKE_MODULE_LINKER_FLAGS}")

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
foreach(shared cursor.c elf/cfi.c elf/cfi_row.c)
  list(APPEND sources "${PROJECT_SOURCE_DIR}/base/${shared}")
endforeach()
add_library(loadstone-heap MODULE ${sources})
set_target_properties(loadstone-heap PROPERTIES
  C_VISIBILITY_PRESET hidden LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
target_include_directories(loadstone-heap PRIVATE "${PROJECT_SOURCE_DIR}")
target_link_libraries(loadstone-heap PRIVATE warnings)
# Always optimised, for the tail calls. Exceptions pass through its frames. It has no type
# information, so that its structs stay out of the program's reports, and no stack protector, which
# would read the thread pointer of a task that may have none.
target_compile_options(loadstone-heap PRIVATE
  -O3 -foptimize-sibling-calls -g1 -fasynchronous-unwind-tables -fno-stack-protector
  -Wmissing-prototypes)
target_link_options(loadstone-heap PRIVATE
  LINKER:-z,initfirst,-z,separate-code,-z,now,-z,nodelete,-z,defs)
# Inlining across files takes a tenth off each call.
include(CheckIPOSupported)
if(NOT DEFINED LOADSTONE_HAS_IPO)
  check_ipo_supported(RESULT supported LANGUAGES C)
  set(LOADSTONE_HAS_IPO ${supported} CACHE INTERNAL "")
endif()
if(LOADSTONE_HAS_IPO AND CMAKE_C_COMPILER_ID STREQUAL GNU)
  # Not the target property, which adds a flag that clang-tidy refuses.
  target_compile_options(loadstone-heap PRIVATE -flto)
  target_link_options(loadstone-heap PRIVATE -flto=auto -g1)
endif()
add_dependencies(collector loadstone-heap)

set(destination lib/loadstone)
install(TARGETS loadstone-heap DESTINATION ${destination})

# The loader complains on a 32-bit program's stderr about a 64-bit preload. So on a machine that
# can run those, LD_PRELOAD names platforms/$PLATFORM/, where 64-bit programs find the tracker and
# 32-bit ones an empty library.
set(platforms "${PROJECT_BINARY_DIR}/platforms")
set(library libloadstone-heap.so)
file(MAKE_DIRECTORY "${platforms}/x86_64" "${platforms}/i686")
execute_process(
  COMMAND "${CMAKE_C_COMPILER}" -m32 -shared -nostdlib -s -Wl,-z,noexecstack -x c /dev/null
          -o "${platforms}/i686/${library}"
  OUTPUT_QUIET ERROR_QUIET)
file(CREATE_LINK ../../${library} "${platforms}/x86_64/${library}" SYMBOLIC)
# A script that expands the variable once more must find the tracker too. A shell leaves nothing of
# $PLATFORM, and make takes it for $P and leaves LATFORM.
file(CREATE_LINK ../${library} "${platforms}/${library}" SYMBOLIC)
foreach(alias haswell xeon_phi LATFORM)
  file(CREATE_LINK x86_64 "${platforms}/${alias}" SYMBOLIC)
endforeach()
install(DIRECTORY "${platforms}" DESTINATION ${destination})
