# loadstone again, with its allocations and system calls wrapped so that tests can fail them.

add_executable(loadstone-faulty "${PROJECT_SOURCE_DIR}/cli/main.c" faults.c)
set_target_properties(loadstone-faulty PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
target_link_libraries(loadstone-faulty PRIVATE cli)
foreach(name malloc calloc realloc reallocarray strdup strndup vasprintf
             open read pread write mmap ioctl rename mkostemp fork socketpair signalfd
             epoll_create1 epoll_ctl epoll_wait pthread_create opendir shmget)
  target_link_options(loadstone-faulty PRIVATE LINKER:--wrap=${name})
endforeach()
