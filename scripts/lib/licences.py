"""Prints the licences of every crate in the program. The arguments are cargo's, and choose its features."""

import re
import sys
from pathlib import Path

from crates import linked_crates

NOTICE = re.compile(r"licen[cs]e|copying|notice|copyright", re.IGNORECASE)


def main() -> None:
    users: dict[str, list[str]] = {}
    print("Precedent contains these crates. Each one's source is at https://crates.io/crates/NAME/VERSION.\n")
    for crate in linked_crates(sys.argv[1:]):
        print(crate["name"], crate["version"], crate["license"], sep="\t")
        # Notices below the top folder belong to C libraries that a crate carries.
        for path in sorted(Path(crate["manifest_path"]).parent.rglob("*")):
            if NOTICE.match(path.name) and path.is_file() and path.suffix != ".rs":
                users.setdefault(path.read_text(errors="replace").strip(), []).append(crate["name"])
    for text, names in users.items():
        print(f"\n{'=' * 80}\n{', '.join(dict.fromkeys(names))}\n\n{text}")


if __name__ == "__main__":
    main()
