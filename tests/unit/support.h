// What the unit tests share. Each test runs in a process of its own, in an empty folder.
#pragma once

#include "common/buffer.h"
#include "common/error.h"
#include "common/memory.h"

#include <check.h>

// Defines a test and adds it to the run. Its body runs `count` times, with _i counting from 0.
#define TEST_EACH(name, count)                                                                     \
    static void name(int _i);                                                                      \
    __attribute__((constructor)) static void add_##name(void) {                                    \
        static const TTest test = {#name, name, __FILE__, __LINE__};                               \
        test_add(&test, (int)(count));                                                             \
    }                                                                                              \
    static void name(__attribute__((unused)) int _i)

#define TEST(name) TEST_EACH(name, 1)

void test_add(const TTest *test, int count);

// Lasts as long as the test.
Arena *test_arena(void);

// The error's class, message and hint on one line, or "" for NULL. Frees the error.
const char *error_text(Error *error);
const char *span_text(Span span);
void write_file(const char *path, Span content);
const char *read_file(const char *path);

#define ASSERT_OK(call) ck_assert_str_eq(error_text(call), "")
#define ASSERT_HAS(text, part) assert_has(text, part, __FILE__, __LINE__)
#define ASSERT_FAILS(call, part) ASSERT_HAS(error_text(call), part)

void assert_has(const char *text, const char *part, const char *file, int line);

// Random values that are the same in every run.
typedef struct {
    uint64_t state;
} Dice;

size_t dice_below(Dice *dice, size_t limit);
Span dice_bytes(Dice *dice, size_t size);
// Up to `longest` characters of the ASCII alphabet.
const char *dice_text(Dice *dice, const char *alphabet, size_t longest);
