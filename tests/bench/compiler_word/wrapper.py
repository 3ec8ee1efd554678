"""Stands in for cc and c++. It compiles with clang, and keeps each source's final machine IR."""

import hashlib
import os
import shlex
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

SOURCE_SUFFIXES = {".c", ".cc", ".cpp", ".cxx", ".c++", ".C"}
NO_CODE = {"-E", "-M", "-MM", "-fsyntax-only", "-###"}
# What names an output, with how many words follow it.
OUTPUTS = {"-o": 1, "-MF": 1, "-MT": 1, "-MQ": 1, "-MJ": 1, "-MD": 0, "-MMD": 0, "-MP": 0, "-c": 0}
# The last pass that changes anything but the spelling. Debug information never changes the code.
TO_MACHINE_IR = ["-S", "-mllvm", "-stop-after=livedebugvalues", "-fstandalone-debug", "-w",
                 "-Qunused-arguments"]


def install(folder: Path, clang: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    directory, name = os.path.split(clang)
    clangxx = os.path.join(directory, name.replace("clang", "clang++"))
    for script, compiler in [(folder / "cc", clang), (folder / "c++", clangxx)]:
        words = [sys.executable, str(Path(__file__).resolve()), str(folder.resolve()), compiler]
        script.write_text(f'#!/bin/sh\nexec {shlex.join(words)} "$@"\n')
        script.chmod(0o755)


def without_outputs(arguments: list[str]) -> Iterator[str]:
    words = iter(arguments)
    for word in words:
        if word not in OUTPUTS:
            yield word
        elif OUTPUTS[word]:
            next(words, None)


def main(folder: str, clang: str, *given: str) -> int:
    # The project's own -O comes later, and wins. With LTO, the code would be made by the linker.
    arguments = ["-O2", *given, "-g", "-fno-lto"]
    status = subprocess.call([clang, *arguments])
    if status or NO_CODE.intersection(given):
        return status
    rest = list(without_outputs(arguments))
    sources = [word for word in rest if Path(word).suffix in SOURCE_SUFFIXES and word[0] != "-"]
    options = [word for word in rest if word not in sources]
    for source in sources:
        digest = hashlib.sha256(repr((os.getcwd(), source, given)).encode()).hexdigest()[:12]
        output = Path(folder, f"{Path(source).stem}-{digest}.mir")
        status = status or subprocess.call([clang, *options, source, *TO_MACHINE_IR, "-o", output])
    return status


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
