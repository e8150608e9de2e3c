// parked and audit, which print their answers page by page.
#include "agent-hub/cli/channel.h"
#include "agent-hub/cli/command.h"
#include "agent-hub/cli/output.h"

typedef struct {
    const char *const *headings;
    size_t columns;
    void (*add_row)(Grid *grid, const json_t *item);
    const char *if_empty;
} Listing;

static void print_page(const Invocation *invocation, const Listing *listing, const json_t *page,
                       Grid *grid, size_t *printed) {
    for (size_t i = 0; i < json_array_size(page); i++, (*printed)++) {
        if (has_flag(invocation, FLAG_JSON)) {
            printf("%s\n  ", *printed ? "," : "[");
            json_dumpf(json_array_get(page, i), stdout, 0);
            continue;
        }
        if (*printed == 0)
            grid_add(grid, listing->headings, listing->columns);
        listing->add_row(grid, json_array_get(page, i));
    }
    grid_flush(grid);
}

static Error *list(const Invocation *invocation, const Listing *listing,
                   Wire__AdminRequest *request) {
    SCOPED_CHANNEL(channel, .settings = &invocation->settings);
    Grid grid = {0};
    size_t printed = 0;
    do {
        TRY(channel_call(&channel, request));
        print_page(invocation, listing, channel.result, &grid, &printed);
    } while (request->cursor);
    if (has_flag(invocation, FLAG_JSON))
        puts(printed ? "\n]" : "[]");
    else if (printed == 0)
        puts(listing->if_empty);
    return NULL;
}

static void add_parked(Grid *grid, const json_t *row) {
    SCOPED_BUFFER(key);
    json_t *columns = json_object_get(row, "key");
    for (void *at = json_object_iter(columns); at; at = json_object_iter_next(columns, at)) {
        const char *value = json_string_value(json_object_iter_value(at));
        buffer_separate(&key, ", ");
        buffer_format(&key, "%s=%s", json_object_iter_key(at), value ? value : "NULL");
    }
    SCOPED_ARENA(arena);
    const char *table =
        arena_format(&arena, "%s:%s", text_at(row, "source"), text_at(row, "table"));
    const char *attempts = arena_format(&arena, "%lld", number_at(row, "attempts"));
    GRID_ADD(grid, text_at(row, "target"), table, buffer_text(&key), text_at(row, "action"),
             attempts, text_at(row, "error"));
}

Error *run_parked(Invocation *invocation) {
    static const char *const headings[] = {"TARGET", "TABLE", "KEY", "ACTION", "ATTEMPTS", "ERROR"};
    Wire__AgentName target = WIRE__AGENT_NAME__INIT;
    target.name = flag_text(invocation, FLAG_TARGET);
    Wire__AdminRequest request = WIRE__ADMIN_REQUEST__INIT;
    request.command_case = WIRE__ADMIN_REQUEST__COMMAND_PARKED;
    request.parked = &target;
    Listing listing = {headings, COUNT_OF(headings), add_parked, "no rows are parked"};
    return list(invocation, &listing, &request);
}

static void add_change(Grid *grid, const json_t *change) {
    SCOPED_ARENA(arena);
    const char *statement = arena_format(&arena, "%lld", number_at(change, "statement"));
    GRID_ADD(grid, text_at(change, "target"), text_at(change, "action"), statement,
             text_at(change, "changed_at"), text_at(change, "processed"),
             text_at(change, "processed_at"));
}

Error *run_audit(Invocation *invocation) {
    static const char *const headings[] = {"TARGET",     "ACTION",    "STATEMENT",
                                           "CHANGED AT", "PROCESSED", "PROCESSED AT"};
    Wire__ShowAudit audit = WIRE__SHOW_AUDIT__INIT;
    audit.table = (char *)invocation->words.items[0];
    audit.key = (char **)invocation->words.items + 1;
    audit.n_key = invocation->words.count - 1;
    audit.target = flag_text(invocation, FLAG_TARGET);
    Wire__AdminRequest request = WIRE__ADMIN_REQUEST__INIT;
    request.command_case = WIRE__ADMIN_REQUEST__COMMAND_AUDIT;
    request.audit = &audit;
    Listing listing = {headings, COUNT_OF(headings), add_change,
                       "the hub's history has no change of this key for any target"};
    return list(invocation, &listing, &request);
}
