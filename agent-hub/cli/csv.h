// Prints the hub's answers as CSV by RFC 4180, but with plain newlines. Each function prints one
// line, or the heading for NULL.
#pragma once

#include <jansson.h>

void csv_print_difference(const json_t *difference);
void csv_print_result(const json_t *result);
