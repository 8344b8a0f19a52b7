/* Preloaded into a real server, this makes its wall clock read the file named by
 * EMBER_CLOCK_FILE: Unix milliseconds, in one native 64-bit integer. The monotonic
 * clock is left alone, so the server's event loop and periodic work go on. */
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

static int64_t now_ms(void) {
    static volatile int64_t *now;
    if (!now) {
        const char *path = getenv("EMBER_CLOCK_FILE");
        int fd = path ? open(path, O_RDONLY) : -1;
        void *page = mmap(NULL, sizeof *now, PROT_READ, MAP_SHARED, fd, 0);
        if (page == MAP_FAILED) abort();
        close(fd);
        now = page;
    }
    return *now;
}

int gettimeofday(struct timeval *tv, void *tz) {
    int64_t ms = now_ms();
    (void)tz;
    tv->tv_sec = ms / 1000;
    tv->tv_usec = ms % 1000 * 1000;
    return 0;
}

time_t time(time_t *out) {
    time_t seconds = now_ms() / 1000;
    if (out) *out = seconds;
    return seconds;
}
