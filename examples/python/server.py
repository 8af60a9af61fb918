#!/usr/bin/env python3
"""A tiny game server that records through `tickreel host`, bans a cheater and prints the evidence.

    python3 examples/python/server.py [--config FILE] [--replay-* ...]

Its arguments are passed on. `tickreel` must be on the PATH. The match is played whatever happens to the recorder, and
the exit code is 1 if any of it may be missing from the demo.
"""

from __future__ import annotations

import contextlib
import json
import queue
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from typing import IO, Any

TICK_RATE = 30
MATCH_TICKS = 3 * TICK_RATE
SPEED_LIMIT = 2

# Ticks are dropped while more than this waits for the host. That is about a minute of 64 players' moves.
BACKLOG_BYTES_MAX = 8 << 20
# A keyframe cannot make up for these lines, so they are sent even from a dropped tick.
VITAL_TYPES = ("tick", "gap", "header", "map", "join", "leave", "ban")
# The host takes up to 10 seconds to seal its files, and 5 to answer.
CLOSE_SECONDS = 20


class Replays:
    """The game's end of `tickreel host`. Threads do all reading and writing, so only `close` waits for the host."""

    def __init__(self, args: list[str]) -> None:
        self.problems = 0
        self.wants_keyframe = True
        self.needs_reset = False
        self.is_dropping = False
        self.dropped_lines = 0
        self.is_on = True
        self.tick_lines: list[str] = []
        self.outbox: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self.inbox: queue.SimpleQueue[dict[str, Any]] = queue.SimpleQueue()
        # Each count is changed by one thread only, so neither needs a lock.
        self.queued_bytes = 0
        self.written_bytes = 0
        self.process: subprocess.Popen[bytes] | None = None
        try:
            self.process = subprocess.Popen(["tickreel", "host", *args], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        except OSError as error:
            self.give_up(f"cannot start tickreel: {error}")
            return
        self.reader = threading.Thread(target=self.read, args=[self.process.stdout], daemon=True)
        self.reader.start()
        threading.Thread(target=self.write, args=[self.process.stdin], daemon=True).start()

    def read(self, pipe: IO[bytes]) -> None:
        for line in pipe:
            if line.endswith(b"\n"):  # A host that is killed may leave half a line.
                self.inbox.put(json.loads(line))

    def write(self, pipe: IO[bytes]) -> None:
        # Python ignores SIGPIPE, so writing to a dead host raises an error. `begin_tick` reports the death.
        with contextlib.suppress(OSError), pipe:
            while (lines := self.outbox.get()) is not None:
                pipe.write(lines)
                pipe.flush()
                self.written_bytes += len(lines)

    def begin_tick(self, tick: int) -> None:
        """Decides whether to record this tick. A tick is dropped whole, so the host never gets half a keyframe."""
        backlog_bytes = self.queued_bytes - self.written_bytes
        if self.process and self.process.poll() is not None:
            self.give_up(f"tickreel host has exited with {self.process.returncode}")
        elif self.is_dropping and backlog_bytes > 2 * BACKLOG_BYTES_MAX:
            self.give_up("tickreel host is too far behind")
        elif self.is_dropping and backlog_bytes == 0:
            self.is_dropping = False
            # The moves that were sent no longer lead to the game's state.
            self.wants_keyframe = self.needs_reset = True
        elif self.is_on and not self.is_dropping and backlog_bytes > BACKLOG_BYTES_MAX:
            self.warn(f"tickreel host is not reading, so ticks are dropped from {tick} on")
            self.is_dropping = True
        self.send(type="tick", tick=tick)

    def send(self, **line: object) -> None:
        if self.is_dropping and line.get("type") not in VITAL_TYPES:
            self.dropped_lines += 1
        elif self.is_on:
            self.tick_lines.append(json.dumps(line) + "\n")

    def end_tick(self) -> None:
        if self.dropped_lines:
            # Otherwise the demo would look as if nothing had happened on this tick, and pass for complete.
            self.send(type="gap", records_lost=self.dropped_lines)
            self.dropped_lines = 0
        lines = "".join(self.tick_lines).encode()
        self.tick_lines.clear()
        if lines:
            self.queued_bytes += len(lines)
            self.outbox.put(lines)

    def answers(self) -> Iterator[dict[str, Any]]:
        """What has arrived so far, without waiting."""
        for _ in range(self.inbox.qsize()):
            yield self.inbox.get()

    def close(self, seconds: float = CLOSE_SECONDS) -> None:
        """Ends the input, which seals every file, and waits for the last answers."""
        self.end_tick()
        self.outbox.put(None)
        if self.process:
            try:
                if self.process.wait(seconds) != 0 or self.written_bytes < self.queued_bytes:
                    self.give_up(f"tickreel host has exited with {self.process.returncode}")
                self.reader.join()
            except subprocess.TimeoutExpired:
                # A host that outlived the game would seal the little that it has got as if that were all.
                self.process.kill()
                self.warn("tickreel host did not finish and was killed, so its demo is unfinished")

    def give_up(self, cause: str) -> None:
        if self.is_on:
            self.is_on = False
            self.warn(f"{cause}; nothing more is recorded")

    def warn(self, message: str) -> None:
        """A real server would alert its operator."""
        self.problems += 1
        print(f"warning: {message}", file=sys.stderr)


class Game:
    def __init__(self, replays: Replays) -> None:
        self.replays = replays
        self.positions: dict[str, int] = {}
        self.bans_without_evidence: set[str] = set()
        replays.send(type="header", game="footrace", map="straight", tick_rate=TICK_RATE)

    def join(self, tick: int, player: str, name: str) -> None:
        self.positions[player] = 0
        self.replays.send(type="join", tick=tick, id=player, name=name)
        self.replays.send(type="chat", id=player, text="good luck")

    def play(self, tick: int) -> None:
        self.take_answers()
        self.replays.begin_tick(tick)
        # A keyframe is the state before the tick, so it comes before all else that happens in it.
        if self.replays.wants_keyframe:
            reset = self.replays.needs_reset
            self.replays.send(tick=tick, channel="world", json=self.positions, keyframe=True, reset=reset)
            self.replays.wants_keyframe = self.replays.needs_reset = False
        if tick == 0:
            self.join(tick, "account-1", "Ada")
            self.join(tick, "account-2", "Mallory")

        for player in list(self.positions):
            step = 9 if player == "account-2" and tick >= 2 * TICK_RATE else 1
            self.positions[player] += step
            self.replays.send(tick=tick, channel="moves", json={"player": player, "step": step})
            if step > SPEED_LIMIT:
                self.ban(tick, player, f"moved {step} in one tick")
        self.replays.end_tick()

    def ban(self, tick: int, player: str, reason: str) -> None:
        ban_id = f"ban-{tick}"
        self.bans_without_evidence.add(ban_id)
        self.replays.send(type="ban", tick=tick, hold=ban_id, subject=player, reason=reason, request=ban_id)
        self.replays.send(type="leave", tick=tick, id=player, reason="banned")
        del self.positions[player]

    def take_answers(self) -> None:
        for answer in self.replays.answers():
            if answer["type"] == "keyframe":
                self.replays.wants_keyframe = True
            elif answer["type"] == "evidence":
                # A real server files this with the ban that answer["request"] names.
                self.bans_without_evidence.discard(answer["request"])
                print(json.dumps(answer["evidence"], indent=2), flush=True)
            elif answer["type"] in ("error", "trouble", "clip_failed", "dropped"):
                self.replays.problems += 1  # The host has logged the cause.

    def finish(self, seconds: float = CLOSE_SECONDS) -> int:
        """Stops recording, and gives the exit code."""
        self.replays.close(seconds)
        self.take_answers()
        for ban_id in sorted(self.bans_without_evidence):
            self.replays.warn(f"{ban_id} has no evidence")
        return 1 if self.replays.problems else 0


def main() -> int:
    game = Game(Replays(sys.argv[1:]))
    start = time.monotonic()
    try:
        for tick in range(MATCH_TICKS):
            time.sleep(max(0, start + tick / TICK_RATE - time.monotonic()))
            game.play(tick)
    finally:
        exit_code = game.finish()
    return exit_code


if __name__ == "__main__":
    sys.exit(main())
