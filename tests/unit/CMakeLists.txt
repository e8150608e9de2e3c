pkg_check_modules(CHECK REQUIRED IMPORTED_TARGET check)

add_executable(unit-tests
  fake_table.c
  main.c
  records.c
  support.c
  test_bookmark.c
  test_canonical.c
  test_chunk.c
  test_config.c
  test_credentials.c
  test_dataset.c
  test_doubt.c
  test_ini.c
  test_kafka_config.c
  test_kafka_values.c
  test_keyset.c
  test_ledger.c
  test_local_mirror.c
  test_memory.c
  test_names.c
  test_notation.c
  test_ordering.c
  test_pace.c
  test_postgres_types.c
  test_record_formats.c
  test_record_values.c
  test_retry.c
  test_rows.c
  test_schedule.c
  test_setting.c
  test_spool.c
  test_sql.c
  test_sqlserver_errors.c
  test_sqlserver_keys.c
  test_sqlserver_mentions.c
  test_sqlserver_sql.c
  test_sqlserver_types.c
  test_sqlserver_url.c
  test_sqlserver_values.c
  test_tally.c
  test_transfer.c
  test_tuning.c
  test_throttle.c
  test_wire.c
  ${PROJECT_SOURCE_DIR}/agent-source/doubt.c
  ${PROJECT_SOURCE_DIR}/agent-source/inquiry/pace.c
  ${PROJECT_SOURCE_DIR}/agent-source/postgres/bookmark.c
  ${PROJECT_SOURCE_DIR}/agent-source/sqlserver/keys.c
  ${PROJECT_SOURCE_DIR}/agent-source/sqlserver/mentions.c
  ${PROJECT_SOURCE_DIR}/agent-source/sqlserver/tokens.c
  ${PROJECT_SOURCE_DIR}/agent-target/changes.c
  ${PROJECT_SOURCE_DIR}/agent-target/kafka/connect.c
  ${PROJECT_SOURCE_DIR}/agent-target/kafka/values.c
  ${PROJECT_SOURCE_DIR}/agent-target/schedule.c
  ${PROJECT_SOURCE_DIR}/agent-target/transfer.c
  ${PROJECT_SOURCE_DIR}/agent-target/tuning.c)
target_link_libraries(unit-tests PRIVATE target_mirror common_kafka common_postgres
                                         common_sqlserver m PkgConfig::CHECK)
set_target_properties(unit-tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_test(NAME unit-tests COMMAND unit-tests)
