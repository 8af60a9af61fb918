"""Check that verify_ledger.py accepts the golden ledgers, and that each way of cheating fails.

Needs msgpack and cryptography. Run it with `python3 -B`, so that it leaves no __pycache__.
"""

import hmac
import json
import shutil
import tempfile
import unittest
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from verify import Demo
from verify_ledger import NO_LINE, Line, Report, line_hash, verify_ledger

GOLDEN = Path(__file__).parent
SECRET = bytes.fromhex((GOLDEN / "v1/server.key").read_text().split(":")[-1])
KEY = Ed25519PrivateKey.from_private_bytes(hmac.digest(SECRET, b"tickreel/1/signing-key", "sha256"))
PUBLIC_KEY = (GOLDEN / "v1/server.key.pub").read_text().split(":")[-1].strip()


def forge(before: Line | None, facts: Line, *, is_signed: bool) -> str:
    """A sound version 1 line that follows `before`."""
    line: Line = {"version": 1, "server": "main", "time": "2027-01-01T00:00:00Z", **facts}
    line["number"] = before["number"] + 1 if before else 1
    line["previous"] = before["hash"] if before else NO_LINE
    if is_signed:
        line["signer"] = PUBLIC_KEY
        line["signature"] = KEY.sign(line_hash(line)).hex()
    return json.dumps(line | {"hash": line_hash(line).hex()}) + "\n"


class LedgerVerifier(unittest.TestCase):
    def setUp(self) -> None:
        temporary = tempfile.TemporaryDirectory()
        self.addCleanup(temporary.cleanup)
        self.root = Path(shutil.copytree(GOLDEN / "v2/ledger", Path(temporary.name) / "host"))
        self.ledger = self.root / "ledgers/server-main.ledger"
        self.text = self.ledger.read_text("utf-8")
        self.lines: list[Line] = [json.loads(line) for line in self.text.splitlines()]
        self.clip = self.lines[1]
        self.old_crash, self.crash = (line for line in self.lines if line["event"] == "unfinished")

    def verify_text(self, text: str) -> Report:
        self.ledger.write_text(text, "utf-8")
        return verify_ledger(self.ledger, [PUBLIC_KEY])

    def note_deletion_elsewhere(self, entry: Line, *, is_signed: bool) -> None:
        facts = {"event": "deleted", "file": entry["file"], "bytes": entry["bytes"], "reason": "age"}
        (self.root / "ledgers/server-b.ledger").write_text(forge(None, facts, is_signed=is_signed))

    def test_the_golden_ledgers_are_whole(self) -> None:
        first = verify_ledger(GOLDEN / "v1/host/ledgers/server-main.ledger", [PUBLIC_KEY], self.lines[2]["hash"])
        self.assertEqual((first.verdict(), first.lines, len(first.deleted)), ("whole", 3, 1))
        second = verify_ledger(self.ledger, [PUBLIC_KEY], self.lines[2]["hash"])
        self.assertEqual((second.verdict(), second.lines, len(second.deleted)), ("whole", 7, 2))
        self.assertEqual(second.size_only, [self.old_crash["file"]])

    def test_what_an_editor_or_a_crash_leaves_is_whole(self) -> None:
        added_field = self.text.replace('{"version":1', '{"by":7,"version":1')
        for text in ("\ufeff" + self.text.replace("\n", "\r\n\n"), self.text + self.text[:99] + "\0\0", added_field):
            self.assertEqual(self.verify_text(text).verdict(), "whole")

    def test_a_wrong_key_or_hash_fails(self) -> None:
        self.assertEqual(verify_ledger(self.ledger, ["11" * 32]).verdict(), "failed")
        self.assertEqual(verify_ledger(self.ledger, expect="11" * 32).verdict(), "failed")

    def test_an_edited_or_missing_line_is_damage(self) -> None:
        for old, new, number in (("mod-3", "mod-4", 7), ("erasure", "mistake", 7), ("budget", "age", 3)):
            self.assertEqual(self.verify_text(self.text.replace(old, new)).damaged_line, number)
        self.assertEqual(self.verify_text(self.text.split("\n", 1)[1]).damaged_line, 1)
        other_signature = self.text.replace(self.clip["signature"], self.crash["signature"])
        self.assertEqual(self.verify_text(other_signature).damaged_line, 2)

    def test_an_emptied_ledger_fails(self) -> None:
        self.assertEqual(self.verify_text("").verdict(), "failed")

    def test_a_second_line_cannot_rewrite_a_demo(self) -> None:
        other = (GOLDEN / "v1/keyed.reel").read_bytes()
        (self.root / self.clip["file"]).write_bytes(other)
        facts = {"event": "sealed", "file": self.clip["file"], "bytes": len(other)}
        second = forge(self.lines[-1], facts | {"final_hash": Demo(other).final.hex()}, is_signed=True)
        report = self.verify_text(self.text + second)
        self.assertEqual((report.verdict(), report.rewritten), ("failed", [self.clip["file"]]))
        self.assertEqual(self.verify_text(self.text + forge(self.lines[-1], facts, is_signed=True)).damaged_line, 8)

    def test_a_crashed_demo_cannot_be_cut_and_padded(self) -> None:
        demo = self.root / self.crash["file"]
        demo.write_bytes(demo.read_bytes()[:300].ljust(self.crash["bytes"], b"\0"))
        self.assertEqual(verify_ledger(self.ledger).changed, [self.crash["file"]])

    def test_only_a_signed_deletion_excuses_a_signed_demo(self) -> None:
        (self.root / self.clip["file"]).unlink()
        self.note_deletion_elsewhere(self.clip, is_signed=False)
        self.assertEqual(verify_ledger(self.ledger).vanished, [self.clip["file"]])
        self.note_deletion_elsewhere(self.clip, is_signed=True)
        self.assertEqual(verify_ledger(self.ledger).verdict(), "whole")

    def test_no_deletion_excuses_a_changed_demo(self) -> None:
        self.note_deletion_elsewhere(self.clip, is_signed=True)
        (self.root / self.clip["file"]).write_bytes(bytes(self.clip["bytes"]))
        self.assertEqual(verify_ledger(self.ledger).changed, [self.clip["file"]])


if __name__ == "__main__":
    unittest.main()
