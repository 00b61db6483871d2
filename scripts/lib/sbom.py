"""Prints the program's software bill of materials as CycloneDX. Further arguments choose its features in cargo."""

import argparse
import json
import tomllib
from pathlib import Path
from typing import Any
from urllib.parse import quote

from crates import linked_crates


def component(crate: dict[str, Any], checksum: str) -> dict[str, Any]:
    url = f"pkg:cargo/{crate['name']}@{quote(crate['version'])}"
    return {
        "type": "library",
        "bom-ref": url,
        "name": crate["name"],
        "version": crate["version"],
        "purl": url,
        "hashes": [{"alg": "SHA-256", "content": checksum}],
        # Older crates write a choice of licences with a slash.
        "licenses": [{"expression": " OR ".join(part.strip() for part in crate["license"].split("/"))}],
    }


def new_bill() -> dict[str, Any]:
    version = tomllib.loads(Path("Cargo.toml").read_text())["workspace"]["package"]["version"]
    program = {"type": "application", "name": "precedent", "version": version}
    return {"bomFormat": "CycloneDX", "specVersion": "1.6", "metadata": {"component": program}, "components": []}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--add-to", type=Path, help="the bill of an image that holds the program")
    args, feature_flags = parser.parse_known_args()
    bill = json.loads(args.add_to.read_text()) if args.add_to else new_bill()
    locked = tomllib.loads(Path("Cargo.lock").read_text())["package"]
    checksums = {(package["name"], package["version"]): package.get("checksum") for package in locked}
    for crate in linked_crates(feature_flags):
        bill["components"].append(component(crate, checksums[crate["name"], crate["version"]]))
    print(json.dumps(bill, indent=1))


if __name__ == "__main__":
    main()
