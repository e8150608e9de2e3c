find_program(PROTOC_C protoc-c REQUIRED)

set(definitions problem.proto stream.proto inquiry.proto reconcile.proto admin.proto link.proto)
set(out ${PROJECT_BINARY_DIR}/generated/proto)
list(TRANSFORM definitions REPLACE "(.*)\\.proto" "${out}/\\1.pb-c.c" OUTPUT_VARIABLE sources)
list(TRANSFORM definitions REPLACE "(.*)\\.proto" "${out}/\\1.pb-c.h" OUTPUT_VARIABLE headers)
file(MAKE_DIRECTORY ${out})

add_custom_command(
  OUTPUT ${sources} ${headers}
  COMMAND ${PROTOC_C} --c_out=${out} ${definitions}
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  DEPENDS ${definitions})

add_library(wire STATIC ${sources})
target_include_directories(wire SYSTEM PUBLIC ${PROJECT_BINARY_DIR}/generated)
target_link_libraries(wire PUBLIC PkgConfig::PROTOBUF_C)
