"""Verify one .reel file by the rules of docs/format.md. It neither decompresses nor decodes records.

Also left out: tags, ledgers, joining parts, limits inside a block, small-order keys, comments and UTF-16 in key and
evidence files, unused header fields, and the rules of form for flags, tick order, gaps, audiences, withholding, texts
and where a dictionary stands. It finds a part mark only in a seal.
"""

import argparse
import hashlib
import io
import json
import re
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import msgpack  # type: ignore[import-untyped]
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

MAGIC = b"\x89REEL\r\n\x1a\x01\x00"  # With the version.
SYNC = b"\xf5tickrl\x9a"
HEADER, CHUNK, STUB, SEAL, BREAK, DICTIONARY = range(1, 7)
MIB = 1 << 20
BODY_BYTES_MAX = {HEADER: MIB + 4, CHUNK: 160 * MIB, STUB: 160 * MIB, SEAL: 64 * MIB, BREAK: 4, DICTIONARY: 65 * MIB}
STARTS, KEYFRAME, RESET, CONTINUES, GAPS, NAMES = (1 << bit for bit in range(6))
CLIP = 2  # A seal's reason.
PART_LABEL = re.compile(rb"part ([1-9]\d*) starts on tick (0|[1-9]\d*), and its match on tick (0|[1-9]\d*)")
ERRORS = (ValueError, LookupError, TypeError, AttributeError, InvalidSignature)


def need(holds: object, rule: str) -> None:
    if not holds:
        raise ValueError(rule)


def varint(n: int) -> bytes:
    return bytes([n]) if n < 128 else bytes([n & 127 | 128]) + varint(n >> 7)


def sized(*parts: bytes) -> bytes:
    return b"".join(varint(len(part)) + part for part in parts)


def H(label: str, *parts: bytes) -> bytes:
    return hashlib.sha256(sized(b"tickreel/1/" + label.encode(), *parts)).digest()


def check_signature(signer: bytes, signature: bytes, message: bytes) -> None:
    """Raises unless both the signer and the signature are absent, or the signature is the signer's."""
    if signer or signature:
        Ed25519PublicKey.from_public_bytes(signer).verify(signature, message)


class Section(NamedTuple):
    audience: bytes
    digest: bytes
    is_withheld: bool
    has_right_bulk: bool


class Gap(NamedTuple):
    first: int
    length: int
    records: int
    cause: bytes


class Part(NamedTuple):
    """What a part mark says."""

    number: int
    first_tick: int
    match_first_tick: int


class Moment(NamedTuple):
    """What evidence is about."""

    tick: int
    is_named: bool
    subject: str | None


@dataclass
class Chunk:
    flags: int
    is_stub: bool
    breaks: int  # How many breaks come before it.
    dictionary_bytes: int  # The length of the dictionary block right before it.
    previous: bytes = b""
    link: bytes = b""
    wall_ms: int = 0
    first: int = 0
    last: int = 0
    size: int = 0
    lacks_dictionary: bool = False
    gaps: list[Gap] = field(default_factory=list)
    withheld: set[bytes] = field(default_factory=set)


class Reader(io.BytesIO):
    def take(self, n: int) -> bytes:
        need(n <= len(self.getvalue()) - self.tell(), "enough bytes")
        return self.read(n)

    def number(self, shift: int = 0) -> int:
        byte = self.take(1)[0]
        need((byte or not shift) and (shift < 63 or byte == 1), "shortest varint of 64 bits")
        return byte << shift if byte < 128 else (byte & 127) << shift | self.number(shift + 7)

    def section(self) -> Section:
        audience = self.take(self.number())
        start = self.tell()
        form = self.take(1)[0]
        if not form:
            return Section(audience, self.take(32), True, True)
        self.take(16 if audience else 0)  # The salt.
        lengths = 2 if form & 2 else 1  # A compressed stream has a decoded length ahead of its stored one.
        self.take([self.number() for _ in range(lengths)][-1])
        bulk = [self.number() for _ in range(lengths if form & 4 else 0)]
        bulk_digest = self.take(32 if bulk else 0)
        digest = H("section", self.getvalue()[start : self.tell()])
        return Section(audience, digest, False, not bulk or bulk_digest == H("bulk", self.take(bulk[-1])))


class Demo:
    """A file that has been read block by block. `verdict` says how that ended."""

    def __init__(self, data: bytes) -> None:
        self.id = self.root = self.signer = self.final = self.dictionary = b""
        self.chunks: list[Chunk] = []
        self.segments: list[list[Chunk]] = []
        self.parts: list[Part] = []
        self.finals: dict[int, bytes] = {}  # The final hash for each of the seal's reasons.
        self.reason = self.breaks = self.dictionary_bytes = 0
        self.is_block_checked = False  # Whether the current block is a chunk whose check holds.
        self.verdict = self.read(data) if data.startswith(MAGIC) else self.without_magic(data)

    @staticmethod
    def without_magic(data: bytes) -> str:
        written = data.rstrip(b"\0")
        return "unfinished" if written and MAGIC.startswith(written) else "refused"

    def read(self, data: bytes) -> str:
        end = len(MAGIC)
        try:
            while not self.final:  # Without a seal, this fails on a block that ends beyond the file.
                at = end
                end = at + 6
                self.is_block_checked = False
                kind, length = divmod(int.from_bytes(data[at : at + 4], "little"), 1 << 28)
                need(data[at + 4 : end] == H("block", data[at : at + 4])[:2], "block head")
                need(length <= BODY_BYTES_MAX[kind], "block length")
                end += length
                need(end <= len(data), "whole block")
                self.block(kind, data[at + 6 : end])
        except ERRORS:
            return "damaged" if any(data[end - 1 :]) or self.is_block_checked else "unfinished"
        if end < len(data):
            return "damaged"
        return "incomplete" if any(c.gaps or c.is_stub or c.withheld for c in self.chunks) else "whole"

    def block(self, kind: int, body: bytes) -> None:
        need((kind == HEADER) != bool(self.root), "one header, first")
        if kind == HEADER:
            header = msgpack.unpackb(body[:-4])
            self.root = H("root", MAGIC, body[:-4])
            self.id = bytes.fromhex(header["id"])
            self.signer = bytes.fromhex(header.get("signer") or "")
            need(body[-4:] == self.root[:4] and not header.get("requires"), "header")
        elif kind == BREAK:
            need(body == H("break", self.root)[:4] and self.chunks[-1].breaks == self.breaks, "break after a chunk")
            self.breaks += 1
        elif kind == DICTIONARY:
            self.dictionary = H("dictionary", body[:-4])
            self.dictionary_bytes = 6 + len(body)
            need(body[:9] == b"\0" + SYNC and body[-4:] == self.dictionary[:4], "dictionary")
        elif kind == SEAL:
            self.seal(Reader(body))
        else:
            self.chunk(Reader(body), is_stub=kind == STUB)

    def fields(self, r: Reader, is_stub: bool) -> Chunk:
        c = Chunk(r.take(1)[0], is_stub, self.breaks, self.dictionary_bytes)
        if c.flags & STARTS:
            need(r.take(8) == SYNC, "sync marker")
            c.previous = r.take(32)
            c.wall_ms = r.number()
            named = r.take(32 if c.flags & NAMES else 0)
            c.lacks_dictionary = not is_stub and named not in (b"", self.dictionary)
            c.first = r.number()
        else:
            need(self.chunks and not c.dictionary_bytes, "starts a segment")
            c.previous = self.chunks[-1].link
            c.first = self.chunks[-1].last + r.number()
        c.last = c.first + r.number()
        count = r.number() if c.flags & GAPS else 0
        c.gaps = [Gap(c.first + r.number(), r.number(), r.number(), r.take(1)) for _ in range(count)]
        return c

    def chunk(self, r: Reader, is_stub: bool) -> None:
        c = self.fields(r, is_stub)
        fields = r.getvalue()[: r.tell()]
        sections = [r.section() for _ in range(r.take(1)[0])]
        c.link = H("link", self.root, c.previous, fields, *(part for s in sections for part in (s.audience, s.digest)))
        tag = r.take(16 if self.signer else 0)
        signature = r.take(64 if self.signer and c.flags & STARTS else 0)
        need(r.read() == H("check", c.link, tag + signature)[:4], "check")
        self.is_block_checked = True
        need(all(section.has_right_bulk for section in sections), "bulk digests")
        if self.chunks:
            before = self.chunks[-1]
            need((c.previous != before.link) == (c.breaks > before.breaks) and c.first >= before.last, "chain or break")
        if c.flags & STARTS:
            check_signature(self.signer, signature, H("segment", self.root, c.link))
            self.segments.append([])
        c.withheld = {section.audience for section in sections if section.is_withheld}
        c.size = 6 + r.tell()
        self.dictionary_bytes = 0
        self.chunks.append(c)
        self.segments[-1].append(c)

    def seal(self, r: Reader) -> None:
        need(not (self.breaks or self.dictionary_bytes), "no break, and no dictionary before the seal")
        need(not any(c.lacks_dictionary for c in self.chunks), "every dictionary")
        reason = r.take(1)[0]
        index = [self.chunks[0].previous if self.chunks else self.root]
        need(r.take(32) == index[0] and r.number() == len(self.segments), "start link and segments")
        texts: list[bytes] = []
        tick = 0
        for segment in self.segments:  # A value has one spelling, so the index can be built and compared as bytes.
            entry, of_this_copy = index_entry(segment, tick)
            need(r.take(len(entry + of_this_copy)) == entry + of_this_copy, "index")
            index += [entry, r.take(32) if segment[0].is_stub else H("marks", self.marks(r, texts))]
            tick = segment[-1].last
        self.finals = {n: H("final", self.root, bytes([n]), H("index", *index)) for n in (1, 2, 3, 4)}
        check_signature(self.signer, r.take(64 if self.signer else 0), H("seal", self.root, self.finals[reason]))
        body = r.getvalue()[: r.tell()]
        need(r.read() == H("seal-check", self.root, body)[:4] + (len(body) + 18).to_bytes(4, "little") + b"SEAL", "end")
        self.reason = reason
        self.final = self.finals[reason]

    def marks(self, r: Reader, texts: list[bytes]) -> bytes:
        """Reads a segment's marks from the seal, notes part marks, and gives them all written out in full."""

        def text() -> bytes:
            repeat = r.number()
            if not repeat:
                texts.append(r.take(r.number()))
            return texts[repeat - 1]  # For 0, that is the text just read.

        full = b""
        for _ in range(r.number()):
            full += varint(r.number())
            kind, label, subject = (text() for _ in range(3))
            full += sized(kind, label, subject)
            if kind == b"tickreel.part" and not subject and (part := PART_LABEL.fullmatch(label)):
                self.parts.append(Part(*map(int, part.groups())))
        return full

    def later_part(self) -> Part | None:
        """Which part of its match this file is, if it says that it is not the first."""
        part = min((part for part in self.parts if part.first_tick == self.chunks[0].first), default=None)
        return part if part and part.number > 1 and self.reason != CLIP else None

    def withholds(self, tick: int) -> bool:
        """Whether a segment of stubs has this tick or, if no segment has it, stands next to it."""
        near = [s for s in self.segments if s[0].first <= tick <= s[-1].last]
        before = [s for s in self.segments if s[-1].last < tick]
        after = [s for s in self.segments if s[0].first > tick]
        return any(segment[0].is_stub for segment in near or before[-1:] + after[:1])


def index_entry(segment: list[Chunk], previous_tick: int) -> tuple[bytes, bytes]:
    """A segment's entry in the seal, and what follows it about this copy, up to the marks."""
    head = segment[0]
    tail = segment[-1]
    gaps = [gap for chunk in segment for gap in chunk.gaps]
    entry = bytes([head.flags & (KEYFRAME | RESET) | tail.flags & CONTINUES]) + varint(head.first - previous_tick)
    entry += varint(tail.last - head.first) + varint(head.wall_ms) + tail.link + varint(len(gaps))
    for gap in gaps:
        entry += varint(gap.first - head.first) + varint(gap.length) + varint(gap.records) + gap.cause
    withheld = sorted({audience for chunk in segment for audience in chunk.withheld})
    absent = b"\2" if head.is_stub else b"\1" + varint(len(withheld)) + sized(*withheld) if withheld else b"\0"
    return entry, varint(head.dictionary_bytes) + varint(sum(chunk.size for chunk in segment)) + absent


def whole_number(value: object) -> int:
    """A JSON number, which may be written as a float."""
    if isinstance(value, float) and value.is_integer() and value <= 2**53:
        value = int(value)
    if not isinstance(value, int) or isinstance(value, bool) or not 0 <= value < 2**64:
        raise ValueError("a whole number")
    return value


class Evidence:
    """An evidence file. Reading it checks its own signatures."""

    def __init__(self, file: bytes) -> None:
        fields: dict[str, Any] = dict(json.loads(file))
        self.id = bytes.fromhex(fields["recording_id"])
        self.start = bytes.fromhex(fields["start_link"])
        self.end = bytes.fromhex(fields["end_link"])
        self.final = bytes.fromhex(fields.get("final_hash") or "")
        self.signer = bytes.fromhex(fields.get("signer") or "")
        ticks = [fields.get("first_tick"), fields.get("last_tick")]
        self.ticks = [] if ticks == [None, None] else [whole_number(tick) for tick in ticks]
        version = whole_number(fields["version"])
        self.is_case = version == 2
        need(version == 1 or (self.is_case and fields.get("kind") == "case"), "version and kind")
        path = (fields.get("path") or "").encode()
        signed_ticks = [varint(tick) for tick in self.ticks] or [b"", b""]
        message = H(
            "evidence", varint(version), self.id, self.final, self.start, self.end, *signed_ticks, path, self.signer
        )
        check_signature(self.signer, bytes.fromhex(fields.get("signature") or ""), message)
        self.moment = self.read_moment(fields.get("moment"), message)
        need(not self.is_case or bool(self.ticks), "a case's evidence has ticks")
        need(not self.is_case or self.moment is None or self.covers_moment(), "a case's moment is within its ticks")

    def read_moment(self, value: Any, message: bytes) -> Moment | None:
        try:
            tick = whole_number(value["tick"])
            is_named = value["named"]
            subject = value.get("subject")
            signature = bytes.fromhex(value.get("signature") or "")
            need(isinstance(is_named, bool) and isinstance(subject, str | None) and len(signature) in (0, 64), "shape")
        except ERRORS:
            return None  # The field is absent, or somebody else's.
        if self.signer and not signature:
            return None
        if self.signer:
            signed = H("moment", message, varint(tick), varint(is_named), (subject or "").encode())
            check_signature(self.signer, signature, signed)
        return Moment(tick, is_named or self.is_case, subject or None)

    def covers_moment(self) -> bool:
        return self.moment is not None and bool(self.ticks) and self.ticks[0] <= self.moment.tick <= self.ticks[1]

    def match(self, demo: Demo) -> None:
        """Raises unless the demo matches this evidence."""
        need(self.id == demo.id, "recording")
        need(self.signer == demo.signer or (self.is_case and not self.signer), "signer")
        if not self.ticks:
            need(self.start == self.end == demo.root and not demo.chunks, "empty demo")
            need(self.final and self.final == demo.final, "final hash")
            return
        first = [chunk.previous for chunk in demo.chunks].index(self.start)
        last = [chunk.link for chunk in demo.chunks].index(self.end)
        run = demo.chunks[first : last + 1]
        need(self.ticks == [run[0].first, run[-1].last] and run[0].breaks == run[-1].breaks, "ticks, without a break")
        need(not all(chunk.is_stub for chunk in run), "more than stubs")
        if self.final and demo.final and run == demo.chunks:
            need(self.final in demo.finals.values(), "final hash")
        if self.moment and self.moment.is_named and self.covers_moment():
            need(not demo.withholds(self.moment.tick), "the moment is not withheld")


class Result(NamedTuple):
    verdict: str
    final_hash: str | None = None
    later_part: Part | None = None
    moment: Moment | None = None
    shows_moment: bool = False


def verify(data: bytes, expect: str | None = None, evidence: bytes | None = None, key: bytes | None = None) -> Result:
    demo = Demo(data)
    if demo.verdict in ("damaged", "refused"):
        return Result(demo.verdict)
    result = Result(demo.verdict, demo.final.hex() or None, demo.later_part())
    try:
        if expect is not None:
            need(demo.final and bytes.fromhex(expect) == demo.final, "expected hash")
        if key is not None:
            need(demo.signer and bytes.fromhex(key.decode().split(":")[-1]) == demo.signer, "public key")
        if evidence is None:
            return result
        filed = Evidence(evidence)
        filed.match(demo)
    except ERRORS:
        return result._replace(verdict="failed")
    shows_moment = filed.moment is not None and filed.covers_moment() and not demo.withholds(filed.moment.tick)
    return result._replace(moment=filed.moment, shows_moment=shows_moment)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("demo", type=Path)
    parser.add_argument("--expect")
    parser.add_argument("--evidence", type=Path)
    parser.add_argument("--public-key", type=Path)
    args = parser.parse_args()
    try:
        data = args.demo.read_bytes()
        evidence, key = (path and path.read_bytes() for path in (args.evidence, args.public_key))
    except OSError as error:
        parser.error(str(error))
    result = verify(data, args.expect, evidence, key)
    print(f"{result.verdict} {result.final_hash}" if result.final_hash else result.verdict)
    if part := result.later_part:
        print(f"it is part {part.number} of a match that began on tick {part.match_first_tick}")
    if moment := result.moment:
        shown = "shows" if result.shows_moment else "does not show"
        print(f"it {shown} the evidence's moment, tick {moment.tick}; the subject is {json.dumps(moment.subject)}")
    return {"whole": 0, "refused": 2, "incomplete": 3, "unfinished": 3}.get(result.verdict, 1)


if __name__ == "__main__":
    sys.exit(main())
