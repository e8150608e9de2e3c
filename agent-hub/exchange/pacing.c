#include "agent-hub/exchange/pacing.h"

#include "agent-hub/model/rounds.h"
#include "common/clock.h"

#define MOST_ROWS_AHEAD 15000
// A target that is behind for longer no longer holds the bulk back from one that is ready.
#define SLOWNESS SECOND

static bool takes_cuts_now(const Model *model, const Follower *follower) {
    return follower_is_owed(follower) && follower->pulls > 0 && !follower->stalled &&
           agent_is_live(follower->target) &&
           !rounds_withhold(model, follower, follower->position.number);
}

static bool is_behind(const Follower *follower) {
    const Saved__Mark *head = &follower->stream->head;
    return follower->clear_through < head->number &&
           head->rows - follower->position_rows > MOST_ROWS_AHEAD;
}

bool pacing_holds_bulk(const Model *model, Stream *stream, int64_t *wake_at) {
    int64_t now = clock_steady();
    int64_t held_until = 0;
    bool any_ready = false;
    FOR_EACH (follower, stream->followers) {
        bool takes = takes_cuts_now(model, follower);
        if (takes && is_behind(follower)) {
            follower->behind_since = follower->behind_since ? follower->behind_since : now;
            held_until = MAX(held_until, follower->behind_since + SLOWNESS);
        } else {
            follower->behind_since = 0;
            any_ready = any_ready || takes;
        }
    }
    if (held_until > now && (*wake_at == 0 || held_until < *wake_at))
        *wake_at = held_until;
    return any_ready ? held_until > now : held_until > 0;
}
