/*
 * A tiny viewer for the demos of server.c. It verifies one, plays it, and seeks back.
 *
 *     cc player.c $(pkg-config --cflags --libs tickreel) \
 *         -Wl,-rpath,"$(pkg-config --variable=libdir tickreel)" -o player
 *     ./player DEMO [PUBLIC_KEY]
 *
 * PUBLIC_KEY is the text of the server's public key. On Windows, main's arguments are not UTF-8, so a real viewer
 * converts wmain's.
 */

#include <inttypes.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include <tickreel.h>

enum { RUNNERS = 2 };

typedef struct {
    uint16_t distance[RUNNERS];
} Race;

typedef struct {
    Race race;
    int is_finished;
    /* To show that seeking is exact, the viewer remembers the state that playing gave after one tick. */
    uint64_t bookmark;
    Race at_bookmark;
} Viewer;

/* Anyone can make a demo, so check each payload as you would a packet. */
static void apply_record(Race *race, const TickreelEvent *event) {
    const uint8_t *data = event->data;
    if (strcmp(event->channel, "world") == 0 && event->size == 3 && data[0] < RUNNERS) {
        race->distance[data[0]] = (uint16_t)(data[1] | data[2] << 8);
    } else if (strcmp(event->channel, "moves") == 0 && event->size == 2 && data[0] < RUNNERS) {
        race->distance[data[0]] += data[1];
    }
}

/* Playing and seeking give the same kinds of events, so this one loop serves both. It returns 0 on an error. */
static int take_events(TickreelPlayer *player, Viewer *viewer) {
    const TickreelEvent *event = NULL;
    TickreelStatus status = TICKREEL_OK;
    while ((status = tickreel_player_next_event(player, &event)) == TICKREEL_OK) {
        switch (event->type) {
        case TICKREEL_EVENT_RESET:
            memset(&viewer->race, 0, sizeof viewer->race);
            break;
        case TICKREEL_EVENT_RECORD:
            apply_record(&viewer->race, event);
            break;
        case TICKREEL_EVENT_MARK:
            /* A ban has a second mark, for staff, with the reason. */
            if (strcmp(event->kind, "ban") == 0 && strcmp(event->audience, "public") == 0 &&
                !(event->flags & TICKREEL_IS_CATCHING_UP)) {
                printf("a ban on tick %" PRIu64 "\n", event->tick);
            }
            break;
        case TICKREEL_EVENT_TICK_END:
            if (event->tick <= viewer->bookmark && !viewer->is_finished) {
                viewer->at_bookmark = viewer->race;
            }
            break;
        case TICKREEL_EVENT_GAP:
            printf("records are missing from tick %" PRIu64 "\n", event->tick);
            break;
        case TICKREEL_EVENT_FINISHED:
            viewer->is_finished = 1;
            break;
        default: /* A later version may add events. */
            break;
        }
    }
    return status >= 0;
}

static int fail(void) {
    fprintf(stderr, "error: %s\n", tickreel_last_error());
    return 2;
}

static void print_race(const char *how, uint64_t tick, const Race *race) {
    printf("%s to tick %" PRIu64 ": %d and %d\n", how, tick, race->distance[0], race->distance[1]);
}

static int play_and_seek(TickreelPlayer *player) {
    const TickreelPlayback *playback = NULL;
    if (tickreel_player_playback(player, &playback) < 0) {
        return fail();
    }
    Viewer viewer;
    memset(&viewer, 0, sizeof viewer);
    viewer.bookmark = playback->first_tick + (playback->last_tick - playback->first_tick) / 2;

    /* A real viewer gives each frame's time, and then draws. */
    while (!viewer.is_finished) {
        if (tickreel_player_advance(player, 1.0 / 60) < 0 || !take_events(player, &viewer)) {
            return fail();
        }
    }
    print_race("played", viewer.bookmark, &viewer.at_bookmark);
    print_race("played", playback->last_tick, &viewer.race);

    if (tickreel_player_seek(player, viewer.bookmark) < 0 || !take_events(player, &viewer)) {
        return fail();
    }
    print_race("sought", viewer.bookmark, &viewer.race);
    return memcmp(&viewer.race, &viewer.at_bookmark, sizeof viewer.race) == 0 ? 0 : 1;
}

int main(int argc, char **argv) {
    if (argc < 2 || argc > 3) {
        fputs("usage: player DEMO [PUBLIC_KEY]\n", stderr);
        return 2;
    }
    const TickreelReport *report = NULL;
    if (tickreel_verify(argv[1], argc == 3 ? argv[2] : NULL, NULL, &report) < 0) {
        return fail();
    }
    puts(report->headline);
    TickreelVerdict verdict = report->verdict;
    tickreel_report_free(report);
    if (verdict == TICKREEL_VERDICT_REJECTED) {
        return 1;
    }

    TickreelPlayer *player = NULL;
    int exit_code = tickreel_player_open(argv[1], &player) < 0 ? fail() : play_and_seek(player);
    tickreel_player_free(player);
    return exit_code;
}
