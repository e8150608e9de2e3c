#include "common/postgres/types.h"

#include <string.h>

static const struct {
    const char *name;
    Wire__Logical logical;
} LOGICALS[] = {
    {"bool", WIRE__LOGICAL__LOGICAL_BOOLEAN},
    {"int2", WIRE__LOGICAL__LOGICAL_INTEGER},
    {"int4", WIRE__LOGICAL__LOGICAL_INTEGER},
    {"int8", WIRE__LOGICAL__LOGICAL_INTEGER},
    {"numeric", WIRE__LOGICAL__LOGICAL_DECIMAL},
    {"float4", WIRE__LOGICAL__LOGICAL_FLOAT},
    {"float8", WIRE__LOGICAL__LOGICAL_FLOAT},
    {"text", WIRE__LOGICAL__LOGICAL_TEXT},
    {"varchar", WIRE__LOGICAL__LOGICAL_TEXT},
    {"bpchar", WIRE__LOGICAL__LOGICAL_PADDED_TEXT},
    {"bytea", WIRE__LOGICAL__LOGICAL_BYTES},
    {"date", WIRE__LOGICAL__LOGICAL_DATE},
    {"time", WIRE__LOGICAL__LOGICAL_TIME},
    {"timestamp", WIRE__LOGICAL__LOGICAL_TIMESTAMP},
    {"timestamptz", WIRE__LOGICAL__LOGICAL_INSTANT},
    {"interval", WIRE__LOGICAL__LOGICAL_INTERVAL},
    {"uuid", WIRE__LOGICAL__LOGICAL_UUID},
    {"json", WIRE__LOGICAL__LOGICAL_JSON},
    {"jsonb", WIRE__LOGICAL__LOGICAL_JSON},
};

Wire__Logical pg_logical(Oid type, const char *name) {
    for (size_t i = 0; type < FIRST_USER_OID && i < COUNT_OF(LOGICALS); i++) {
        if (strcmp(name, LOGICALS[i].name) == 0)
            return LOGICALS[i].logical;
    }
    return WIRE__LOGICAL__LOGICAL_NATIVE;
}
