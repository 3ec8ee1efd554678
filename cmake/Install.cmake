# What `cmake --install` and `cpack` deliver. The heap tracker installs itself.

install(TARGETS loadstone)
install(FILES README.md LICENSE NOTICE TYPE DOC)
install(DIRECTORY docs TYPE DOC)
install(DIRECTORY contrib/queries contrib/examples contrib/fleet
        DESTINATION ${CMAKE_INSTALL_DATADIR}/loadstone)
install(FILES contrib/completions/loadstone.bash RENAME loadstone
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
# The first is on zsh's path under /usr/local, the second under Debian's /usr.
foreach(folder site-functions vendor-completions)
  install(FILES contrib/completions/_loadstone DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/${folder})
endforeach()

# The program writes its own man pages, so they cannot drift from its options.
if(NOT CMAKE_CROSSCOMPILING)
  file(GLOB commands RELATIVE "${PROJECT_SOURCE_DIR}/cli/commands" CONFIGURE_DEPENDS cli/commands/*.c)
  string(REPLACE ".c" "" commands "${commands}")
  file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/man1")
  foreach(command IN ITEMS "" ${commands})
    string(REGEX REPLACE "-$" "" page "loadstone-${command}")
    add_custom_command(TARGET loadstone POST_BUILD
      COMMAND loadstone help --man ${command} > man1/${page}.1)
  endforeach()
  install(DIRECTORY "${PROJECT_BINARY_DIR}/man1" TYPE MAN)
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The loadstone maintainers")
set(CPACK_PACKAGE_DESCRIPTION
    "loadstone samples the loads and stores of every thread of a process with Intel PEBS,
AMD IBS or a timer, stores them in SQLite, and says what to change.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libdebuginfod1, sqlite3")
include(CPack)
