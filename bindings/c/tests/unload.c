/*
 * Loads the library on a thread, records, unloads it and lets the thread end, over and over, as a game does that
 * reloads a plugin. No thread or file may be left. For Linux; .ci/c runs it.
 *
 *     unload LIBRARY [ARGUMENTS OF THE GAME'S, WHICH THE LIBRARY MUST NOT READ]
 */

#include <dirent.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <tickreel.h>

enum { ROUNDS = 10, TICKS = 100 };

static void require(int holds, const char *what) {
    if (!holds) {
        fprintf(stderr, "failed: %s\n", what);
        exit(1);
    }
}

#define REQUIRE(condition) require(condition, #condition)

static void look_up(void *library, const char *name, void *function) {
    void *address = dlsym(library, name);
    require(address != NULL, name);
    /* ISO C has no cast from an object pointer to a function pointer. */
    memcpy(function, &address, sizeof address);
}

/* Declares a local pointer to the function tickreel_NAME, with its type from the header. */
#define LOOK_UP(name)                                                                                                  \
    __typeof__(tickreel_##name) *name = NULL; /* NOLINT(bugprone-macro-parentheses): it is being declared. */          \
    look_up(library, "tickreel_" #name, &(name))

static int count_entries(const char *path) {
    DIR *folder = opendir(path);
    require(folder != NULL, path);
    int count = 0;
    for (const struct dirent *entry = readdir(folder); entry; entry = readdir(folder)) {
        count += entry->d_name[0] != '.';
    }
    closedir(folder);
    return count;
}

/* The kernel lists a thread for a moment after it was joined, so this looks again, for up to about 10 seconds. */
static int threads_come_down_to(int count) {
    const struct timespec millisecond = {0, 1000000};
    for (int tries = 0; tries < 10000 && count_entries("/proc/self/task") != count; tries++) {
        nanosleep(&millisecond, NULL);
    }
    return count_entries("/proc/self/task") == count;
}

static void count_line(void *count, int32_t level, const char *line) {
    require(level == TICKREEL_LOG_INFO, line);
    ++*(int *)count;
}

static void *load_record_and_unload(void *path) {
    void *library = dlopen((const char *)path, RTLD_NOW | RTLD_LOCAL);
    require(library != NULL, dlerror());
    LOOK_UP(host_open);
    LOOK_UP(host_send);
    LOOK_UP(host_channel);
    LOOK_UP(host_tick);
    LOOK_UP(host_record);
    LOOK_UP(host_close);
    LOOK_UP(host_free);
    LOOK_UP(poll_log);
    LOOK_UP(last_error);

    const char *defaults[] = {"dir=replays", "min_free_mib=0"};
    TickreelHost *host = NULL;
    TickreelChannel channel = 0;
    REQUIRE(host_open(NULL, defaults, 2, &host) == TICKREEL_OK);
    REQUIRE(host_send(host, "{\"type\":\"header\",\"tick_rate\":30}", NULL, 0) == TICKREEL_OK);
    REQUIRE(host_channel(host, "moves", TICKREEL_ENCODING_BYTES, NULL, NULL, &channel) == TICKREEL_OK);
    for (uint64_t tick = 0; tick < TICKS; tick++) {
        REQUIRE(host_tick(host, tick) >= 0);
        REQUIRE(host_record(host, channel, &tick, sizeof tick) == TICKREEL_OK);
    }
    /* Besides the main thread and this one, the host's own are running, so the count does see them. */
    REQUIRE(count_entries("/proc/self/task") > 2);
    REQUIRE(host_close(host) == TICKREEL_OK);

    /* An error leaves its message with this thread, which ends only after the library is unloaded. */
    REQUIRE(host_tick(host, TICKS) == TICKREEL_ERROR_ORDER);
    REQUIRE(strlen(last_error()) > 0);
    host_free(host);
    int log_lines = 0;
    REQUIRE(poll_log(count_line, &log_lines) == TICKREEL_OK);
    REQUIRE(log_lines > 0);
    REQUIRE(dlclose(library) == 0);
    return NULL;
}

int main(int argc, char **argv) {
    REQUIRE(argc >= 2);
    int threads = count_entries("/proc/self/task");
    int files = count_entries("/proc/self/fd");
    for (int round = 1; round <= ROUNDS; round++) {
        pthread_t thread;
        REQUIRE(pthread_create(&thread, NULL, load_record_and_unload, argv[1]) == 0);
        REQUIRE(pthread_join(thread, NULL) == 0);
        REQUIRE(count_entries("/proc/self/fd") == files);
        REQUIRE(threads_come_down_to(threads));
        REQUIRE(count_entries("replays/matches") == round);
    }
    return 0;
}
