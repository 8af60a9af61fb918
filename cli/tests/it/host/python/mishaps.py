"""Plays the example server's game without pauses, while a mishap befalls its host: `mishaps.py NAME [HOST ARGUMENTS]`."""

import itertools
import os
import signal
import sys
import threading
import time

import server

# More than a pipe holds, so that the backlog cannot clear while the host is stopped.
server.BACKLOG_BYTES_MAX = 1_100_000
replays = server.Replays(sys.argv[2:])
game = server.Game(replays)
assert replays.process
host = replays.process
ticks = itertools.count()


def fail_if_blocked() -> None:
    print("the game has blocked", file=sys.stderr, flush=True)
    host.kill()
    os._exit(99)


def play(count: int) -> None:
    for _ in range(count):
        game.play(next(ticks))


def catch_up() -> None:
    while replays.written_bytes < replays.queued_bytes:
        time.sleep(0.001)


def stall_until_ticks_are_dropped() -> None:
    play(70)
    catch_up()
    host.send_signal(signal.SIGSTOP)
    os.waitpid(host.pid, os.WUNTRACED)
    while not replays.is_dropping:
        play(1)
    queued_bytes = replays.queued_bytes
    play(100)
    # Only each tick's number and its gap are queued.
    assert replays.queued_bytes - queued_bytes < 100 * 80


def resume() -> None:
    host.send_signal(signal.SIGCONT)
    catch_up()


def stall() -> int:
    stall_until_ticks_are_dropped()
    tick = next(ticks)
    game.join(tick, "account-3", "Trudy")
    game.ban(tick, "account-3", "during the stall")
    game.play(tick)
    resume()
    play(20)
    return game.finish(100)


def stall_until_the_last_tick() -> int:
    stall_until_ticks_are_dropped()
    resume()
    return game.finish(100)


def stall_for_good() -> int:
    stall_until_ticks_are_dropped()
    while replays.is_on:
        game.join(next(ticks), "account-3", "Trudy")
        play(1)
    queued_bytes = replays.queued_bytes
    game.ban(next(ticks), "account-3", "during the stall")
    play(100)
    assert replays.queued_bytes == queued_bytes
    assert queued_bytes - replays.written_bytes < 2 * server.BACKLOG_BYTES_MAX + 1000
    exit_code = game.finish(0)
    assert host.wait() == -signal.SIGKILL
    return exit_code


def death() -> int:
    play(10)
    host.kill()
    host.wait()
    play(10_000)
    assert replays.queued_bytes < 10_000
    return game.finish()


watchdog = threading.Timer(120, fail_if_blocked)
watchdog.daemon = True
watchdog.start()
try:
    mishaps = {each.__name__: each for each in (stall, stall_until_the_last_tick, stall_for_good, death)}
    exit_code = mishaps[sys.argv[1]]()
finally:
    host.kill()
# An exception exits with 1 too, so the test looks for this line.
print("the game has ended", file=sys.stderr)
sys.exit(exit_code)
