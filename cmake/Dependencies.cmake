# Finds each library as an imported target, and names the package of any that is missing.

find_package(Threads REQUIRED)

function(loadstone_find target package)
  cmake_parse_arguments(PARSE_ARGV 2 arg "OPTIONAL" "HEADER" "LIBRARY;SUFFIXES")
  find_path(${target}_INCLUDE_DIR ${arg_HEADER} PATH_SUFFIXES ${arg_SUFFIXES})
  find_library(${target}_LIBRARY NAMES ${arg_LIBRARY})
  if(${target}_INCLUDE_DIR AND ${target}_LIBRARY)
    add_library(${target} UNKNOWN IMPORTED GLOBAL)
    set_target_properties(${target} PROPERTIES
      IMPORTED_LOCATION "${${target}_LIBRARY}"
      INTERFACE_INCLUDE_DIRECTORIES "${${target}_INCLUDE_DIR}")
  elseif(NOT arg_OPTIONAL)
    message(FATAL_ERROR
      "${target} was not found: install ${package}, or run 'contrib/setup.sh packages'")
  endif()
endfunction()

loadstone_find(Sqlite libsqlite3-dev HEADER sqlite3.h LIBRARY sqlite3)
file(STRINGS "${Sqlite_INCLUDE_DIR}/sqlite3.h" sqlite_version REGEX "^#define SQLITE_VERSION ")
string(REGEX MATCH "[0-9]+\\.[0-9.]+" sqlite_version "${sqlite_version}")
if(sqlite_version VERSION_LESS 3.34)
  message(FATAL_ERROR "SQLite ${sqlite_version} is too old: loadstone needs 3.34 or later. Install a "
                      "newer one, and name its prefix with -DCMAKE_PREFIX_PATH in a new build folder.")
endif()
loadstone_find(Numa libnuma-dev HEADER numaif.h LIBRARY numa)
loadstone_find(Elf libelf-dev HEADER libelf.h LIBRARY elf)
loadstone_find(Dwarf libdwarf-dev HEADER libdwarf.h LIBRARY dwarf
               SUFFIXES libdwarf-2 libdwarf-0 libdwarf)
loadstone_find(Zydis libzydis-dev HEADER Zydis/Zydis.h LIBRARY Zydis)
loadstone_find(Zstd libzstd-dev HEADER zstd.h LIBRARY zstd)
loadstone_find(Zlib zlib1g-dev HEADER zlib.h LIBRARY z)
loadstone_find(Iberty libiberty-dev HEADER libiberty/demangle.h LIBRARY iberty)
loadstone_find(Jansson libjansson-dev HEADER jansson.h LIBRARY jansson)
loadstone_find(Curses libncurses-dev HEADER curses.h LIBRARY ncursesw SUFFIXES ncursesw)
# Some distributions keep this part of ncurses in a library of its own.
loadstone_find(Tinfo libncurses-dev OPTIONAL HEADER curses.h LIBRARY tinfow tinfo SUFFIXES ncursesw)
loadstone_find(Cmocka libcmocka-dev OPTIONAL HEADER cmocka.h LIBRARY cmocka)
