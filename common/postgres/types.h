// PostgreSQL's types in the wire's terms.
#pragma once

#include "common/postgres/connection.h"
#include "common/wire.h"

#define FIRST_USER_OID 16384

// Of a type that is not a domain.
Wire__Logical pg_logical(Oid type, const char *name);
