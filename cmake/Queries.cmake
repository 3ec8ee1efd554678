# Builds contrib/queries/*.sql into the program, so that `loadstone sql NAME` needs no files.
# contrib/queries.inc defines each text, then lists them as QUERY("name", text).

file(GLOB queries CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/contrib/queries/*.sql")
loadstone_embed(query_headers ${queries})
target_sources(cli PRIVATE ${query_headers})

set(includes "")
set(entries "")
foreach(query IN LISTS queries)
  get_filename_component(name "${query}" NAME_WE)
  string(MAKE_C_IDENTIFIER "${name}.sql" symbol)
  string(APPEND includes "#include \"contrib/queries/${name}.sql.h\"\n")
  string(APPEND entries "QUERY(\"${name}\", ${symbol})\n")
endforeach()
file(CONFIGURE OUTPUT "${generated}/contrib/queries.inc"
     CONTENT "#ifndef QUERY\n${includes}#else\n${entries}#endif\n")
install(FILES ${queries} DESTINATION "${CMAKE_INSTALL_DATADIR}/loadstone/queries")
