/*
 * A tiny game server that records a footrace, bans a cheater, and prints the ban's evidence among the host's answers.
 *
 *     cc server.c $(pkg-config --cflags --libs tickreel) \
 *         -Wl,-rpath,"$(pkg-config --variable=libdir tickreel)" -o server
 *     ./server
 *
 * Demos go into replays/. The operator's settings come from replay.toml and TICKREEL_* variables. If they are wrong,
 * the race is run all the same.
 */

#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include <tickreel.h>

enum { RUNNERS = 2, TICK_RATE = 30, MATCH_TICKS = 30 * TICK_RATE, CHEAT_TICK = 25 * TICK_RATE, SPEED_LIMIT = 3 };

static const char *const IDS[RUNNERS] = {"account-1", "account-2"};
static const char *const NAMES[RUNNERS] = {"Ada", "Mallory \"the Flash\""};

typedef struct {
    uint16_t distance[RUNNERS];
    int is_banned[RUNNERS];
    TickreelHost *host; /* Null if nothing is recorded. The library then refuses each call, and does no harm. */
    TickreelChannel world, moves, positions;
} Game;

static volatile sig_atomic_t is_stopping;

/* A signal can come in the middle of a call to the library, so its handler must not call the library. */
static void stop_soon(int signal_number) {
    (void)signal_number;
    is_stopping = 1;
}

/* No error of the recorder's is a reason to stop the game. */
static void check(const Game *game, TickreelStatus status) {
    if (status < 0 && game->host) {
        fprintf(stderr, "tickreel: %s\n", tickreel_last_error());
    }
}

static void print_log_line(void *file, int32_t level, const char *line) {
    fprintf((FILE *)file, "[%s] %s\n", level == TICKREEL_LOG_WARNING ? "warning" : "info", line);
}

static void take_answers(const Game *game) {
    const char *answer = NULL;
    while (tickreel_host_poll(game->host, &answer) == TICKREEL_OK) {
        /* A real server parses this JSON, and files an "evidence" answer with the ban that its "request" names. */
        puts(answer);
    }
    tickreel_poll_log(print_log_line, stderr);
}

static void start_recording(Game *game) {
    const char *defaults[] = {"dir=replays", "keyframe_seconds=4"};
    const char *header = "{\"type\":\"header\",\"game\":\"footrace\",\"map\":\"straight\",\"tick_rate\":30}";
    if (tickreel_host_open("replay.toml", defaults, 2, &game->host) < 0) {
        fprintf(stderr, "this match is not recorded: %s\n", tickreel_last_error());
        return;
    }
    TickreelHost *host = game->host;
    check(game, tickreel_host_send(host, header, NULL, 0));
    /* Without this line, a match file is written before anyone has joined. */
    check(game, tickreel_host_send(host, "{\"type\":\"empty\"}", NULL, 0));
    check(game, tickreel_host_channel(host, "world", TICKREEL_ENCODING_BYTES, NULL, "footrace.world/1", &game->world));
    check(game, tickreel_host_channel(host, "moves", TICKREEL_ENCODING_BYTES, NULL, "footrace.move/1", &game->moves));
    check(game, tickreel_host_channel(host, "positions", TICKREEL_ENCODING_POSITIONS, NULL, NULL, &game->positions));
}

/* Each ? stands for the next text. The library quotes it, so a player's name or message cannot break the JSON. */
static void join(const Game *game, int runner) {
    const char *who[] = {IDS[runner], NAMES[runner]};
    const char *chat[] = {IDS[runner], "good luck"};
    check(game, tickreel_host_send(game->host, "{\"type\":\"join\",\"id\":?,\"name\":?}", who, 2));
    check(game, tickreel_host_send(game->host, "{\"type\":\"chat\",\"id\":?,\"text\":?}", chat, 2));
}

static void ban(Game *game, int runner, const char *ban_id, const char *reason) {
    const char *line = "{\"type\":\"ban\",\"hold\":?,\"request\":?,\"subject\":?,\"reason\":?}";
    const char *texts[] = {ban_id, ban_id, IDS[runner], reason};
    check(game, tickreel_host_send(game->host, line, texts, 4));
    check(game, tickreel_host_send(game->host, "{\"type\":\"leave\",\"id\":?,\"reason\":\"banned\"}", &IDS[runner], 1));
    game->is_banned[runner] = 1;
}

/* One part for each runner: its number, and its distance with the low byte first. */
static void record_keyframe(const Game *game) {
    for (int runner = 0; runner < RUNNERS; runner++) {
        uint16_t distance = game->distance[runner];
        uint8_t part[] = {(uint8_t)runner, (uint8_t)distance, (uint8_t)(distance >> 8)};
        check(game, tickreel_host_keyframe_part(game->host, game->world, part, sizeof part, 0));
    }
}

static void record_positions(const Game *game) {
    TickreelPosition positions[RUNNERS];
    size_t count = 0;
    memset(positions, 0, sizeof positions);
    for (int runner = 0; runner < RUNNERS; runner++) {
        if (!game->is_banned[runner]) {
            positions[count].id = IDS[runner];
            positions[count].x = game->distance[runner];
            positions[count].y = 10.0 * runner;
            count++;
        }
    }
    check(game, tickreel_host_positions(game->host, game->positions, positions, count));
}

static void play_tick(Game *game, uint64_t tick) {
    TickreelStatus status = tickreel_host_tick(game->host, tick);
    check(game, status);
    /* A keyframe is the state before the tick, so it comes before all else that happens in it. */
    if (status == TICKREEL_KEYFRAME_DUE) {
        record_keyframe(game);
    }
    for (int runner = 0; runner < RUNNERS; runner++) {
        if (tick == 0) {
            join(game, runner);
        }
        if (game->is_banned[runner]) {
            continue;
        }
        uint8_t step = (uint8_t)(runner == 1 && tick >= CHEAT_TICK ? 9 : 1 + (tick + runner) % SPEED_LIMIT);
        uint8_t move[] = {(uint8_t)runner, step};
        game->distance[runner] += step;
        check(game, tickreel_host_record(game->host, game->moves, move, sizeof move));
        if (step > SPEED_LIMIT) {
            ban(game, runner, "ban-4711", "too fast");
        }
    }
    record_positions(game);
}

int main(void) {
    Game game;
    memset(&game, 0, sizeof game);
    signal(SIGINT, stop_soon);
    signal(SIGTERM, stop_soon);
    start_recording(&game);
    /* A real server waits for each tick's time. */
    for (uint64_t tick = 0; tick < MATCH_TICKS && !is_stopping; tick++) {
        play_tick(&game, tick);
        take_answers(&game);
    }
    /* Closing seals the files, and the last evidence comes only then. */
    check(&game, tickreel_host_close(game.host));
    take_answers(&game);
    tickreel_host_free(game.host);
    fprintf(stderr, "the race ends at %d and %d\n", game.distance[0], game.distance[1]);
    return 0;
}
