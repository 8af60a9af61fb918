"""Verify a .reel demo. Written from docs/format.md alone; it neither decompresses nor decodes records.

Also left out: tags, ledgers, limits, small-order keys, comments and UTF-16 in key files, unused header fields, and the
rules of form for flags, tick order, gaps, audiences, withholding, texts and where a dictionary stands."""
import argparse, hashlib, io, json, sys, types
import msgpack
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

MAGIC, SYNC = b"\x89REEL\r\n\x1a\x01\x00", b"\xf5tickrl\x9a"  # MAGIC ends with the version.
HEADER, CHUNK, STUB, SEAL, BREAK, DICTIONARY = range(1, 7)
STARTS, KEYFRAME, RESET, CONTINUES, GAPS, NAMES = 1, 2, 4, 8, 16, 32
ERRORS = (ValueError, LookupError, TypeError, InvalidSignature)

def need(holds: object, rule: str) -> None:
    if not holds:
        raise ValueError(rule)

def varint(n: int) -> bytes:
    return bytes([n]) if n < 128 else bytes([n & 127 | 128]) + varint(n >> 7)

def sized(*parts: bytes) -> bytes:
    return b"".join(varint(len(part)) + part for part in parts)

def H(label: str, *parts: bytes) -> bytes:
    return hashlib.sha256(sized(b"tickreel/1/" + label.encode(), *parts)).digest()

class Reader(io.BytesIO):
    def take(self, n: int) -> bytes:
        need(n <= len(self.getvalue()) - self.tell(), "enough bytes")
        return self.read(n)

    def number(self, shift: int = 0) -> int:
        byte = self.take(1)[0]
        need((byte or not shift) and (shift < 63 or byte == 1), "shortest varint of 64 bits")
        return byte << shift if byte < 128 else (byte & 127) << shift | self.number(shift + 7)

    def section(self) -> tuple[bytes, bytes, bool, bool]:  # The audience, the digest, "withheld" and "bulk is right".
        audience, start, form = self.take(self.number()), self.tell(), self.take(1)[0]
        if not form:
            return audience, self.take(32), True, True
        self.take(16 if audience else 0)  # The salt.
        lengths = 2 if form & 2 else 1  # A compressed stream has a decoded length ahead of its stored one.
        self.take([self.number() for _ in range(lengths)][-1])
        bulk = [self.number() for _ in range(lengths if form & 4 else 0)]
        digest, hashed = self.take(32 if bulk else 0), self.getvalue()[start:self.tell()]
        return audience, H("section", hashed), False, not bulk or digest == H("bulk", self.take(bulk[-1]))

class Demo:
    def __init__(self, data: bytes) -> None:
        self.root = self.signer = self.final = self.id = self.dictionary = self.checked = b""
        self.chunks, self.segments, self.breaks, self.lead, at, end = [], [], 0, 0, len(MAGIC), len(MAGIC)
        try:
            need(data.startswith(MAGIC), "magic and version")
            while not self.final:  # Without a seal, this fails on a block that ends beyond the file.
                word, end = int.from_bytes(data[at:at + 4], "little"), at + 6
                need(data[at + 4:end] == H("block", data[at:at + 4])[:2], "block head")
                need((end := end + (word & 0x0FFFFFFF)) <= len(data), "whole block")
                self.block(word >> 28, data[at + 6:end])
                at, self.checked = end, b""
            lacking = any(c.gaps or c.stub or c.withheld for c in self.chunks)
            self.verdict = "damaged" if end < len(data) else "incomplete" if lacking else "whole"
        except ERRORS:
            torn = MAGIC.startswith(data[:10]) and not any(data[end - 1:]) and not self.checked
            self.verdict = "unfinished" if torn else "damaged"

    def signed(self, signature: bytes, message: bytes) -> None:
        if self.signer or signature:  # Signed if and only if keyed: either without the other raises.
            Ed25519PublicKey.from_public_bytes(self.signer).verify(signature, message)

    def block(self, kind: int, body: bytes) -> None:
        need((kind == HEADER) != bool(self.root), "one header, first")
        if kind == HEADER:
            self.root, header = H("root", MAGIC, body[:-4]), msgpack.unpackb(body[:-4])
            self.id, self.signer = header["id"], bytes.fromhex(header["signer"] if "signer" in header else "")
            need(body[-4:] == self.root[:4] and not header.get("requires"), "header")
        elif kind == BREAK:
            need(body == H("break", self.root)[:4] and self.chunks[-1].breaks == self.breaks, "break after a chunk")
            self.breaks += 1
        elif kind == DICTIONARY:
            self.dictionary, self.lead = H("dictionary", body[:-4]), 6 + len(body)
            need(body[:9] == b"\0" + SYNC and body[-4:] == self.dictionary[:4], "dictionary")
        else:
            {CHUNK: self.chunk, STUB: self.chunk, SEAL: self.seal}[kind](Reader(body), kind)

    def chunk(self, r: Reader, kind: int) -> None:
        c = types.SimpleNamespace(flags=r.take(1)[0], stub=kind == STUB, breaks=self.breaks, lead=self.lead)
        before = self.chunks[-1] if self.chunks else None
        if starts := c.flags & STARTS:
            need(r.take(8) == SYNC, "sync marker")
            c.previous, c.wall, named, c.first = r.take(32), r.number(), r.take(c.flags & NAMES and 32), r.number()
            self.segments.append([])
        else:
            need(before and not c.lead, "starts a segment")
            c.previous, named, c.first = before.link, b"", before.last + r.number()
        c.last, c.lost = c.first + r.number(), not c.stub and named not in (b"", self.dictionary)
        count = r.number() if c.flags & GAPS else 0
        c.gaps = [(c.first + r.number(), r.number(), r.number(), r.take(1)) for _ in range(count)]
        fields, sections = r.getvalue()[:r.tell()], [r.section() for _ in range(r.take(1)[0])]
        c.link = H("link", self.root, c.previous, fields, *(part for section in sections for part in section[:2]))
        tag, signature = r.take(16 if self.signer else 0), r.take(64 if self.signer and starts else 0)
        need(r.read() == H("check", c.link, tag + signature)[:4], "check")
        self.checked = c.link
        need(all(section[3] for section in sections), "bulk digests")
        if before:
            need((c.previous != before.link) == (c.breaks > before.breaks) and c.first >= before.last, "chain or break")
        if starts:
            self.signed(signature, H("segment", self.root, c.link))
        c.withheld, c.size, self.lead = {audience for audience, _, withheld, _ in sections if withheld}, 6 + r.tell(), 0
        self.chunks.append(c)
        self.segments[-1].append(c)

    def seal(self, r: Reader, _kind: int) -> None:
        need(not (self.breaks or self.lead or any(c.lost for c in self.chunks)), "breaks and dictionaries")
        reason, index, texts, tick = r.take(1)[0], [self.chunks[0].previous if self.chunks else self.root], [], 0
        need(r.take(32) == index[0] and r.number() == len(self.segments), "start link and segments")
        for segment in self.segments:  # A value has one spelling, so the index can be built and compared as bytes.
            head, tail, withheld = segment[0], segment[-1], sorted(set().union(*(c.withheld for c in segment)))
            gaps = [b"".join(map(varint, (at - head.first, *rest))) + why for c in segment for at, *rest, why in c.gaps]
            entry = bytes([head.flags & (KEYFRAME | RESET) | tail.flags & CONTINUES]) + varint(head.first - tick)
            entry += varint(tail.last - head.first) + varint(head.wall) + tail.link + varint(len(gaps)) + b"".join(gaps)
            absent = b"\2" if head.stub else b"\1" + varint(len(withheld)) + sized(*withheld) if withheld else b"\0"
            expected = entry + varint(head.lead) + varint(sum(c.size for c in segment)) + absent
            need(r.take(len(expected)) == expected, "index")
            tick, marks = tail.last, b""
            for _ in range(0 if head.stub else r.number()):
                marks += varint(r.number())
                for _ in ("kind", "label", "subject"):
                    texts += [] if (repeat := r.number()) else [r.take(r.number())]
                    marks += sized(texts[repeat - 1])  # For 0, that is the text just read.
            index += [entry, r.take(32) if head.stub else H("marks", marks)]
        self.finals = {n: H("final", self.root, bytes([n]), H("index", *index)) for n in (1, 2, 3, 4)}
        self.signed(r.take(64 if self.signer else 0), H("seal", self.root, self.finals[reason]))
        body = r.getvalue()[:r.tell()]
        need(r.read() == H("seal-check", self.root, body)[:4] + (len(body) + 18).to_bytes(4, "little") + b"SEAL", "end")
        self.final = self.finals[reason]

    def match(self, e: dict) -> None:
        final, start, end, signer, signature = (bytes.fromhex(e.get(name) or "") for name in
                                                ("final_hash", "start_link", "end_link", "signer", "signature"))
        ticks, path = [e.get("first_tick"), e.get("last_tick")], (e.get("path") or "").encode()
        need(e["version"] == 1 and e["recording_id"] == self.id and signer == self.signer, "recording and signer")
        self.signed(signature, H("evidence", varint(1), bytes.fromhex(self.id), final, start, end,
                                 *(b"" if tick is None else varint(tick) for tick in ticks), path, signer))
        if ticks == [None, None]:
            return need(start == end == self.root and not self.chunks and final and final == self.final, "empty demo")
        run = self.chunks[[c.previous for c in self.chunks].index(start):[c.link for c in self.chunks].index(end) + 1]
        need(ticks == [run[0].first, run[-1].last] and run[0].breaks == run[-1].breaks, "ticks, without a break")
        need(not all(c.stub for c in run), "more than stubs")
        need(not (final and self.final and run == self.chunks) or final in self.finals.values(), "final hash")

def verify(data: bytes, expect: str | None = None, evidence: bytes | None = None, key: bytes | None = None) -> tuple:
    if (demo := Demo(data)).verdict == "damaged":
        return "damaged", None
    try:
        need(expect is None or demo.final and bytes.fromhex(expect) == demo.final, "expected hash")
        need(key is None or demo.signer and bytes.fromhex(key.decode().split(":")[-1]) == demo.signer, "public key")
        if evidence is not None:
            demo.match(dict(json.loads(evidence)))
    except ERRORS:
        demo.verdict = "failed"
    return demo.verdict, demo.final.hex() or None

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("demo", "--expect", "--evidence", "--public-key"):
        parser.add_argument(name, type=str if name == "--expect" else argparse.FileType("rb"))
    args = parser.parse_args()
    verdict, final = verify(args.demo.read(), args.expect, *(f and f.read() for f in (args.evidence, args.public_key)))
    print(f"{verdict} {final}" if final else verdict)
    sys.exit({"whole": 0, "incomplete": 3, "unfinished": 3}.get(verdict, 1))
