// Applies one delivery in one transaction: its events, its rows and its position.
#pragma once

#include "agent-target/changes.h"
#include "agent-target/stream.h"

// `changes` holds the chunks of every part of the delivery.
MUST_CHECK Error *apply_delivery(Stream *stream, const Wire__Delivery *delivery, Changes *changes);
