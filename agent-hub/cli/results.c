#include "agent-hub/cli/results.h"

#include "common/buffer.h"

#include <string.h>

#define LONGEST_VALUE 40 // bytes of a value that are shown
#define CONTEXT 10       // of them before the first that differs
#define ROW_COLUMNS 3    // shown of a row that only one side has

// What a result comes to, in the order of the line that sums up.
typedef enum {
    EQUAL,
    KEPT, // it differs only in ways that the pattern leaves alone
    REPAIRED,
    WOULD_REPAIR,
    DIFFERENT,
    PARKED,
    NOT_REPAIRED,
    UNCHECKED,
    END_COUNT
} End;

static const struct {
    const char *text;
    int exit_status;
} ENDS[END_COUNT] = {
    [EQUAL] = {"equal", 0},
    [KEPT] = {"nothing to write", 0},
    [REPAIRED] = {"repaired", 0},
    [WOULD_REPAIR] = {"to be repaired", EXIT_DIFFERENT},
    [DIFFERENT] = {"different", EXIT_DIFFERENT},
    [PARKED] = {"parked rows", EXIT_DIFFERENT},
    [NOT_REPAIRED] = {"not repaired", EXIT_FAILED},
    [UNCHECKED] = {"not checked", EXIT_FAILED},
};

static bool is_repair(const json_t *result) {
    return text_at(result, "pattern")[0] != '\0';
}

static End end_of(const json_t *result) {
    bool equal = has_text(result, "result", "equal");
    if (count_at(result, "problems") > 0)
        return is_repair(result) && !has_text(result, "result", "unchecked") ? NOT_REPAIRED
                                                                             : UNCHECKED;
    if (!is_repair(result) && has_text(result, "result", "parked"))
        return PARKED;
    if (!is_repair(result))
        return equal ? EQUAL : has_text(result, "result", "different") ? DIFFERENT : UNCHECKED;
    const json_t *repair = json_object_get(result, "repair");
    bool dry_run = json_is_true(json_object_get(result, "dry_run"));
    bool writes = number_at(repair, "inserted") || number_at(repair, "updated") ||
                  number_at(repair, "deleted");
    if (number_at(repair, "refused") > 0)
        return PARKED;
    if (dry_run && writes)
        return WOULD_REPAIR;
    if (dry_run && number_at(result, "parked") > 0)
        return PARKED;
    // After a restart of the target, the counts lack what was written before it.
    if (!dry_run && (writes || number_at(repair, "overtaken") || number_at(result, "missing") ||
                     number_at(result, "different")))
        return REPAIRED;
    if (number_at(result, "parked") > 0)
        return PARKED;
    return equal ? EQUAL : KEPT;
}

int results_exit_status(const json_t *results) {
    int status = 0;
    for (size_t i = 0; i < json_array_size(results); i++)
        status = MAX(status, ENDS[end_of(json_array_get(results, i))].exit_status);
    return status;
}

const char *results_note(Arena *arena, const json_t *result) {
    SCOPED_BUFFER(note);
    if (text_at(result, "from")[0])
        buffer_format(&note, "from %s", text_at(result, "from"));
    const char *part =
        json_is_true(json_object_get(result, "restricted")) ? "a part of the table" : "";
    const char *notes[] = {
        text_at(result, "filter")[0] ? text_at(result, "filter") : part,
        is_repair(result) && end_of(result) != EQUAL
            ? arena_format(arena, "%s: %s", text_at(result, "pattern"), ENDS[end_of(result)].text)
            : "",
        problem_at(result, "message")};
    for (size_t i = 0; i < COUNT_OF(notes); i++) {
        if (notes[i][0])
            buffer_separate(&note, "; ");
        buffer_add_text(&note, notes[i]);
    }
    return arena_text(arena, buffer_text(&note));
}

static void print_counts(const json_t *results) {
    bool repairs = is_repair(json_array_get(results, 0));
    Grid grid = {.numbers = GRID_NUMBERS(3, repairs ? 10 : 7)};
    const char *headings[] = {"TARGET",    "TABLE",  "RESULT",  "ROWS",    "MISSING", "REDUNDANT",
                              "DIFFERENT", "PARKED", "INSERTS", "UPDATES", "DELETES"};
    size_t columns = COUNT_OF(headings) - (repairs ? 0 : 3);
    grid_add(&grid, headings, columns);
    for (size_t i = 0; i < json_array_size(results); i++) {
        SCOPED_ARENA(arena);
        const json_t *result = json_array_get(results, i);
        const json_t *repair = json_object_get(result, "repair");
        const char *cells[] = {text_at(result, "target"),
                               table_text(&arena, result),
                               ENDS[end_of(result)].text,
                               count_text(&arena, result, "rows"),
                               count_text(&arena, result, "missing"),
                               count_text(&arena, result, "redundant"),
                               count_text(&arena, result, "different"),
                               count_text(&arena, result, "parked"),
                               count_text(&arena, repair, "inserted"),
                               count_text(&arena, repair, "updated"),
                               count_text(&arena, repair, "deleted")};
        grid_add(&grid, cells, columns);
    }
    grid_flush(&grid);
}

static size_t character_start(const char *text, size_t place) {
    while (place > 0 && (text[place] & 0xC0) == 0x80)
        place--;
    return place;
}

// Quoted where NULL, an empty text or blanks could mislead. A long value is shown around the first
// place in which it differs from `other`.
static const char *value_text(Arena *arena, const char *value, const char *other) {
    if (!value)
        return "NULL";
    size_t size = strlen(value);
    size_t same = 0;
    while (other && value[same] && value[same] == other[same])
        same++;
    size_t start = character_start(value, same + CONTEXT > LONGEST_VALUE ? same - CONTEXT : 0);
    size_t end =
        size - start > LONGEST_VALUE ? character_start(value, start + LONGEST_VALUE) : size;
    bool plain = size > 0 && value[0] != ' ' && value[size - 1] != ' ' && value[0] != '"' &&
                 strcmp(value, "NULL") != 0 && strcmp(value, "-") != 0;
    const char *quote = plain ? "" : "\"";
    return arena_format(arena, "%s%s%.*s%s%s", quote, start > 0 ? "..." : "", (int)(end - start),
                        value + start, end < size ? "..." : "", quote);
}

static const char *side_text(Arena *arena, const json_t *row, const json_t *other,
                             const char *column) {
    if (!json_is_object(row))
        return "";
    return value_text(arena, json_string_value(json_object_get(row, column)),
                      json_string_value(json_object_get(other, column)));
}

// The columns that differ, or else the first few after the key.
static TextList columns_to_show(Arena *arena, const json_t *result, const json_t *sample) {
    TextList columns = {0};
    FOR_EACH_AT (column, sample, "columns")
        VECTOR_ADD(arena, columns, json_string_value(column));
    size_t key = json_object_size(json_object_get(sample, "key"));
    FOR_EACH_AT (column, count_at(sample, "columns") ? NULL : result, "compared_columns") {
        if (column_at >= key && columns.count < ROW_COLUMNS)
            VECTOR_ADD(arena, columns, json_string_value(column));
    }
    return columns;
}

static void add_sample(Grid *grid, const json_t *result, const json_t *sample) {
    SCOPED_ARENA(arena);
    const json_t *right = json_object_get(sample, "source");
    const json_t *found = json_object_get(sample, "target");
    const char *kind = text_at(sample, "difference");
    const char *key = key_text(&arena, json_object_get(sample, "key"));
    TextList columns = columns_to_show(&arena, result, sample);
    if (columns.count == 0)
        GRID_ADD(grid, kind, key, "", "", "");
    for (size_t i = 0; i < columns.count; i++) {
        const char *column = columns.items[i];
        GRID_ADD(grid, i ? " " : kind, i ? " " : key, column,
                 side_text(&arena, right, found, column), side_text(&arena, found, right, column));
    }
}

static void print_samples(const json_t *result) {
    size_t shown = count_at(result, "samples");
    if (shown == 0)
        return;
    Grid grid = {.indent = 2};
    GRID_ADD(&grid, "ROW", "KEY", "COLUMN", text_at(result, "from")[0] ? "DATASET" : "SOURCE",
             "TARGET");
    FOR_EACH_AT (sample, result, "samples")
        add_sample(&grid, result, sample);
    grid_flush(&grid);
    long long more = number_at(result, "missing") + number_at(result, "redundant") +
                     number_at(result, "different") + number_at(result, "parked") -
                     (long long)shown;
    if (more > 0)
        print_line(stdout, "  and %lld more%s", more,
                   is_repair(result) ? "" : "; --csv lists every key");
}

static void print_details(const json_t *result) {
    SCOPED_ARENA(arena);
    SCOPED_BUFFER(line);
    if (text_at(result, "from")[0])
        buffer_format(&line, ", against the dataset %s", text_at(result, "from"));
    if (json_is_integer(json_object_get(result, "cut")))
        buffer_format(&line, ", as of cut %lld", number_at(result, "cut"));
    putchar('\n');
    print_line(stdout, "%s at %s%s", table_text(&arena, result), text_at(result, "target"),
               buffer_text(&line));
    if (text_at(result, "filter")[0])
        print_line(stdout, "  filter: %s", text_at(result, "filter"));
    buffer_free(&line);
    json_t *columns = json_object_get(result, "columns");
    for (void *at = json_object_iter(columns); at; at = json_object_iter_next(columns, at)) {
        const char *name = json_object_iter_key(at);
        buffer_separate(&line, ", ");
        buffer_format(&line, "%s (%s)", name, count_text(&arena, columns, name));
    }
    if (line.size > 0)
        print_line(stdout, "  columns that differ: %s", line.data);
    print_samples(result);
    const json_t *repair = json_object_get(result, "repair");
    if (number_at(repair, "overtaken") > 0)
        print_line(stdout, "  rows that live changes reached first: %s",
                   count_text(&arena, repair, "overtaken"));
    if (number_at(repair, "refused") > 0)
        print_line(stdout, "  rows that the target refused: %s",
                   count_text(&arena, repair, "refused"));
    if (number_at(repair, "refused") > 0 || end_of(result) == PARKED)
        print_line(stdout, "  `rowcast parked` says why rows are parked");
}

static bool has_same_problem(const json_t *a, const json_t *b) {
    return has_text(a, "target", text_at(b, "target")) &&
           json_equal(json_object_get(a, "problems"), json_object_get(b, "problems"));
}

// Tables in a row that have the same problem share a line.
void results_print_problems(FILE *to, const json_t *results) {
    SCOPED_ARENA(arena);
    for (size_t i = 0, run = 1; i < json_array_size(results); i += run) {
        const json_t *result = json_array_get(results, i);
        for (run = 1; i + run < json_array_size(results) &&
                      has_same_problem(result, json_array_get(results, i + run));)
            run++;
        const char *tables =
            run > 1 ? arena_format(&arena, "%zu tables", run) : table_text(&arena, result);
        print_problems(to, arena_format(&arena, "%s at %s: ", tables, text_at(result, "target")),
                       result);
    }
}

static void print_sum(const size_t counts[END_COUNT], size_t total, bool dry_run) {
    SCOPED_BUFFER(line);
    for (End end = 0; end < END_COUNT; end++) {
        if (counts[end] == 0)
            continue;
        buffer_separate(&line, ", ");
        if (counts[end] < total)
            buffer_format(&line, "%zu %s", counts[end],
                          end == KEPT || end == PARKED ? "with " : "");
        else if (total > 1 && end != KEPT && end != PARKED)
            buffer_add_text(&line, "all ");
        buffer_add_text(&line, ENDS[end].text);
    }
    putchar('\n');
    print_line(stdout, "%zu table%s: %s%s", total, total == 1 ? "" : "s", buffer_text(&line),
               dry_run ? "; this dry run wrote nothing" : "");
}

void results_print(const json_t *results) {
    size_t total = json_array_size(results);
    if (total == 0)
        return;
    print_counts(results);
    size_t counts[END_COUNT] = {0};
    for (size_t i = 0; i < total; i++) {
        const json_t *result = json_array_get(results, i);
        counts[end_of(result)]++;
        if (has_text(result, "result", "different") || end_of(result) == PARKED)
            print_details(result);
    }
    if (counts[NOT_REPAIRED] + counts[UNCHECKED] > 0) {
        (void)fflush(stdout);
        (void)fputc('\n', stderr);
        results_print_problems(stderr, results);
    }
    print_sum(counts, total, json_is_true(json_object_get(json_array_get(results, 0), "dry_run")));
}
