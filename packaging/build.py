#!/usr/bin/env python3
"""Builds a wheel and an archive for this machine's platform into target/dist, from one release build.

Needs Rust, a C compiler, and maturin on PATH.
"""

import os
import shutil
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
DIST = ROOT / "target/dist"
PROGRAM = "reader.exe" if sys.platform == "win32" else "reader"


def build_wheel(target: str) -> Path:
    flags = os.environ.get("RUSTFLAGS", "")
    # macOS has no static C library. Naming the target keeps the flag from macros, which must be shared libraries.
    if sys.platform != "darwin":
        flags += " -C target-feature=+crt-static"
    command = ["maturin", "build", "--release", "--target", target, "--out", str(DIST)]
    if sys.platform == "linux":
        command += ["--compatibility", "manylinux2014"]
    subprocess.run(command, cwd=ROOT, env={**os.environ, "RUSTFLAGS": flags}, check=True)
    (wheel,) = DIST.glob("*.whl")
    return wheel


def without_owner(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    """Unpacked by root, the files would otherwise go to whichever user has the builder's id."""
    entry.uid = entry.gid = 0
    entry.uname = entry.gname = ""
    entry.mode = 0o755 if entry.isdir() or entry.mode & 0o100 else 0o644
    return entry


def build_archive(wheel: Path, target: str) -> Path:
    """Its binary is taken from the wheel, so that the two cannot differ."""
    name, version, *_ = wheel.name.split("-")
    folder = DIST / f"session-reader-{version}-{target}"
    folder.mkdir()
    with zipfile.ZipFile(wheel) as contents:
        (folder / PROGRAM).write_bytes(contents.read(f"{name}-{version}.data/scripts/{PROGRAM}"))
    (folder / PROGRAM).chmod(0o755)
    for file in ["README.md", "CHANGELOG.md", "LICENSE"]:
        shutil.copy(ROOT / file, folder)
    shutil.copytree(ROOT / "docs", folder / "docs")

    if sys.platform == "win32":
        archive = Path(shutil.make_archive(str(folder), "zip", DIST, folder.name))
    else:
        archive = DIST / f"{folder.name}.tar.gz"
        with tarfile.open(archive, "w:gz") as tar:
            tar.add(folder, folder.name, filter=without_owner)
    shutil.rmtree(folder)
    return archive


def main() -> None:
    for program in ["rustc", "maturin"]:
        if not shutil.which(program):
            sys.exit(f"{program} is not on PATH: see docs/install.md")
    target = subprocess.check_output(["rustc", "--print", "host-tuple"], text=True).strip()
    if DIST.exists():
        shutil.rmtree(DIST)
    wheel = build_wheel(target)
    print(wheel, build_archive(wheel, target), sep="\n")


if __name__ == "__main__":
    main()
