# How a top-level folder becomes a library.

set(generated "${PROJECT_BINARY_DIR}/generated")

# For all our C, the preloaded library and the workloads included.
add_library(warnings INTERFACE)
target_compile_definitions(warnings INTERFACE _GNU_SOURCE)
target_compile_options(warnings INTERFACE
  -Wall -Wextra -Wshadow -Wvla -Wno-missing-field-initializers
  $<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes>
  $<$<BOOL:${LOADSTONE_WERROR}>:-Werror>)

# For the profiler and its unit tests.
add_library(settings INTERFACE)
target_link_libraries(settings INTERFACE warnings)
target_include_directories(settings INTERFACE "${PROJECT_SOURCE_DIR}" "${generated}")
target_compile_definitions(settings INTERFACE LOADSTONE_VERSION="${PROJECT_VERSION}")
target_compile_options(settings INTERFACE
  $<$<NOT:$<BOOL:$<TARGET_PROPERTY:IS_FUZZER>>>:-Wmissing-prototypes>)
if(LOADSTONE_SANITIZE)
  target_compile_options(settings INTERFACE
    -fsanitize=${LOADSTONE_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  target_link_options(settings INTERFACE -fsanitize=${LOADSTONE_SANITIZE})
endif()
if(LOADSTONE_FUZZ)
  target_compile_options(settings INTERFACE -fsanitize=fuzzer-no-link)
  target_link_options(settings INTERFACE -fsanitize=fuzzer-no-link)
endif()

# Makes "PATH.h" from each file, and appends the headers to the list named by `out`.
function(loadstone_embed out)
  foreach(asset IN LISTS ARGN)
    file(RELATIVE_PATH relative "${PROJECT_SOURCE_DIR}" "${asset}")
    set(header "${generated}/${relative}.h")
    add_custom_command(OUTPUT "${header}"
      COMMAND "${CMAKE_COMMAND}" "-DINPUT=${asset}" "-DOUTPUT=${header}"
              -P "${PROJECT_SOURCE_DIR}/cmake/Embed.cmake"
      DEPENDS "${asset}" "${PROJECT_SOURCE_DIR}/cmake/Embed.cmake"
      COMMENT "Embedding ${relative}" VERBATIM)
    list(APPEND ${out} "${header}")
  endforeach()
  set(${out} "${${out}}" PARENT_SCOPE)
endfunction()

function(loadstone_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.c)
  list(FILTER sources EXCLUDE REGEX "/cli/main\\.c$|/collector/preload/")
  file(GLOB_RECURSE assets CONFIGURE_DEPENDS
       ${name}/*.sql ${name}/*.html ${name}/*.css ${name}/*.js)
  loadstone_embed(sources ${assets})
  add_library(${name} STATIC ${sources})
  target_link_libraries(${name} PUBLIC settings ${ARGN})
endfunction()

# Writes FOLDER.inc, with a line MACRO(name) for each name.c in or below FOLDER that matches PATTERN.
function(loadstone_registry folder pattern macro)
  file(GLOB_RECURSE members CONFIGURE_DEPENDS ${folder}/${pattern})
  set(lines "")
  foreach(member IN LISTS members)
    get_filename_component(name "${member}" NAME_WE)
    string(APPEND lines "${macro}(${name})\n")
  endforeach()
  file(CONFIGURE OUTPUT "${generated}/${folder}.inc" CONTENT "${lines}")
endfunction()
