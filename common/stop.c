#include "common/stop.h"

#include "common/clock.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <unistd.h>

static atomic_bool requested;
static int descriptor = -1;

void stop_request(void) {
    requested = true;
    uint64_t one = 1;
    // If the write fails, waits still see the flag when they time out.
    if (write(descriptor, &one, sizeof one) < 0)
        return;
}

static void on_signal(int number) {
    (void)number;
    int saved = errno;
    stop_request();
    errno = saved;
}

void stop_on_signals(void) {
    descriptor = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGINT, &action, NULL);
    action.sa_handler = SIG_IGN;
    sigaction(SIGPIPE, &action, NULL);
}

bool stop_requested(void) {
    return requested;
}

int stop_descriptor(void) {
    return descriptor;
}

Error *stop_error(void) {
    return error_new(ERROR_STOPPED, "asked to stop");
}

bool stop_sleep(int64_t duration) {
    int64_t end = clock_steady() + duration;
    for (int64_t left = duration; left > 0 && !requested; left = end - clock_steady()) {
        struct pollfd watch = {.fd = descriptor, .events = POLLIN};
        struct timespec time = {.tv_sec = left / SECOND, .tv_nsec = left % SECOND * 1000};
        ppoll(&watch, 1, &time, NULL);
    }
    return !requested;
}
