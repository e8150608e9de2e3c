# Builds tsql-NAME from NAME.c and the further arguments, which are files of the drivers.
function(add_statement_printer name)
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/ OUTPUT_VARIABLE files)
  add_executable(tsql-${name} ${name}.c ${files})
  target_link_libraries(tsql-${name} PRIVATE common_sqlserver)
  add_dependencies(tsql-${name} rowcast-source rowcast-target) # for their embedded SQL
  set_target_properties(tsql-${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endfunction()

add_statement_printer(common)
add_statement_printer(source
  agent-source/sqlserver/filter.c
  agent-source/sqlserver/holes.c
  agent-source/sqlserver/input.c
  agent-source/sqlserver/plan.c
  agent-source/sqlserver/registry.c
  agent-source/sqlserver/relation.c
  agent-source/sqlserver/result.c
  agent-source/sqlserver/routes.c
  agent-source/sqlserver/select.c
  agent-source/sqlserver/session.c
  agent-source/sqlserver/tokens.c
  agent-source/sqlserver/triggers.c
  agent-source/sqlserver/unseen.c
  agent-source/tables/facts.c
  agent-source/tables/selection.c
  agent-source/tables/shape.c
  agent-source/tables/tracked.c)
# The fixtures make their own selections, so the code that reads a config is left out.
target_compile_options(tsql-source PRIVATE -ffunction-sections)
target_link_options(tsql-source PRIVATE -Wl,--gc-sections)

# What target_server.c defines takes the place of the connection's functions. The part of mapping.c
# that reads a config is left out.
add_statement_printer(target
  tests/tsql/target_server.c
  agent-target/fitting.c
  agent-target/mapping.c
  agent-target/needs.c)
target_compile_options(tsql-target PRIVATE -ffunction-sections)
target_link_libraries(tsql-target PRIVATE target_sqlserver target_mirror)
target_link_options(tsql-target PRIVATE -Wl,--allow-multiple-definition,--gc-sections)

add_statement_printer(mirror
  agent-target/sqlserver/columns.c
  agent-target/sqlserver/incoming.c
  agent-target/sqlserver/layout.c
  agent-target/sqlserver/mirror/queries.c
  agent-target/sqlserver/statements.c)
target_compile_options(tsql-mirror PRIVATE -ffunction-sections)
target_link_options(tsql-mirror PRIVATE -Wl,--gc-sections)
