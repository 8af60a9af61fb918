"""Prints the licence notices of every third-party crate that is linked into a release.

Usage: notices.py TARGET PACKAGE... [--all-features]

A crate's notices are all the licence files in its package, at any depth, which takes in the C libraries that it bundles.
"""

import json
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

NOTICE_NAME = re.compile(r"(un)?licen[cs]e|copying|copyright|notice", re.IGNORECASE)
SOURCE_SUFFIXES = {".rs", ".c", ".h", ".py"}
RULE = "=" * 100


def cargo(*args: str) -> str:
    return subprocess.run(["cargo", *args, "--locked"], check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout


def linked_crates(target: str, packages: list[str]) -> list[dict[str, Any]]:
    """The crates' entries in `cargo metadata`, whose own graph has the features of the whole workspace."""
    features = [word for word in packages if word == "--all-features"]
    selection = [word if word in features else f"--package={word}" for word in packages]
    tree = cargo("tree", *selection, f"--target={target}", "--edges=normal,no-proc-macro", "--prefix=none")
    linked = {tuple(line.split()[:2]) for line in tree.splitlines()}
    known = json.loads(cargo("metadata", "--format-version=1", f"--filter-platform={target}", *features))["packages"]
    return [crate for crate in known if crate["source"] and (crate["name"], f"v{crate['version']}") in linked]


def notice_files(folder: Path) -> list[Path]:
    named = (path for path in folder.rglob("*") if NOTICE_NAME.match(path.name) or NOTICE_NAME.match(path.parent.name))
    return sorted(path for path in named if path.is_file() and path.suffix not in SOURCE_SUFFIXES)


def main(target: str, packages: list[str]) -> None:
    print("This build of tickreel contains the following crates, and the C code that those bundle.\n")
    # Many crates have the same text, which is printed once.
    files_by_text: dict[str, list[str]] = defaultdict(list)
    for crate in linked_crates(target, packages):
        name, licence = f"{crate['name']} {crate['version']}", crate["license"] or "see its licence file"
        folder = Path(crate["manifest_path"]).parent
        files = notice_files(folder)
        print(f"{name}: {licence}")
        for path in files:
            text = path.read_text(encoding="utf-8", errors="replace").strip()
            files_by_text[text].append(f"{name}, {path.relative_to(folder)}")
        if not files:
            # Apache's text names no copyright holder, so ours serves for any crate that offers that licence.
            if "Apache-2.0" not in licence.split(" OR "):
                sys.exit(f"error: {name} has no licence file, so its notice must be found by hand")
            print(f"  By {', '.join(crate['authors']) or 'its authors'}. It is used under the terms in LICENSE-APACHE.")
    for text, origins in files_by_text.items():
        print("", RULE, *origins, RULE, "", text, sep="\n")


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:])
