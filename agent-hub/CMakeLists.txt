pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
pkg_check_modules(MICROHTTPD REQUIRED IMPORTED_TARGET libmicrohttpd)

set(saved ${PROJECT_BINARY_DIR}/generated/proto/saved.pb-c)
add_custom_command(
  OUTPUT ${saved}.c ${saved}.h
  COMMAND ${PROTOC_C} --proto_path=. --proto_path=${PROJECT_SOURCE_DIR}/proto
          --c_out=${PROJECT_BINARY_DIR}/generated/proto saved.proto
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/store
  DEPENDS store/saved.proto)

# Makes the header `path` with a string for each of `texts`, as embed_text.cmake says.
function(embed_text target path folder texts)
  set(header ${PROJECT_BINARY_DIR}/generated/agent-hub/${path})
  file(GLOB files CONFIGURE_DEPENDS ${folder}/*)
  add_custom_command(
    OUTPUT ${header}
    COMMAND ${CMAKE_COMMAND} -DFOLDER=${folder} -DTEXTS=${texts} -DOUTPUT=${header} -P embed_text.cmake
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    DEPENDS embed_text.cmake ${files})
  target_sources(${target} PRIVATE ${header})
endfunction()

# The CLI shares this, to change access while no hub runs.
add_library(hub_state STATIC
  ${saved}.c
  address.c
  admin/actions.c
  admin/admin.c
  admin/agents.c
  admin/audit.c
  admin/evidence.c
  admin/findings.c
  admin/grants.c
  admin/job_status.c
  admin/jobs.c
  admin/json.c
  admin/lag.c
  admin/parked.c
  admin/pausing.c
  admin/plans.c
  admin/reading.c
  admin/results.c
  admin/selection.c
  admin/status.c
  admin/tables.c
  admin/wait.c
  hub.c
  model/agent.c
  model/assignment.c
  model/catalog.c
  model/chain.c
  model/datasets.c
  model/follower.c
  model/grant.c
  model/inquiries.c
  model/job.c
  model/load.c
  model/model.c
  model/problems.c
  model/rounds.c
  model/stream.c
  reconcile/draft.c
  reconcile/evidence.c
  reconcile/order.c
  reconcile/placement.c
  reconcile/review.c
  reconcile/scope.c
  reconcile/unchecked.c
  settings.c
  store/place.c
  store/postgres/lead.c
  store/postgres/store.c
  store/sqlite/backup.c
  store/sqlite/folder.c
  store/sqlite/store.c
  store/store.c)
embed_sql(hub_state store/postgres/lead.sql store/postgres/store.sql store/sqlite/store.sql)
target_link_libraries(hub_state PUBLIC common_postgres common_sqlite PkgConfig::JANSSON)

add_executable(rowcast-hub
  exchange/delivery.c
  exchange/intake.c
  exchange/offers.c
  exchange/pacing.c
  exchange/parked.c
  exchange/pull.c
  exchange/quotas.c
  exchange/scans.c
  exchange/sources.c
  main.c
  monitor/alerts.c
  monitor/conditions.c
  monitor/courier.c
  monitor/history.c
  monitor/monitor.c
  reconcile/proposals.c
  reconcile/relay.c
  reconcile/reports.c
  server/calls.c
  server/connections.c
  server/router.c
  server/seats.c
  server/server.c
  server/services.c
  server/tenure.c
  upkeep.c
  web/http.c
  web/metrics.c
  web/routes.c)
embed_text(rowcast-hub web/page.h web/page
  PAGE_HTML=page.html,PAGE_CSS=page.css,PAGE_JS=elements.js+picture.js+charts.js+sections.js+main.js)
target_link_libraries(rowcast-hub PRIVATE hub_state m PkgConfig::MICROHTTPD)

add_executable(rowcast-cli
  cli/access.c
  cli/arguments.c
  cli/backup.c
  cli/channel.c
  cli/comparisons.c
  cli/csv.c
  cli/guides.c
  cli/init.c
  cli/jobs.c
  cli/listings.c
  cli/main.c
  cli/output.c
  cli/pausing.c
  cli/progress.c
  cli/results.c
  cli/status.c
  cli/waiting.c)
embed_text(rowcast-cli cli/starters.h ../deploy/config
  STARTER_HUB=hub.ini,STARTER_SOURCE=source.ini,STARTER_TARGET=target.ini)
set_target_properties(rowcast-cli PROPERTIES OUTPUT_NAME rowcast)
target_link_libraries(rowcast-cli PRIVATE hub_state)
