#include "agent-hub/settings.h"

#include "agent-hub/address.h"
#include "common/link.h"

static const Option OPTIONS[] = {
    {.name = "listen",
     .required = true,
     .check = link_check_address,
     .help = "Where agents and the CLI reach the hub, as tcp://HOST:PORT. The host * stands for "
             "every IPv4 address of this machine."},
    {.name = "http",
     .check = address_check,
     .help = "Where GET /status is served, as HOST:PORT. It asks for no password, so keep it on a "
             "loopback address. Without it the hub serves no HTTP."},
    {.name = "data",
     .type = OPTION_PATH,
     .required = true,
     .help = "The folder for the hub's store and keys. It is made if it is missing."},
    {.name = "history",
     .type = OPTION_DURATION,
     .fallback = "1d",
     .help = "How long a cut stays that every target has processed. `rowcast audit` sees this far "
             "back."},
    {.name = "retention",
     .type = OPTION_DURATION,
     .fallback = "7d",
     .help = "How long a cut stays that a target has not processed. A target that misses a cut "
             "shakes its tables."},
    {.name = "max_disk",
     .type = OPTION_SIZE,
     .fallback = "20GB",
     .minimum = (int64_t)(32 * MIB),
     .help = "The size of the store above which the oldest cuts go early, processed ones first. "
             "At least 32MB."},
};

const ConfigSchema HUB_SCHEMA = {"hub", OPTIONS, COUNT_OF(OPTIONS)};

Settings settings_of(const Config *config) {
    return (Settings){.listen = config_text(config, "listen"),
                      .http = config_text(config, "http"),
                      .data = config_text(config, "data"),
                      .history = config_get(config, "history")->number,
                      .retention = config_get(config, "retention")->number,
                      .max_disk = config_get(config, "max_disk")->number};
}
