# Each subfolder with a CMakeLists.txt builds its own programs. Tests are found by their names.

file(GLOB parts CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(part IN LISTS parts)
  get_filename_component(folder "${part}" DIRECTORY)
  add_subdirectory("${folder}")
endforeach()

function(add_skipped_test name reason)
  add_test(NAME ${name} COMMAND "${CMAKE_COMMAND}" -E echo "skipped: ${reason}")
  set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION "skipped: ")
endfunction()

if(TARGET Cmocka)
  file(GLOB support CONFIGURE_DEPENDS unit/support/*.c)
  add_library(test_support STATIC ${support})
  target_link_libraries(test_support PUBLIC collector analyzer Cmocka)
  target_compile_definitions(test_support PUBLIC SHARED_DIR="${PROJECT_SOURCE_DIR}/../shared")
  file(GLOB units CONFIGURE_DEPENDS unit/*_test.c)
  foreach(source IN LISTS units)
    get_filename_component(name "${source}" NAME_WE)
    add_executable(${name} "${source}")
    target_link_libraries(${name} PRIVATE test_support)
    add_test(NAME unit/${name} COMMAND ${name})
    set_tests_properties(unit/${name} PROPERTIES TIMEOUT 300)
  endforeach()
else()
  add_skipped_test(unit "libcmocka-dev is not installed")
endif()

find_program(PYTEST NAMES pytest-3 pytest)
if(PYTEST)
  file(GLOB suites CONFIGURE_DEPENDS e2e/test_*.py)
  foreach(suite IN LISTS suites)
    get_filename_component(name "${suite}" NAME_WE)
    add_test(NAME e2e/${name} COMMAND "${PYTEST}" -q -rs -p no:cacheprovider "${suite}")
    set_tests_properties(e2e/${name} PROPERTIES TIMEOUT 600
      ENVIRONMENT "LOADSTONE_BUILD=${PROJECT_BINARY_DIR};PYTHONDONTWRITEBYTECODE=1")
  endforeach()
  # These repeat their checks over many inputs or compilers. CI runs them; `setup.sh test` does not.
  set_tests_properties(e2e/test_advice e2e/test_block_types e2e/test_crashes e2e/test_debug_info
    e2e/test_figures e2e/test_generated e2e/test_injected e2e/test_types e2e/test_variables
    PROPERTIES LABELS stress)
  # The long ones start first, so that no CPU is idle at the end even in a new build folder. A
  # guest keeps two CPUs busy, so those that boot one alternate with those that do not.
  set(cost 1000)
  foreach(name numa heap host_wide try patterns placement timer formats hardware html account try_in_guest
      code_names sites attach_in_guest crashes variables figures generated types)
    math(EXPR cost "${cost} - 1")
    set_tests_properties(e2e/test_${name} PROPERTIES COST ${cost})
  endforeach()
  # Threads fight over a cache line only while they run at the same moment.
  set_tests_properties(e2e/test_sharing PROPERTIES RUN_SERIAL ON)
  # It needs its user's allowance of locked memory, which any other recorder would use up.
  set_tests_properties(e2e/test_locked_memory PROPERTIES RUN_SERIAL ON)
else()
  add_skipped_test(e2e "python3-pytest is not installed")
endif()
