"""Check that verify.py agrees with the golden files, and that it can fail. Needs msgpack and cryptography."""

import json
import sys
from pathlib import Path

sys.dont_write_bytecode = True  # Ahead of the import, so that it leaves no __pycache__.
from verify import CHUNK, MAGIC, SYNC, Demo, H, varint, verify

GOLDEN = Path(__file__).parent / "v1"
results: list[bool] = []


def read(name: str) -> bytes:
    return (GOLDEN / name).read_bytes()


def check(what: str, found: object, wanted: object) -> None:
    results.append(found == wanted)
    if found != wanted:
        print(f"{what}: found {found}, wanted {wanted}", file=sys.stderr)


public_key = read("server.key.pub")
for case in map(json.loads, read("expected.jsonl").splitlines()):
    name, final = case["demo"], case.get("final_hash")
    data, wanted, key = read(name), (case["verdict"], final), public_key if case.get("keyed") else None
    check(name, verify(data)[:2], wanted)
    check(f"{name} with its hash and key", verify(data, expect=final, key=key)[:2], wanted)
    for evidence in case.get("evidence", []):
        check(f"{name} with {evidence}", verify(data, evidence=read(evidence), key=key)[:2], wanted)
    if case["verdict"] == "damaged":
        continue
    failed, foreign = ("failed", final), "plain.json" if key else "keyed.json"
    check(f"{name} with a wrong hash", verify(data, expect="00" * 32)[:2], failed)
    check(f"{name} with {foreign}", verify(data, evidence=read(foreign))[:2], failed)
    check(f"{name} with a key that did not sign it", verify(data, key=b"11" * 32 if key else public_key)[:2], failed)

# Evidence of the right recording, so that only the chain or the signature can refuse it.
for name in ("clip.reel", "unfinished.reel", "recovered.reel"):
    check(f"{name} with keyed.json", verify(read(name), evidence=read("keyed.json")).verdict, "failed")
forged = json.dumps(json.loads(read("keyed.json")) | {"path": "other.reel"}).encode()
check("keyed.reel with edited evidence", verify(read("keyed.reel"), evidence=forged).verdict, "failed")

for name in ("keyed.reel", "cut.reel"):
    data = read(name)
    for at in range(len(data)):
        flipped = data[:at] + bytes([data[at] ^ 1 << at % 8]) + data[at + 1 :]
        check(
            f"{name} with a bit of byte {at} flipped",
            verify(flipped).verdict,
            "damaged" if at >= len(MAGIC) else "refused",
        )


def with_wrong_bulk(wall_ms: int) -> bytes:
    """An unsealed demo whose only chunk passes its check, though its bulk stream is not the one that it names."""
    plain = read("plain.reel")
    header, root = plain[: 16 + (int.from_bytes(plain[10:14], "little") & 0x0FFFFFFF)], Demo(plain).root
    fields, hashed = b"\1" + SYNC + root + varint(wall_ms) + b"\0\0", b"\5\1m\1" + H("bulk", b"a")
    link = H("link", root, root, fields, b"", H("section", hashed))
    body = fields + b"\1\0" + hashed + b"b" + H("check", link, b"")[:4]
    word = (CHUNK << 28 | len(body)).to_bytes(4, "little")
    return header + word + H("block", word)[:2] + body


by_chance = next(data for data in map(with_wrong_bulk, range(9999)) if data[-1] == 0 and data[-2] != 0)
check("a bad chunk whose check ends in zero", verify(by_chance).verdict, "damaged")
check("that chunk, torn", verify(by_chance[:-2] + b"\0\0").verdict, "unfinished")

for folder in (GOLDEN.parent / "v2" / name for name in ("moments", "edges")):
    for case in map(json.loads, (folder / "expected.jsonl").read_text().splitlines()):
        filed = (folder / case["evidence"]).read_bytes() if "evidence" in case else None
        result = verify((folder / case["demo"]).read_bytes(), evidence=filed)
        found = {
            "verdict": result.verdict,
            "later_part": result.later_part and [result.later_part.number, result.later_part.match_first_tick],
            "moment": result.moment and list(result.moment),
            "shows_moment": result.shows_moment,
        }
        for fact in found.keys() & case.keys():
            check(f"{case}: {fact}", found[fact], case[fact])

print(f"{sum(results)} of {len(results)} checks hold")
sys.exit(0 if all(results) else 1)
