#include "agent-target/sqlserver/spellings.h"

#include "agent-target/sqlserver/incoming.h"

void ms_spellings_note(const Destination *destination, const Table *table, Action action,
                       Rows held) {
    Spellings *spellings = &table->binding->spellings;
    if (spellings->transaction != destination->transactions) {
        keyset_free(&spellings->keys);
        arena_free(&spellings->arena);
        spellings->transaction = destination->transactions;
    }
    if (!mapping_keeps_rows_unflagged(table->mapping) ||
        (action != ACTION_DELETE && action != ACTION_DELETE_IF_FREE))
        return;
    for (size_t i = 0; i < held.count && spellings->keys.count < MOST_DELETES_HEEDED; i++)
        keyset_keep(&spellings->keys, &spellings->arena, held.items[i]);
}

const char *ms_spellings_take_over(Draft draft) {
    Arena *arena = draft.arena;
    const Binding *binding = draft.binding;
    const KeySet *deleted = &binding->spellings.keys;
    SCOPED_BUFFER(condition);
    if (binding->flag)
        buffer_format(&condition, "not %s", binding->live);
    if (deleted->count > 0) {
        const char *keys = ms_incoming_inline(arena, (Incoming){binding, true},
                                              (Rows){deleted->keys, deleted->count, false});
        buffer_separate(&condition, " or ");
        buffer_add_text(&condition, ms_statement_among(arena, binding, keys));
    }
    return condition.size > 0
               ? ms_statement_respell(draft, arena_format(arena, "(%s)", condition.data))
               : "";
}
