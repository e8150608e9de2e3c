add_library(common STATIC
  blanks.c
  buffer.c
  canonical.c
  chunk.c
  clock.c
  config/checks.c
  config/describe.c
  config/read.c
  config/search.c
  config/sections.c
  credentials.c
  dataset.c
  error.c
  fault.c
  folder.c
  ini.c
  keyset.c
  lines.c
  link.c
  log.c
  manual.c
  matching.c
  memory.c
  messages.c
  names.c
  ordering.c
  program.c
  query.c
  random.c
  range.c
  reload.c
  repair.c
  retry.c
  rows.c
  service.c
  setting.c
  spool.c
  stop.c
  tally.c
  template.c
  throttle.c
  utf8.c
  wire.c)
target_link_libraries(common PUBLIC wire m Threads::Threads PkgConfig::SODIUM PkgConfig::XXHASH
                                    PkgConfig::ZMQ PkgConfig::ZSTD)

add_library(common_postgres STATIC
  postgres/connection.c
  postgres/dataset.c
  postgres/errors.c
  postgres/query.c
  postgres/range.c
  postgres/schema.c
  postgres/sql.c
  postgres/statements.c
  postgres/types.c)
embed_sql(common_postgres
  postgres/connection.sql
  postgres/dataset.sql
  postgres/range.sql
  postgres/schema.sql)
target_link_libraries(common_postgres PUBLIC common PkgConfig::PQ)

add_library(common_sqlite STATIC sqlite/lite.c)
embed_sql(common_sqlite sqlite/lite.sql)
target_link_libraries(common_sqlite PUBLIC common PkgConfig::SQLITE)

add_subdirectory(kafka)
add_subdirectory(sqlserver)
