/* The C side of the benchmark in tick.rs, which has the same loop in Rust. */

#include <tickreel.h>

enum { RECORDS_PER_TICK = 32, RECORD_BYTES = 48, KEYFRAME_BYTES = 8192, NOISE_SPAN = 60000 };

static TickreelHost *host;
static TickreelChannel world;

int bench_open(const char *dir_setting) {
    const char *header = "{\"type\":\"header\",\"game\":\"bench\",\"map\":\"none\",\"tick_rate\":64}";
    return tickreel_host_open(NULL, &dir_setting, 1, &host) | tickreel_host_send(host, header, NULL, 0) |
           tickreel_host_channel(host, "world", TICKREEL_ENCODING_BYTES, NULL, NULL, &world);
}

void bench_ticks(uint64_t first, uint64_t count, const uint8_t *noise, int polls) {
    const char *answer = NULL;
    for (uint64_t tick = first; tick < first + count; tick++) {
        if (tickreel_host_tick(host, tick) == TICKREEL_KEYFRAME_DUE) {
            tickreel_host_keyframe_part(host, world, noise, KEYFRAME_BYTES, 0);
        }
        for (uint64_t number = 0; number < RECORDS_PER_TICK; number++) {
            tickreel_host_record(host, world, noise + (tick * 31 + number * 997) % NOISE_SPAN, RECORD_BYTES);
        }
        while (polls && tickreel_host_poll(host, &answer) == TICKREEL_OK) {
        }
    }
}

void bench_close(void) { tickreel_host_free(host); }
