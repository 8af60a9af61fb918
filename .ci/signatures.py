"""signatures.py RELEASED CURRENT OUT: the part of `.ci/api` that cargo-semver-checks cannot do.

That tool compares no types, reads no features from rustdoc's JSON, and sees one crate at a time. This script lists each
public path with its types and trait impls, following re-exports into the other crates, and fails if a line of the
release is gone. It is strict: a parameter that was made generic counts as changed.

RELEASED and CURRENT are folders of rustdoc JSON. OUT gets the release's libraries without the items that have since
moved to another crate, which cargo-semver-checks would take for removed.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

# An object in rustdoc's JSON: a crate, an item, a type or a part of one.
Json = dict[str, Any]

# Programs cannot name these on stable Rust.
UNSTABLE_TRAITS = {"Freeze", "StructuralPartialEq", "TrivialClone", "UnsafeUnpin"}


class Workspace:
    def __init__(self, folder: Path) -> None:
        self.crates: dict[str, Json] = {}
        self.features: set[str] = set()
        for package in json.loads((folder / "metadata.json").read_text())["packages"]:
            libraries = [target["name"] for target in package["targets"] if "lib" in target["kind"]]
            if package["publish"] == [] or package["name"] == "same-features":
                continue
            for name in libraries:
                self.crates[name] = json.loads((folder / f"{name}.json").read_text())
            self.features |= {f"{package['name']}: feature {name}" for name in package["features"]}
            self.features |= {f"{package['name']}: default {name}" for name in package["features"].get("default", [])}

    def resolve(self, crate: Json, id: int) -> tuple[Json, Json | None]:
        """The crate that defines an item, and the item. The item is None if it is a whole crate or a third party's."""
        if str(id) in crate["index"]:
            return crate, crate["index"][str(id)]
        wanted = crate["paths"][str(id)]
        home = self.crates.get(wanted["path"][0])
        if home and len(wanted["path"]) > 1:
            for home_id, summary in home["paths"].items():
                if (summary["path"], summary["kind"]) == (wanted["path"], wanted["kind"]) and home_id in home["index"]:
                    return home, home["index"][home_id]
        return crate, None

    def show(self, crate: Json, value: object) -> str:
        """A type or a bound as text. The project's types go by their bare names, so they may move between modules."""
        if isinstance(value, list):
            return "(" + ", ".join(self.show(crate, each) for each in value) + ")"
        if not isinstance(value, dict):
            return str(value)
        if "id" in value and "path" in value:
            path = crate["paths"].get(str(value["id"]), {"path": value["path"].split("::")})["path"]
            name: str = path[-1]
            owner = "" if path[0] in self.crates or len(path) == 1 else f"{path[0]}::"
            return owner + name + self.show(crate, value["args"] or "")
        parts = []
        for key, part in value.items():
            text = "" if part in (None, False, [], "none") else self.show(crate, part)
            is_wrapper = key in ("resolved_path", "primitive", "generic", "type", "angle_bracketed", "args", "trait")
            if text:
                parts.append(text if is_wrapper else key if part is True else f"{key} {text}")
        return " ".join(parts)

    def lines(self, crate: Json, item: Json, path: str) -> Iterator[str]:
        """What a program can rely on of this item, under this public path, and of everything in it."""
        if item["visibility"] not in ("public", "default") or "doc(hidden)" in str(item["attrs"]):
            return
        ((kind, inner),) = item["inner"].items()

        def members(ids: list[int | None]) -> Iterator[str]:
            for id in ids:
                if id is not None and str(id) in crate["index"]:
                    member = crate["index"][str(id)]
                    yield from self.lines(crate, member, f"{path}::{member['name']}" if member["name"] else path)

        if kind == "use":
            home, target = self.resolve(crate, inner["id"]) if inner["id"] is not None else (crate, None)
            if target is None:
                yield f"{path}::{inner['name']}: use {inner['source']}"
            else:
                target = {**target, "visibility": "public"}
                yield from self.lines(home, target, path if inner["is_glob"] else f"{path}::{inner['name']}")
        elif kind == "impl":
            trait = inner["trait"]
            # A public trait lists its impls for private types too, which no program can name.
            if "resolved_path" in inner["for"] and is_private(crate, inner["for"]["resolved_path"]["id"]):
                return
            if trait is None:
                yield from members(inner["items"])
            elif not (
                inner["blanket_impl"] or inner["is_negative"] or trait["path"].split("::")[-1] in UNSTABLE_TRAITS
            ):
                head = f"{path}: impl {self.show(crate, trait)} for {self.show(crate, inner['for'])}"
                yield f"{head} {self.show(crate, inner['generics'])}"
                for member in (crate["index"][str(id)] for id in inner["items"]):
                    if "assoc_type" in member["inner"]:
                        yield f"{head}: {member['name']} = {self.show(crate, member['inner']['assoc_type']['type'])}"
        elif kind == "function":
            signature = inner["sig"]
            inputs = self.show(crate, [type for _, type in signature["inputs"]])
            yield f"{path}: fn{inputs} -> {self.show(crate, signature['output'] or [])} {self.show(crate, inner['generics'])}"
            if inner["header"]["is_const"]:
                yield f"{path}: const fn"
        elif kind == "struct_field":
            yield f"{path}: {self.show(crate, inner)}"
        elif kind in ("constant", "static", "type_alias", "assoc_const", "assoc_type"):
            yield f"{path}: {kind} {self.show(crate, [inner['type'] or '', inner.get('bounds', [])])}"
        else:
            yield f"{path}: {kind}"
            if isinstance(inner, dict):
                for key in ("items", "variants", "impls", "implementations"):
                    yield from members(inner.get(key, []))
                # The fields of a struct or a variant, which are listed directly for a tuple.
                for fields in inner["kind"].values() if isinstance(inner.get("kind"), dict) else []:
                    yield from members(fields["fields"] if isinstance(fields, dict) else fields)

    def api(self) -> set[str]:
        lines = set(self.features)
        for name, crate in self.crates.items():
            lines |= set(self.lines(crate, crate["index"][str(crate["root"])], name))
        return lines


def is_private(crate: Json, id: int) -> bool:
    """Whether a type is the crate's own and not public. One that is declared inside a function has no item."""
    if str(id) in crate["index"]:
        return bool(crate["index"][str(id)]["visibility"] != "public")
    return bool(crate["paths"].get(str(id), {"crate_id": 0})["crate_id"] == 0)


def exports(crate: Json, module: Json, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Json, int, bool]]:
    """Each name in the public modules: its path, its module, its id there, and whether another crate defines it."""
    for id in module["inner"]["module"]["items"]:
        item = crate["index"][str(id)]
        use = item["inner"].get("use")
        if item["visibility"] == "public":
            is_foreign = use is not None and str(use["id"]) not in crate["index"]
            yield (*path, use["name"] if use else item["name"]), module, id, is_foreign
            if "module" in item["inner"]:
                yield from exports(crate, item, (*path, item["name"]))


def remove_moved(old: Json, new: Json) -> None:
    moved = {path for path, _, _, is_foreign in exports(new, new["index"][str(new["root"])]) if is_foreign}
    for path, module, id, _ in list(exports(old, old["index"][str(old["root"])])):
        if path in moved:
            module["inner"]["module"]["items"].remove(id)


def main() -> None:
    released, current = (Workspace(Path(folder)) for folder in sys.argv[1:3])
    promised, offered = released.api(), current.api()
    assert released.crates and len(promised) > len(released.features), "the release's API is empty"
    for line in sorted(promised - offered):
        print(f"error: gone or changed: {line}")
    print(f"{len(promised & offered)} of the release's {len(promised)} signatures, impls and features are unchanged")

    out = Path(sys.argv[3])
    out.mkdir()
    for name in released.crates.keys() & current.crates.keys():
        remove_moved(released.crates[name], current.crates[name])
        (out / f"{name}.json").write_text(json.dumps(released.crates[name]))
    sys.exit(1 if promised - offered else 0)


main()
