// The service for the CLI. A new command is a field of AdminRequest and a line in admin.c.
#pragma once

#include "agent-hub/call.h"

extern const Service ADMIN_SERVICE;
