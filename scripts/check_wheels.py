"""Check that the requirements resolve from wheels alone, on each supported system and version of Python.

Run it from a checkout, with uv installed (`pip install uv`):  python scripts/check_wheels.py

It reads only the packages' metadata, from PyPI or from the index that UV_DEFAULT_INDEX names.
"""

import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).parent.parent
PYTHONS = ("3.11", "3.12", "3.13", "3.14")
SYSTEMS = {
    "Linux x86-64": "x86_64-manylinux_2_28",
    "Linux ARM": "aarch64-manylinux_2_28",
    "macOS on Apple silicon": "aarch64-apple-darwin",
    "Windows x86-64": "x86_64-pc-windows-msvc",
}
OLDEST_MACOS = "14.0"


def requirements() -> dict[str, list[str]]:
    """What `pip install` asks for with every extra, and the pinned versions that `make setup` installs."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    ranges = project["dependencies"] + [line for extra in project["optional-dependencies"].values() for line in extra]
    pins = (ROOT / "requirements.txt").read_text(encoding="utf-8").splitlines()
    return {"pyproject.toml": ranges, "requirements.txt": ranges + [line for line in pins if line[:1].isalpha()]}


def names(lines: list[str]) -> set[str]:
    return {re.sub(r"[_.]", "-", found[0].lower()) for line in lines if (found := re.match(r"[\w.-]+", line))}


def resolve(lines: list[str], platform: str, python: str) -> subprocess.CompletedProcess[str]:
    options = ["--quiet", "--only-binary", ":all:", "--python-platform", platform, "--python-version", python]
    return subprocess.run(
        [sys.executable, "-m", "uv", "pip", "compile", "-", *options],
        input="\n".join(lines),
        capture_output=True,
        encoding="utf-8",
        env=os.environ | {"MACOSX_DEPLOYMENT_TARGET": OLDEST_MACOS},
    )


def main() -> None:
    failures = 0
    for file, lines in requirements().items():
        for system, platform in SYSTEMS.items():
            for python in PYTHONS:
                done = resolve(lines, platform, python)
                left_out = ", ".join(sorted(names(lines) - names(done.stdout.splitlines())))
                verdict = f"resolves, without {left_out}" if left_out else "resolves"
                print(
                    f"{file}, {system}, {python}: {'FAILS. ' + done.stderr if done.returncode else verdict}", flush=True
                )
                failures += bool(done.returncode)
    sys.exit(f"{failures} combinations do not resolve." if failures else 0)


if __name__ == "__main__":
    main()
