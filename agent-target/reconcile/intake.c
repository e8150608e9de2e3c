#include "agent-target/reconcile/intake.h"

#include "common/rows.h"

static const char STAGE[] = "copying rows";

void intake_free(Intake *intake) {
    if (intake->tally)
        tally_free(intake->tally);
    intake->tally = NULL;
}

Wire__Form *intake_start_tally(Intake *intake) {
    Attempt *attempt = intake->attempt;
    const Wire__Table *shape = attempt->table->mapping->shape;
    Wire__Form *forms = ARENA_NEW(&attempt->arena, Wire__Form, shape->n_columns);
    attempt->driver->choose_forms(attempt->mirror, forms);
    intake->tally = tally_new(config_text(attempt->agent->config, "spool"), forms, shape->n_columns,
                              shape->key_columns);
    return forms;
}

void intake_record(Attempt *attempt, const Tally *tally) {
    TallyDigest digest = tally_digest(tally);
    attempt->finding->rows = digest.rows;
    attempt->finding->digest = wire_bytes((Span){
        arena_copy(&attempt->arena, digest.bytes, sizeof digest.bytes), sizeof digest.bytes});
}

static Error *reorder(const Intake *intake, Span text, Buffer *out) {
    size_t count = intake->attempt->table->mapping->shape->n_columns;
    SCOPED_ARENA(arena);
    Span *fields = ARENA_NEW(&arena, Span, count);
    for (Span row; rows_next(&text, &row);) {
        for (size_t i = 0; i < count; i++) {
            if (!row_next_field(&row, &fields[i]))
                return error_new(ERROR_BUG, "a row of the dataset does not fit its shape");
        }
        for (size_t i = 0; i < count; i++) {
            buffer_add_span(out, fields[intake->places[i]]);
            buffer_add_char(out, i + 1 < count ? '\t' : '\n');
        }
    }
    return NULL;
}

Error *intake_take(void *context, Wire__Chunk__Kind kind, Span text) {
    Intake *intake = context;
    Attempt *attempt = intake->attempt;
    size_t key_columns = attempt->table->mapping->shape->key_columns;
    bool readable = kind == WIRE__CHUNK__KIND__UPSERTS;
    if (!readable && (kind != WIRE__CHUNK__KIND__UNREADABLE || intake->places))
        return error_new(ERROR_BUG, "the source sent something other than rows");
    SCOPED_BUFFER(reordered);
    if (intake->places) {
        TRY(reorder(intake, text, &reordered));
        text = buffer_span(&reordered);
    }
    for (Span rest = text, row; rows_next(&rest, &row); intake->rows++) {
        if (intake->tally)
            TRY(tally_add(intake->tally, readable ? row : row_prefix(row, key_columns)));
    }
    TRY(readable ? attempt->driver->stage(attempt->mirror, text)
                 : attempt->driver->stage_unreadable(attempt->mirror, text));
    return attempt_progress(attempt, STAGE, intake->rows, intake->estimated_rows);
}

static Error *ask_for_rows(Intake *intake, Span keys) {
    Wire__Question__Fetch fetch = WIRE__QUESTION__FETCH__INIT;
    fetch.keys = wire_bytes(keys);
    TRY(attempt_progress(intake->attempt, STAGE, intake->rows, intake->estimated_rows));
    return inquiry_ask(intake->inquiry, &fetch.base);
}

Error *intake_doubt(void *context, Span keys) {
    Intake *intake = context;
    TRY(ask_for_rows(intake, keys));
    TRY(intake->attempt->driver->doubt(intake->attempt->mirror, keys));
    return inquiry_read(intake->inquiry, NULL, intake_take, intake);
}

Error *intake_fetch_all(Intake *intake) {
    Wire__Question__All all = WIRE__QUESTION__ALL__INIT;
    TRY(inquiry_ask(intake->inquiry, &all.base));
    return inquiry_read(intake->inquiry, "reading the source", intake_take, intake);
}

static Error *add_key(void *keys, Span key) {
    return keyspool_add(keys, key);
}

static Error *fetch_rows(void *context, Span keys) {
    Intake *intake = context;
    TRY(ask_for_rows(intake, keys));
    return inquiry_read(intake->inquiry, NULL, intake_take, intake);
}

Error *intake_fetch_unmatched(Attempt *attempt, Inquiry *inquiry) {
    SCOPED(keyspool_free) KeySpool keys = {.folder = config_text(attempt->agent->config, "spool")};
    TRY(attempt->driver->read_unmatched(attempt->mirror, add_key, &keys));
    return keyspool_read(&keys, fetch_rows,
                         &(Intake){attempt, inquiry, .estimated_rows = keys.count});
}
