#pragma once

#include "agent-target/reconcile/mirror.h"

extern const MirrorDriver POSTGRES_MIRROR;
