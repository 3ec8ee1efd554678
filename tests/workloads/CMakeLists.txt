# Programs with known answers: one from each .c or .cpp file here, never with sanitizers. Files in
# subfolders are compiled by the tests that use them, which vary the compiler and its flags.

include(CheckLanguage)
check_language(CXX)
file(GLOB sources CONFIGURE_DEPENDS *.c)
if(CMAKE_CXX_COMPILER)
  enable_language(CXX)
  file(GLOB cxx_sources CONFIGURE_DEPENDS *.cpp)
endif()
foreach(source IN LISTS sources cxx_sources)
  get_filename_component(name "${source}" NAME_WE)
  add_executable(workload_${name} "${source}")
  set_target_properties(workload_${name} PROPERTIES OUTPUT_NAME ${name})
  target_compile_options(workload_${name} PRIVATE -O2 -g)
  target_include_directories(workload_${name} PRIVATE "${PROJECT_SOURCE_DIR}/include")
  target_link_libraries(workload_${name} PRIVATE warnings Threads::Threads Numa ${CMAKE_DL_LIBS})
endforeach()
