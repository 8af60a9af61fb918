"""Starts each target's corpus with inputs that are valid, mostly from the golden files."""

from pathlib import Path

HERE = Path(__file__).parent
GOLDEN = HERE.parent / "tests/golden/v1"
ARCHIVE = GOLDEN.parent / "v2/archive/bucket"
JOINT = b"~~~"


def blocks(demo: bytes) -> list[tuple[int, bytes]]:
    found, at = [], 10
    while at + 6 <= len(demo):
        word = int.from_bytes(demo[at : at + 4], "little")
        found.append((word >> 28, demo[at + 6 :][: word & 0x0FFFFFFF]))
        at += 6 + (word & 0x0FFFFFFF)
    return found


def stream(name: bytes, encoding: int, schema: bytes, code: int, storage: int, payload: bytes, inline: bool = True) -> bytes:
    """A main stream with one channel and one entry."""
    declared = bytes([1, len(name)]) + name + bytes([encoding, len(schema)]) + schema
    return declared + bytes([1, 0, code, storage, len(payload)]) + payload * inline


def chunk(flags: int, how: int, main: bytes, second: bytes = b"", staff: bytes = b"") -> bytes:
    return JOINT.join([bytes([flags, how, 1, 20, 3]), main, second, staff]) + JOINT


demos = [path.read_bytes() for path in sorted(GOLDEN.glob("*.reel")) + sorted(GOLDEN.parent.glob("v2/moments/*.reel"))]
plain = blocks((GOLDEN / "plain.reel").read_bytes())
# Its first chunks are uncompressed, so their main streams start at the channel's declaration.
transformed = [body[body.index(b"method-") - 2 : -4] for _, body in blocks((GOLDEN / "transforms.reel").read_bytes())[1:-1:2]]
SEEDS = {
    "blocks": demos + [JOINT.join(bytes([kind - 2]) + body for kind, body in plain[1:])],
    "c_template": [b'{"type":"join","id":?,"name":?,"why?":"\\"?"}\0","type":"ban'],
    "camera_flags": [
        b"camera=free&camera-position=4,2.5,-10&camera-direction=45,-20&camera-zoom=2",
        b"camera=Orbit&watch=Sam:2&camera-distance=1e-3",
    ],
    "client": [JOINT.join([b"\4\5", b"\2log", b"\5\xff", b"\7stuck", b"\6\xff\xd8\xff\xc0\0\x0b\x08\0\1\0\1\1\1\x11\0"])],
    "viewers": [(GOLDEN.parent / "v2/viewers/viewers.toml").read_bytes()],
    "header": [blocks(demo)[0][1][:-4] for demo in demos],
    "http_head": [
        b'206\ncontent-range: bytes 0-99/500\ncontent-length: 100\netag: "0123456789abcdef-0-500"\n'
        b"tickreel-id: 0a\ntickreel-state: live\ntickreel-from: 0"
    ],
    "seal": [plain[-1][1][:-12]],
    "sections": [chunk(1, how, main) for main in transformed for how in (0, 1)]
    + [
        chunk(3, 0, stream(b"a", 0, b"", 2, 0, b"state")) + chunk(0x18, 0, b"\0\1\0\1\0\2hi") + chunk(1, 0, b""),
        chunk(0x23, 0, stream(b"a", 0, b"", 2, 2, b"what every", False), b"what every"),
        chunk(1, 1, stream(b"a", 0, b"", 1, 1, b"bulky", False), b"bulky"),
        chunk(1, 8, b"\0\1\0\0\0\6\1k\1l\1s", b"", b"\1\1w\1\0\1\0\1\0\0\0\2hi"),
        chunk(1, 0, stream(b"chat", 2, b"tickreel.chat/1", 1, 0, b'{"id":"7","name":"A","text":"gg"}')),
        chunk(1, 0, stream(b"roster", 3, b"tickreel.roster/1", 1, 0, b"\x83\xa5event\xa4join\xa2id\xa17\xa4name\xa1A")),
    ],
    "jsonl": [
        line.encode()
        for page in ("cli", "any-language", "positions")
        for line in (HERE.parent / f"docs/{page}.md").read_text().splitlines()
        if line.startswith("{")
    ],
    "evidence": [path.read_bytes() for pattern in ("*.json", "server.key*") for path in GOLDEN.glob(pattern)]
    + [path.read_bytes() for path in GOLDEN.parent.glob("v2/moments/*.json")],
    "given": [b"> Here: " + (GOLDEN / name).read_bytes() for name in ("keyed.json", "server.key.pub")],
    "positions": [
        bytes.fromhex("0b02 0100 00000000 01000300 0f000000 e2ffffff bc020000") + b"7red",
        b'[{"id":7,"x":1.5,"y":-3,"z":1e11,"yaw":NaN,"team":"red"},{"id":"b","x":0,"y":0,"kind":"ball"}]',
        b"\x91\x83\xa2id\x07\xa1x\x01\xa1y\x02",
        b'{"bounds":[0,0,4,3],"lines":[[[0,0],[4,3]]]}',
    ],
    "part_mark": [b"part 3 starts on tick 800, and its match on tick 200"],
    "export": [path.read_bytes() for path in sorted((GOLDEN.parent / "v2/export").glob("*.zip"))],
    "times": b"64 59.94 200/3 1:30 1:02:03.5 90s 21:40 21:40:05Z 2027-01-15T08:00+01:00 2027-01-15".split(),
    "components": [b"\x82\x01\x81\xa1x\xca\0\0\0\0\x02\x92\xc4\1a\xd4\1\2", b"\x92\x01\xcd\1\0"],
    "replicon_update": [b"\x1f\5\1u\1\2hash0123\1\5\1\1\6\1\0\2\2\0\7", b"\4\x81\1\2\5\3"],
    "visuals": [
        b"\x81\xa6Fields\x83\xa4list\x91\xa4Unit\xa5maybe\x91\xc0\xa5array\x92\x92\1\2\x92\3\4" * 2,
        b"\x81\xa3Map\x82\1\x81\xa3Set\x92\1\2\2\x81\xa4Pair\x92\1\x92\5\xa1a" * 2,
        b"\x81\xa6Sprite\x82\xa5image\0\xaaimage_mode\x81\xa5Tiled\x93\xc3\xc3\1",
        b"\x81\xa5Nodes\x91\x81\xa8grid_row\x81\xa5start\2\x81\xa4Font\x81\xa9font_size\x81\xa2Px\x09",
        b"\x81\xa4Name\xa1a",
        b"\x81\xa4Path\xb6embedded://a/b.glb#c/d",
        b"\x93\xadtriangle-list\x91\x92\0\x81\xa9Float32x3\x91\x93\0\0\0\x81\xa3U16\x93\0\0\0",
        b"\x96\1\1\xaargba8unorm\1\xa7Default\xc4\4abcd",
    ],
    "names": [path.name.encode() for path in GOLDEN.glob("host/**/*") if path.is_file()]
    + b"https://example.org/demos/ s3://demos/a.reel file:///srv 0123456789abcdef ban%201".split()
    + [b"A.part2 (1).reel", b"PORT_80_TCP_ADDR", b"SERVE_SERVICE_HOST", b"PORT=tcp://10.0.0.1:80"],
    "replays": [
        JOINT.join([b"\0\1", b"\2\0", b"\2\1a", b"\1\0", b"\1\4\x68", b"\1\1a", b"\0\1", b"\2\5checksum", b"\2\7text"]),
        JOINT.join([b"\0\1", b"\2\x08", b"\2\x09\x91\1", b"\2\x0ahi", b"\2\x0bchecksum"] * 2),
    ],
    "answers": [JOINT.join([bytes([0, how, short])] * 8) for how in (0, 2, 6) for short in (0, 1)]
    + [
        JOINT.join([b'\0\0\0\0bytes 0-16383/40000\n\1"a"\n\2Fri, 15 Jan 2027 08:00:00 GMT\n\3Fri, 15 Jan 2027 08:00:01 GMT'] * 2),
        JOINT.join([b'\1\6\0\1W/"0123456789abcdef-40000"\n\x0861'] + [b"\1\6\0"] * 6),
        b'L\0\0{"demos":[{"path":"a/b.reel","recording_id":"%s"}],"next":"a"}' % (b"ab" * 16),
    ],
    "s3_xml": [
        b'<?xml version="1.0" encoding="UTF-8"?><ListBucketResult xmlns="http://s3.amazonaws.com/doc/2006-03-01/">'
        b"<NextContinuationToken>1/a=</NextContinuationToken><Contents><Key>a//b&amp;c.reel</Key><Size>7</Size></Contents>"
        b"<Contents><Key>folder/</Key><Size>0</Size></Contents></ListBucketResult>",
        b"status code: 403: <Error><Code>AccessDenied</Code><Message>&quot;hunter2&quot; is wrong</Message></Error>",
    ],
    "search": [
        "Nice SHOT 外挂 de_dust2 cheat*\n2026-03-29\n02:30\nEurope/Berlin\n1774744200000".encode(),
        b"gg\n9999-12-31\n23:59:59\n-08\n253402200000000",
    ],
    "loose_json": [b'{"a":[NaN,-inf,1.#IND],"b":"\\ud83d \\ud83d\\ude00 \xe9\t"}', b"7.0", b"-1.25e+2"],
    "folder_names": [
        path.name.encode() for folder in ("v1/host", "retention") for path in (GOLDEN.parent / folder).rglob("*")
    ],
    "bookmarks": [(GOLDEN.parent / "v2/bookmarks/plain.reel.bookmarks").read_bytes()],
    "accounts": [(GOLDEN.parent / "v2/accounts/accounts.json").read_bytes()],
    "bug_report_facts": [path.read_bytes() for path in (GOLDEN.parent / "v2/desk-bug-reports").rglob("*.json")],
    "webhook": [
        (GOLDEN.parent / "v2/webhook/webhook.json").read_bytes(),
        b"# staff\nhttps://discord.com/api/webhooks/1/a?thread_id=2\n",
        b'Fri, 15 Jan 2027 08:01:00 GMT\n{"retry_after":1.5,"code":10015}',
    ],
    "archive": [path.read_bytes()[65:] for path in ARCHIVE.rglob("*.change")]
    + [path.relative_to(ARCHIVE).as_posix().encode() for path in ARCHIVE.rglob("*") if path.is_file()],
    "status": [path.read_bytes().rstrip() for path in (GOLDEN.parent / "v2/status").glob("*.status")],
    "journal": [path.read_bytes() for path in (GOLDEN.parent / "v2").rglob("journal.jsonl")],
    "host_files": [path.read_bytes() for path in GOLDEN.parent.rglob("*.ledger")]
    + [b'dir = "a"\nserver = "eu-1"\nbudget_mib = 1.5\nkeep_days = "off"\nfsync = "seal"\nenabled = true\ncompression = 3\n'],
}
for target, seeds in SEEDS.items():
    folder = HERE / "corpus" / target
    folder.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds):
        (folder / f"seed-{number}").write_bytes(seed)
