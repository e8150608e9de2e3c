// An inquiry's view of a PostgreSQL database.
#pragma once

#include "agent-source/inquiry/view.h"

extern const ViewDriver POSTGRES_VIEWS;
