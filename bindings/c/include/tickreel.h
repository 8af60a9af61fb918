/*
 * tickreel: records, plays and verifies match demos. The manual is docs/c.md.
 *
 * These rules hold for every function:
 *
 * - A negative TickreelStatus is an error, and tickreel_last_error() gives its message. A null pointer is an error too,
 *   unless the function says that it takes one, so a game can go on calling with a host that failed to open.
 * - Any other pointer must be valid for the call. The library copies what it keeps.
 * - Text and paths are UTF-8, and end in a NUL byte.
 * - A host or a player may move between threads, but only one thread may use it at a time, and none after it is freed.
 * - No function may be called from a signal handler.
 * - No function is safe in a signal handler. A call that interrupts another on the same host is refused.
 * - Structs that the library gives out may gain fields at their end, so never allocate one or take its size.
 * - Ignore a positive status, an event or a flag that you do not know.
 *
 * SPDX-License-Identifier: MIT OR Apache-2.0
 */

#ifndef TICKREEL_H
#define TICKREEL_H

/* cbindgen writes this file from the Rust source. Do not edit it. */

#include <stddef.h>
#include <stdint.h>

/**
 * A keyframe holds a state that the records before it do not lead to, as after a round's restart. Playback then
 * applies it always, and not only in a seek.
 */
#define TICKREEL_KEYFRAME_RESET 1

/**
 * A log line that says what happened, such as that a file was sealed.
 */
#define TICKREEL_LOG_INFO 1

/**
 * A log line that an operator should read, such as that the disk is full.
 */
#define TICKREEL_LOG_WARNING 2

/**
 * A record is a keyframe part.
 */
#define TICKREEL_IS_KEYFRAME 1

/**
 * An event is on the way to a seek's target. Apply it to the state, but play no sound or effect for it.
 */
#define TICKREEL_IS_CATCHING_UP 2

/**
 * A position has its `z`.
 */
#define TICKREEL_HAS_Z 1

/**
 * A position has its `yaw`.
 */
#define TICKREEL_HAS_YAW 2

/**
 * A position has its `pitch`.
 */
#define TICKREEL_HAS_PITCH 4

/**
 * A position has its `health`.
 */
#define TICKREEL_HAS_HEALTH 8

/**
 * Records one server, and keeps its folder within a budget.
 */
typedef struct TickreelHost TickreelHost;

/**
 * Plays one demo. It has no thread and no clock: give it the time that has passed, and take its events.
 */
typedef struct TickreelPlayer TickreelPlayer;

/**
 * The result of a call. Errors are negative.
 */
typedef int32_t TickreelStatus;

/**
 * How tools should show a channel's payloads.
 */
typedef uint32_t TickreelEncoding;

/**
 * A channel of one host. It is never 0, and it stays valid when another "header" line begins a new recording.
 */
typedef uint32_t TickreelChannel;

/**
 * Where a player, or a thing such as a ball, is on one tick. Numbers are stored to a thousandth. This struct is used in
 * arrays, so it will never change.
 */
typedef struct TickreelPosition {
    /**
     * The id that the player joined with, or any id of a thing.
     */
    const char *id;
    /**
     * The team's name; null or empty for none.
     */
    const char *team;
    /**
     * What the thing is, such as "ball"; null or empty for a player.
     */
    const char *kind;
    /**
     * The first ground coordinate, in the game's units. Seen from above, +x is right.
     */
    double x;
    /**
     * The second ground coordinate. Seen from above, +y is up.
     */
    double y;
    /**
     * The height.
     */
    double z;
    /**
     * The facing, in radians anticlockwise from +x.
     */
    double yaw;
    /**
     * How far up the player looks, in radians above the horizon.
     */
    double pitch;
    /**
     * The health, on the game's own scale.
     */
    double health;
    /**
     * Which of the last four numbers are given, as `TICKREEL_HAS_` flags.
     */
    uint32_t has;
} TickreelPosition;

/**
 * Takes one line of the log, without a line feed. `level` is a `TICKREEL_LOG_` value, and a warning's line starts with
 * "warning: " or "error: ". `line` is valid until the callback returns. The callback may call the library, but must not
 * throw or jump out.
 */
typedef void (*TickreelLogCallback)(void *user, int32_t level, const char *line);

/**
 * What an event is.
 */
typedef uint32_t TickreelEventType;

/**
 * One step of playback. A text that does not apply is empty, and never null. Texts come from the demo, so escape them
 * before they go into a terminal or a page.
 */
typedef struct TickreelEvent {
    /**
     * A `TICKREEL_EVENT_` value.
     */
    TickreelEventType type;
    /**
     * `TICKREEL_IS_` flags.
     */
    uint32_t flags;
    /**
     * The event's tick.
     */
    uint64_t tick;
    /**
     * The last tick of a gap or of skipped ticks; otherwise the same as `tick`.
     */
    uint64_t last_tick;
    /**
     * A record's channel.
     */
    const char *channel;
    /**
     * The schema label of a record's channel.
     */
    const char *schema;
    /**
     * Who may see a record or a mark: "public", or a label such as "staff". The player hides nothing.
     */
    const char *audience;
    /**
     * A record's payload, which is not aligned and does not end in a NUL byte; null for other events.
     */
    const uint8_t *data;
    /**
     * The size of `data`, in bytes.
     */
    size_t size;
    /**
     * The decoded positions, if the record holds any; otherwise null.
     */
    const struct TickreelPosition *positions;
    /**
     * The number of `positions`.
     */
    size_t position_count;
    /**
     * A mark's kind, or a gap's cause.
     */
    const char *kind;
    /**
     * A mark's label.
     */
    const char *label;
    /**
     * The id of the player whom a mark is about.
     */
    const char *subject;
    /**
     * The encoding of a record's channel.
     */
    TickreelEncoding encoding;
} TickreelEvent;

/**
 * Where a player is.
 */
typedef struct TickreelPlayback {
    /**
     * The tick after which the game's state is, once all events have been taken.
     */
    uint64_t tick;
    /**
     * The demo's first tick; 0 if it has none.
     */
    uint64_t first_tick;
    /**
     * The demo's last tick; 0 if it has none.
     */
    uint64_t last_tick;
    /**
     * The demo's ticks per second.
     */
    double tick_rate;
    /**
     * How far time has got towards the next tick, from 0 up to 1, for interpolation.
     */
    double fraction;
    /**
     * The speed, where 1 is real time and 0 is paused.
     */
    double speed;
} TickreelPlayback;

/**
 * A verdict. The values are the exit codes of `tickreel verify`.
 */
typedef int32_t TickreelVerdict;

/**
 * The colour in which to show a verdict.
 */
typedef int32_t TickreelTone;

/**
 * The result of verifying a demo.
 */
typedef struct TickreelReport {
    /**
     * A `TICKREEL_VERDICT_` value.
     */
    TickreelVerdict verdict;
    /**
     * A `TICKREEL_TONE_` value.
     */
    TickreelTone tone;
    /**
     * The verdict in one line, for people.
     */
    const char *headline;
    /**
     * The details, as the JSON object of `tickreel verify --json`.
     */
    const char *json;
} TickreelReport;

/**
 * Bytes that only the game understands.
 */
#define TICKREEL_ENCODING_BYTES 0

/**
 * UTF-8 text.
 */
#define TICKREEL_ENCODING_TEXT 1

/**
 * One JSON value.
 */
#define TICKREEL_ENCODING_JSON 2

/**
 * One MessagePack value.
 */
#define TICKREEL_ENCODING_MSGPACK 3

/**
 * Positions, which `tickreel_host_positions` records.
 */
#define TICKREEL_ENCODING_POSITIONS 4

/**
 * Forget the game's state. The parts of the keyframe of `tick`, if it has one, come next.
 */
#define TICKREEL_EVENT_RESET 1

/**
 * Apply a record or a keyframe part.
 */
#define TICKREEL_EVENT_RECORD 2

/**
 * A mark, such as a kill or a ban.
 */
#define TICKREEL_EVENT_MARK 3

/**
 * All records of `tick` have been given. A simulation steps here.
 */
#define TICKREEL_EVENT_TICK_END 4

/**
 * The ticks from `tick` to `last_tick` pass at once: the game skipped them, or they are withheld or lost.
 */
#define TICKREEL_EVENT_SKIPPED 5

/**
 * Records are missing from `tick` to `last_tick`, so the state may be wrong until the next reset. `kind` is the cause.
 */
#define TICKREEL_EVENT_GAP 6

/**
 * A seek has arrived at `tick`.
 */
#define TICKREEL_EVENT_SEEKED 7

/**
 * The demo's last tick has played. Seeking still works.
 */
#define TICKREEL_EVENT_FINISHED 8

/**
 * The call succeeded.
 */
#define TICKREEL_OK 0

/**
 * There is no further answer or event for now.
 */
#define TICKREEL_NONE 1

/**
 * The tick was taken, and a keyframe is due on it.
 */
#define TICKREEL_KEYFRAME_DUE 2

/**
 * An argument is null, too large or otherwise wrong, or a line of JSON was skipped.
 */
#define TICKREEL_ERROR_ARGUMENT -1

/**
 * The call came out of order, such as a record before the first tick.
 */
#define TICKREEL_ERROR_ORDER -2

/**
 * A setting, the config file or the key file is wrong.
 */
#define TICKREEL_ERROR_CONFIG -3

/**
 * A file cannot be read, or the disk does not answer.
 */
#define TICKREEL_ERROR_IO -4

/**
 * The file is damaged, is no demo, or needs a later version of the library.
 */
#define TICKREEL_ERROR_DEMO -5

/**
 * The library has a bug. From then on, the host or player that met it refuses all but closing and freeing.
 */
#define TICKREEL_ERROR_PANIC -6

/**
 * The demo is whole, and every check that was asked for holds.
 */
#define TICKREEL_VERDICT_WHOLE 0

/**
 * The demo is damaged, or a check fails or cannot be made.
 */
#define TICKREEL_VERDICT_REJECTED 1

/**
 * What is there is intact and the checks hold, but the demo is unfinished, or has gaps or withheld parts.
 */
#define TICKREEL_VERDICT_INCOMPLETE 3

/**
 * Grey: the demo is whole, but nothing was given to check it against, so anyone could have made it.
 */
#define TICKREEL_TONE_NEUTRAL 0

/**
 * Green: the demo is whole, and all of it is vouched for.
 */
#define TICKREEL_TONE_GOOD 1

/**
 * Amber: what is there holds, but something is missing or is not vouched for.
 */
#define TICKREEL_TONE_CAUTION 2

/**
 * Red: the demo is damaged, or a check fails.
 */
#define TICKREEL_TONE_BAD 3

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

/**
 * The library's version, such as "0.1.0". A program that was built against an earlier one works with it.
 */
const char *tickreel_version(void);

/**
 * Reads the settings, and starts a host. Nothing is recorded until it is sent a "header" line.
 *
 * `defaults` are the game's own settings, each as "name=value"; it may be null if `default_count` is 0. Over those come
 * the operator's: the TOML file `config_file`, if that is not null and exists, and then the `TICKREEL_*` environment
 * variables. The program's arguments are never read. The call waits while it reads the config file and the key file.
 *
 * On an error `*host` is null, and the game can run on without recording.
 */
TickreelStatus tickreel_host_open(const char *config_file,
                                  const char *const *defaults,
                                  size_t default_count,
                                  struct TickreelHost **host);

/**
 * Acts on one line of the host's JSON, such as a "header", "join", "chat", "ban" or "console" line, as
 * docs/any-language.md lists them. It never waits, but it allocates.
 *
 * Each `?` in `json` that is not inside a string stands for the next of `texts`, which is put there as a JSON string,
 * or as null if it is null. Give every name and message of a player's in this way, so that it stays text:
 *
 * ```c
 * const char *texts[] = {id, name};
 * tickreel_host_send(host, "{\"type\":\"join\",\"id\":?,\"name\":?}", texts, 2);
 * ```
 *
 * `texts` may be null if `text_count` is 0. A line that is skipped is an error here, and gets an "error" answer too. If
 * a line names a tick far ahead of the current one, it and the lines after it wait for the next tick, and only an answer
 * can report a fault in them.
 */
TickreelStatus tickreel_host_send(struct TickreelHost *host,
                                  const char *json,
                                  const char *const *texts,
                                  size_t text_count);

/**
 * Does the host's chores, and gives its next answer: a JSON object such as "evidence", "reply" or "trouble", as
 * docs/any-language.md lists them. Returns `TICKREEL_NONE` if there is none.
 *
 * Call it until then once a frame, or at least a few times a second, also while the server does not tick, and after
 * closing. `*answer` is valid until the next call on this host. It never waits, and allocates only for an answer.
 */
TickreelStatus tickreel_host_poll(struct TickreelHost *host, const char **answer);

/**
 * Seals every file, cutting post-rolls short, and ends the host's threads. Poll afterwards for the last evidence.
 *
 * It waits for the disk, for up to 10 seconds. If a hung disk still holds a thread then, it returns
 * `TICKREEL_ERROR_IO`, and the library must not be unloaded.
 */
TickreelStatus tickreel_host_close(struct TickreelHost *host);

/**
 * Frees a host. A null host is ignored.
 *
 * An open host is closed first, which waits as `tickreel_host_close` does, but gives neither the last evidence nor
 * whether the library may be unloaded.
 */
void tickreel_host_free(struct TickreelHost *host);

/**
 * Declares a channel, after the "header" line. The same arguments give the same channel again.
 *
 * `audience` says who may see the channel, such as "staff"; null means everyone. `schema` is a label for the payloads'
 * layout, such as "my-game.move/2"; it may be null, and must be for positions.
 */
TickreelStatus tickreel_host_channel(struct TickreelHost *host,
                                     const char *name,
                                     TickreelEncoding encoding,
                                     const char *audience,
                                     const char *schema,
                                     TickreelChannel *channel);

/**
 * Begins a tick, which may be up to 2^53. Ticks may skip, and the same number again continues the same tick. A lower tick
 * than the last is late, or a restart of the game's counter, as docs/operating.md says.
 *
 * If this returns `TICKREEL_KEYFRAME_DUE`, give the game's whole state with `tickreel_host_keyframe_part` next. A
 * keyframe stays due until one is given, and a game without keyframes can ignore that.
 */
TickreelStatus tickreel_host_tick(struct TickreelHost *host,
                                  uint64_t tick);

/**
 * Adds a part to the current tick's keyframe: the state before any of this tick's records. A keyframe may be given
 * though none is due. All its parts must come before the tick's records and lines.
 *
 * `flags` is 0 or `TICKREEL_KEYFRAME_RESET`. If one part's arguments are refused, the whole keyframe is left out, and so
 * is one that is too large, which gives a "trouble" answer. If a part comes late, the demo notes a gap unless the
 * keyframe is no reset and none of its parts came in time.
 */
TickreelStatus tickreel_host_keyframe_part(struct TickreelHost *host,
                                           TickreelChannel channel,
                                           const void *data,
                                           size_t size,
                                           uint32_t flags);

/**
 * Records a payload on the current tick, of at most the setting `record_kib`. `data` may be null if `size` is 0. If the
 * record is refused, the demo notes a gap.
 */
TickreelStatus tickreel_host_record(struct TickreelHost *host, TickreelChannel channel, const void *data, size_t size);

/**
 * Records where everyone is on the current tick, so that the desk can draw the match from above. The channel is
 * declared with `TICKREEL_ENCODING_POSITIONS`. List everyone who is to be shown, each time.
 *
 * A position that cannot be stored, such as one with NaN, gives a "trouble" answer, and the others are recorded. A text
 * that is not UTF-8 is repaired, which allocates.
 */
TickreelStatus tickreel_host_positions(struct TickreelHost *host,
                                       TickreelChannel channel,
                                       const struct TickreelPosition *positions,
                                       size_t count);

/**
 * Calls `callback` on this thread with each line that any host has logged since the last call, or with the oldest 4,096.
 * Call it once a frame or once a second, and after closing a host. Up to 4 MiB of lines wait; beyond that, a line says
 * how many were dropped.
 */
TickreelStatus tickreel_poll_log(TickreelLogCallback callback,
                                 void *user);

/**
 * Opens a demo with the later parts of its match, or a case's export (a zip). A match that is still being recorded opens
 * as far as it has got. The player starts at the first tick, at speed 1. On an error `*player` is null.
 */
TickreelStatus tickreel_player_open(const char *path,
                                    struct TickreelPlayer **player);

/**
 * Gives what the demo says of itself, as the JSON object of `tickreel info --json`: its game, build, map, players, marks,
 * gaps and channels. The first call reads the whole demo. `*json` is valid until the player is freed.
 */
TickreelStatus tickreel_player_info(struct TickreelPlayer *player,
                                    const char **json);

/**
 * Lets `seconds` of real time pass, which makes events due. Call it once a frame.
 */
TickreelStatus tickreel_player_advance(struct TickreelPlayer *player, double seconds);

/**
 * Goes to the state after `tick`, clamped to the demo's ticks, also while paused. The events that follow lead to exactly
 * the state that playing from the start gives, and end in `TICKREEL_EVENT_SEEKED`.
 */
TickreelStatus tickreel_player_seek(struct TickreelPlayer *player,
                                    uint64_t tick);

/**
 * Sets the speed: 0 pauses, and any higher speed plays, clamped between 0.25 and 8.
 */
TickreelStatus tickreel_player_set_speed(struct TickreelPlayer *player, double speed);

/**
 * Gives the next event that is due, or returns `TICKREEL_NONE`. Call it until then after each advance or seek. It may read
 * the file. `*event` and all that it points to are valid until this is called again, or the player is freed.
 *
 * Bytes that fail their hash are never given out: the call fails, and there are no further events until a seek.
 */
TickreelStatus tickreel_player_next_event(struct TickreelPlayer *player,
                                          const struct TickreelEvent **event);

/**
 * Says where the player is now. `*playback` is valid until this is called again, or the player is freed.
 */
TickreelStatus tickreel_player_playback(struct TickreelPlayer *player, const struct TickreelPlayback **playback);

/**
 * Frees a player, and closes its files. A null player is ignored.
 */
void tickreel_player_free(struct TickreelPlayer *player);

/**
 * The message of the last error on the calling thread, on one line; empty if there was none. It is never null, and
 * stays as it is until another call fails on this thread.
 */
const char *tickreel_last_error(void);

/**
 * Checks every byte of what `tickreel_player_open` would open at `path`. It takes a while, so call it off the thread that
 * draws. It succeeds whatever the verdict is; on an error, such as a file that cannot be read, `*report` is null.
 *
 * If `path` is a later part of a match, the verdict is on that part and those after it, while the command checks the
 * earlier ones too. Name the first part for a verdict on the whole match.
 *
 * `public_key` and `evidence` are the texts of the server's public key and of filed evidence, from a source that the user
 * trusts. A host's whole "evidence" answer will do for `evidence`. Either may be null.
 * With neither, a whole demo shows only that it has not been damaged.
 */
TickreelStatus tickreel_verify(const char *path,
                               const char *public_key,
                               const char *evidence,
                               const struct TickreelReport **report);

/**
 * Frees a report. A null report is ignored.
 */
void tickreel_report_free(const struct TickreelReport *report);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* TICKREEL_H */
