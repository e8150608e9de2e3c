// Which values a column can hold, and how their text becomes a value without being changed.
#pragma once

#include "agent-target/postgres/layout.h"

Capacity capacity_of(const Wire__Type *type);
// Whether the first holds every value of the second. False unless both are built in.
bool capacity_covers(Capacity wide, Capacity narrow);

// Whether every value of the source's type is read into the column exactly, or fails to be read.
bool value_is_plain(const Column *column, const Wire__Type *type);
// A row error if this field of row text has a NUL, which would end a parameter early.
MUST_CHECK Error *value_check_nul(const Column *column, Span field);
// Whether the column gives numbers of that type a scale of its own, so that 1.0 and 1.00 are one.
bool value_loses_scale(const Column *column, const Wire__Type *type);

// Whether it is a built-in type of text, or a domain over one.
bool type_is_plain_text(const Wire__Type *type);

// False if one of the two is text and the other is not.
bool value_sorts_alike(const Column *column, const Wire__Type *type);
// SQL that turns the SQL `text` into a value for the column.
const char *value_cast(Arena *arena, const Column *column, const Wire__Type *type,
                       const char *text);
// SQL for a value of the column in the notation of the source's type. Its text reads back as the
// same value.
const char *value_in_notation(Arena *arena, const Column *column, const Wire__Type *type,
                              const char *value);
// The same for a part of a key, spelt as the source would; in the fewest digits where that is open.
// A live change replaces a parked row only if their keys have the same text.
const char *value_as_key(Arena *arena, const Column *column, const Wire__Type *type,
                         const char *value);
// A condition that holds if that value is exact, and otherwise raises a row error. NULL if
// the cast cannot change it.
const char *value_check(Arena *arena, const Column *column, const Wire__Type *type, bool key,
                        const char *text);
