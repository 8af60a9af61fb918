"""Verify a ledger against the demos beside it. Written from the section "Ledger" of docs/format.md.

Left out: keys of small order, and the full shape of a demo's name, of which only the folder and the ending are checked.
"""

import argparse
import hashlib
import json
import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
from verify import Demo, H, varint

Line = dict[str, Any]

EVENTS = {"sealed": 1, "unfinished": 2, "deleted": 3}
VERSION_2_FIELDS = ("content_hash", "by", "note")
LINE_BYTES_MAX = 4096
NO_LINE = "00" * 32


@dataclass
class Report:
    lines: int = 0
    damaged_line: int | None = None
    is_untrusted: bool = False
    lacks_expected: bool = False
    rewritten: list[str] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)
    vanished: list[str] = field(default_factory=list)
    deleted: list[str] = field(default_factory=list)
    size_only: list[str] = field(default_factory=list)

    def verdict(self) -> str:
        if self.damaged_line is not None:
            return "damaged"
        fails_check = self.lines == 0 or self.is_untrusted or self.lacks_expected
        return "failed" if fails_check or self.rewritten or self.changed or self.vanished else "whole"


def line_hash(line: Line) -> bytes:
    def text(name: str) -> bytes:
        return str.encode(line.get(name) or "")

    def digest(name: str) -> bytes:
        return bytes.fromhex(line.get(name) or "")

    parts = [varint(line["version"]), varint(line["number"]), text("server"), text("time")]
    parts += [varint(EVENTS[line["event"]]), text("file"), varint(line["bytes"]), digest("final_hash"), text("reason")]
    parts += [digest("previous"), text("signer")]
    if line["version"] == 2:
        parts += [digest("content_hash"), text("by"), text("note")]
    return H("ledger", *parts)


def parse(text: bytes) -> Line | None:
    """The line, or None unless it is sound by itself."""
    try:
        line: Line = {name: value for name, value in json.loads(text).items() if value is not None}
        if line["version"] == 1:
            line = {name: value for name, value in line.items() if name not in VERSION_2_FIELDS}
        for name in line.keys() & {"final_hash", "content_hash", "previous", "hash", "signer"}:
            line[name] = line[name].lower()
        if "signer" in line or "signature" in line:
            key = Ed25519PublicKey.from_public_bytes(bytes.fromhex(line["signer"]))
            key.verify(bytes.fromhex(line["signature"]), line_hash(line))
        is_sound = (
            len(text) <= LINE_BYTES_MAX
            and line["version"] in (1, 2)
            and re.fullmatch(r"(matches|clips|evidence)/[^/\\]+\.reel", line["file"])
            and line["hash"] == line_hash(line).hex()
            and ("final_hash" in line) == (line["event"] == "sealed")
            and ("content_hash" in line) == (line["event"] == "unfinished" and line["version"] == 2)
        )
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError, InvalidSignature):
        return None
    return line if is_sound else None


def is_torn(unended: bytes) -> bool:
    """Whether the bytes after the last line break are the start of a line, which zeros may follow."""
    written = unended.split(b"\0")[0].strip()
    outside_strings = re.sub(rb'"(\\.|[^"\\])*("|\\?$)', b"", written)
    is_open = written.startswith(b"{") and outside_strings.count(b"{") > outside_strings.count(b"}")
    return len(unended) <= LINE_BYTES_MAX and (is_open or not written)


def read(ledger: Path) -> Iterator[tuple[int, Line | None]]:
    texts = ledger.read_bytes().split(b"\n")
    if is_torn(texts[-1]):
        texts.pop()
    for number, text in enumerate(texts, 1):
        if text.strip():
            yield number, parse(text)


def is_trusted(line: Line, keys: Sequence[str]) -> bool:
    return not keys or line.get("signer") in keys


def fits(demo: Path, entry: Line) -> bool:
    if not demo.is_file() or demo.stat().st_size != entry["bytes"]:
        return False
    if "content_hash" in entry:
        return bool(hashlib.sha256(demo.read_bytes()).hexdigest() == entry["content_hash"])
    if "final_hash" in entry:
        found = Demo(demo.read_bytes())
        withholds = any(chunk.is_stub or chunk.withheld for chunk in found.chunks)
        return bool(found.final.hex() == entry["final_hash"] and not withholds)
    return True


def verify_ledger(ledger: Path, keys: Sequence[str] = (), expect: str | None = None) -> Report:
    """`keys` and `expect` are lower-case hex digits."""
    report = Report(lacks_expected=expect is not None)
    entries: dict[str, list[Line]] = {}
    next_place = (1, NO_LINE)
    for number, line in read(ledger):
        if line is None or (line["number"], line["previous"]) != next_place:
            report.damaged_line = report.damaged_line or number
        if line is None:
            continue
        next_place = (line["number"] + 1, line["hash"])
        report.lines += 1
        report.is_untrusted |= not is_trusted(line, keys)
        report.lacks_expected &= line["hash"] != expect
        if line["event"] != "deleted":
            entries.setdefault(line["file"], []).append(line)

    deletions: dict[str, list[Line]] = {}
    for other in ledger.parent.glob("*.ledger"):
        for _, line in read(other):
            if line is not None and line["event"] == "deleted" and is_trusted(line, keys):
                deletions.setdefault(line["file"], []).append(line)

    for file, lines in sorted(entries.items()):
        if any(len({it[name] for it in lines if name in it}) > 1 for name in ("bytes", "final_hash", "content_hash")):
            report.rewritten.append(file)
        demo = ledger.absolute().parent.parent / file
        if not demo.exists():
            needs_signature = any("signer" in line for line in lines)
            is_excused = any("signer" in line or not needs_signature for line in deletions.get(file, []))
            (report.deleted if is_excused else report.vanished).append(file)
        elif not all(fits(demo, line) for line in lines):
            report.changed.append(file)
        elif not lines[0].keys() & {"final_hash", "content_hash"}:
            report.size_only.append(file)
    return report


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ledger", type=Path)
    parser.add_argument("--expect", type=str.lower)
    parser.add_argument("--public-key", type=Path, action="append", default=[])
    args = parser.parse_args()
    keys = [path.read_text().split(":")[-1].strip().lower() for path in args.public_key]
    report = verify_ledger(args.ledger, keys, args.expect)
    print(json.dumps({"verdict": report.verdict(), **vars(report)}))
    sys.exit(0 if report.verdict() == "whole" else 1)


if __name__ == "__main__":
    main()
