#!/usr/bin/env python3
"""A tiny game server that records through `tickreel host`, bans a cheater and prints the evidence.

    python3 examples/python/server.py [--config FILE] [--replay-* ...]

Its arguments are passed on. `tickreel` must be on the PATH.
"""

import json
import queue
import subprocess
import sys
import threading
import time

TICK_RATE = 30
MATCH_TICKS = 3 * TICK_RATE
SPEED_LIMIT = 2


class Replays:
    """The game's end of `tickreel host`. Once it has started, nothing that happens to it stops the game."""

    def __init__(self, args):
        self.process = subprocess.Popen(["tickreel", "host", *args], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.unsent = []
        self.received = queue.SimpleQueue()
        self.reader = threading.Thread(target=self.read, daemon=True)
        self.reader.start()

    def read(self):
        for line in self.process.stdout:
            self.received.put(json.loads(line))

    def send(self, **line):
        self.unsent.append(json.dumps(line) + "\n")

    def flush(self):
        """Writes a whole tick at once."""
        lines, self.unsent = self.unsent, []
        try:
            self.process.stdin.write("".join(lines).encode())
            self.process.stdin.flush()
        except OSError:
            pass  # The recorder is gone, and has said why. The game goes on.

    def answers(self):
        """What has arrived so far, without waiting."""
        while not self.received.empty():
            yield self.received.get()

    def close(self):
        """Ends the input, which seals every file, and waits for the last answers."""
        self.flush()
        try:
            self.process.stdin.close()
        except OSError:
            pass
        self.reader.join()
        return self.process.wait()


class Game:
    def __init__(self, replays):
        self.replays = replays
        self.positions = {}
        self.wants_keyframe = True
        self.problems = 0
        replays.send(type="header", game="footrace", map="straight", tick_rate=TICK_RATE)

    def join(self, player, name):
        self.positions[player] = 0
        self.replays.send(type="join", id=player, name=name)
        self.replays.send(type="chat", id=player, text="good luck")

    def play(self, tick):
        self.take_answers()
        self.replays.send(type="tick", tick=tick)
        # A keyframe is the state before the tick, so it comes before all else that happens in it.
        if self.wants_keyframe:
            self.replays.send(tick=tick, channel="world", json=self.positions, keyframe=True)
            self.wants_keyframe = False
        if tick == 0:
            self.join("account-1", "Ada")
            self.join("account-2", "Mallory")

        for player in list(self.positions):
            step = 9 if player == "account-2" and tick >= 2 * TICK_RATE else 1
            self.positions[player] += step
            self.replays.send(tick=tick, channel="moves", json={"player": player, "step": step})
            if step > SPEED_LIMIT:
                self.ban(player, f"moved {step} in one tick", ban_id=f"ban-{tick}")
        self.replays.flush()

    def ban(self, player, reason, ban_id):
        self.replays.send(type="ban", hold=ban_id, subject=player, reason=reason, request=ban_id)
        self.replays.send(type="leave", id=player, reason="banned")
        del self.positions[player]

    def take_answers(self):
        for answer in self.replays.answers():
            if answer["type"] == "keyframe":
                self.wants_keyframe = True
            elif answer["type"] == "evidence":
                # A real server files this with the ban that answer["request"] names.
                print(json.dumps(answer["evidence"], indent=2), flush=True)
            elif answer["type"] == "clip_failed":
                print(f"{answer['request']} has no evidence: {answer['message']!r}", file=sys.stderr)
            elif answer["type"] in ("error", "trouble"):
                # The recorder logs these too. A real server would alert its operator.
                self.problems += 1


def main():
    replays = Replays(sys.argv[1:])
    game = Game(replays)
    start = time.monotonic()
    for tick in range(MATCH_TICKS):
        time.sleep(max(0, start + tick / TICK_RATE - time.monotonic()))
        game.play(tick)
    status = replays.close()
    game.take_answers()
    if game.problems:
        print(f"the recorder reported {game.problems} problem(s)", file=sys.stderr)
    return status


if __name__ == "__main__":
    sys.exit(main())
