"""Finding binaries and their debug information, and refusing what is not the recorded build."""

import ctypes.util
import os
import random
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import (LOADSTONE, ROOT, Capture, compile_program, open_files, record, run, started,
                     tool, wait_until)
from names_checks import assert_facts_match_samples

SOURCE = "names/declarations.c"
NAMED = ("object = 'pages' AND type = 'struct page' AND field = 'record.tag' "
         "AND function = 'set_tag' AND file LIKE '%/declarations.c' AND line NOT NULL")


def call(program, *arguments):
    return subprocess.run([tool(program), *map(str, arguments)], check=True, text=True,
                          capture_output=True).stdout


def build(*flags, compiler="gcc", output="program"):
    return compile_program(output, SOURCE, compiler=compiler, flags=("-O2", "-g", *flags))


def faults(program="./program", **options):
    return record("--source", "faults", "--no-heap", "--", program, **options)


def analyze(*arguments, **options):
    return run("analyze", "-i", "test.db", "--force", *arguments, **options).stderr


def build_id(path):
    return re.search(r"Build ID: (\w+)", call("readelf", "-n", path))[1]


def split_off_debug(*flags):
    """Leaves a stripped ./program and ./program.debug."""
    build(*flags)
    call("objcopy", "--only-keep-debug", "program", "program.debug")
    call("strip", "program")


def move(source, destination):
    Path(destination).parent.mkdir(parents=True, exist_ok=True)
    shutil.move(source, destination)


@pytest.mark.parametrize("compiler, flags", [
    ("gcc", "-gz=zlib"),
    ("gcc", "-gz=zlib-gnu"),
    ("gcc", "-Wl,--compress-debug-sections=zstd"),
    ("gcc", "-gdwarf-3"),
    ("gcc", "-gdwarf-5 -gdwarf64"),
    ("gcc", "-gdwarf-4 -fdebug-types-section"),
    ("gcc", "-gdwarf-5 -fdebug-types-section"),
    ("gcc", "-ffunction-sections -Wl,--gc-sections -static"),
    ("clang", "-fuse-ld=lld"),
])
def test_forms_of_dwarf(compiler, flags):
    try:
        build(*flags.split(), compiler=compiler)
    except subprocess.CalledProcessError:
        pytest.skip(f"this toolchain lacks {flags}")
    assert faults().count(NAMED)


@pytest.mark.parametrize("packer", [None, "llvm-dwp"])
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("version", [4, 5])
def test_split_dwarf(compiler, version, packer):
    """The heap's type shows that location lists were read too."""
    sources = ROOT / "tests" / "workloads" / "names"
    flags = ["-O2", f"-gdwarf-{version}", "-gsplit-dwarf", f"-I{ROOT}/include", "-c"]
    call(compiler, *flags, "-Dmain=unused", sources / "declarations.c", "-o", "first.o")
    call(compiler, *flags, sources / "structures.c", "-o", "second.o")
    call(compiler, "first.o", "second.o", "-o", "program")
    parts = ["first.dwo", "second.dwo"]
    if packer:
        if (compiler, version) == ("gcc", 5):
            pytest.skip("llvm-dwp 14 and 19 cannot pack gcc's DWARF 5")
        call(shutil.which(packer) or f"{packer}-14", *parts, "-o", "program.dwp")
        for part in parts:
            os.remove(part)
        parts = ["program.dwp"]
    capture = record("--source", "timer", "-F", 4000, "--no-heap", "--", "./program", "table", 0.05)
    typed = ("type = 'struct entry' AND file NOT NULL", "function = 'hot_table' AND addr NOT NULL")
    assert capture.share(*typed) > 0.9

    for part in parts:
        move(part, f"away/{part}")
    assert ".dwo, which is missing" in analyze()
    assert capture.count("type = 'struct entry'") == 0
    analyze("--symfs", "away")
    assert capture.share(*typed) > 0.9


def test_dwz_shares_types_between_programs():
    for output in ["program", "other"]:
        build(f"-DNAME={output}", "-gdwarf-4", output=output)
    call("dwz", "-m", "common.debug", "-M", Path.cwd() / "common.debug", "program", "other")
    capture = faults()
    assert capture.count(NAMED)

    move("common.debug", "away/common.debug")
    assert "common.debug, which is missing" in analyze()
    assert capture.count("object = 'pages'") and not capture.count("type = 'struct page'")
    analyze("--symfs", "away")
    assert capture.count(NAMED)


def test_without_dwarf_there_are_symbols_offsets_and_advice():
    build("-g0")
    capture = faults()
    assert capture.count("object = 'pages' AND object_offset = 4096 AND function = 'main'")
    assert capture.count("module LIKE '%/program' AND (type NOT NULL OR line NOT NULL)") == 0
    assert "program has no debug information" in analyze()


def test_a_stripped_program_has_sections_until_its_debug_file_turns_up():
    split_off_debug()
    identity = build_id("program")
    move("program.debug", f"root/usr/lib/debug/.build-id/{identity[:2]}/{identity[2:]}.debug")
    capture = faults()
    assert capture.count("object = 'program (.bss)' AND object_kind = 'global'") >= 8
    assert_facts_match_samples(capture)
    analyze("--symfs", "root")
    assert capture.count(NAMED)
    assert_facts_match_samples(capture)


@pytest.mark.parametrize("flag", ["-Wl,--build-id", "-Wl,--build-id=none"])
def test_debuglink_is_followed_only_to_the_right_file(flag):
    split_off_debug(flag)
    call("objcopy", "--add-gnu-debuglink=program.debug", "program")
    move("program.debug", ".debug/program.debug")
    capture = faults()
    assert capture.count(NAMED)

    build(flag, "-Dpages=impostor", "-O1", output=".debug/program.debug")
    analyze()
    assert capture.count("object IN ('pages', 'impostor')") == 0


def test_debuginfod(folder):
    if not ctypes.util.find_library("debuginfod"):
        pytest.skip("libdebuginfod is not installed")
    split_off_debug()
    served = f"server/buildid/{build_id('program')}"
    move("program.debug", f"{served}/debuginfo")
    capture = faults()
    move("program", f"{served}/executable")
    analyze(env={"DEBUGINFOD_URLS": (folder / "server").as_uri(),
                 "DEBUGINFOD_CACHE_PATH": str(folder / "cache")})
    assert capture.count(NAMED)


@pytest.mark.parametrize("flag, complaint", [("-Wl,--build-id", "build-id mismatch"),
                                             ("-Wl,--build-id=none", "has changed")])
def test_a_rebuilt_binary_gives_no_names(flag, complaint):
    build(flag)
    capture = faults()
    move("program", "kept/program")
    assert "was not found" in analyze()

    build(flag, "-Dpages=impostor", "-O1")
    assert complaint in analyze()
    own = "module LIKE '%/program'"
    assert capture.count(f"{own} AND object = 'program (no symbols)'") >= 8
    assert capture.count(f"{own} AND (function NOT NULL OR type NOT NULL)") == 0

    analyze("--symfs", "kept")
    assert capture.count(NAMED)


def test_analysing_again_does_not_throw_good_names_away():
    build()
    capture = faults()
    build("-Dpages=impostor", "-O1")
    said = run("analyze", "-i", "test.db").stderr
    assert "build-id mismatch" in said and "keeps its earlier names" in said
    assert capture.count(NAMED)


def test_a_program_in_another_mount_namespace(folder):
    if subprocess.run([tool("unshare"), "-m", "true"], stderr=subprocess.DEVNULL).returncode:
        pytest.skip("a mount namespace needs root")
    os.mkdir("inner")
    os.mkdir("outer")
    # The file can be reached only while its process lives, so this one waits for its input to end.
    (folder / "linger.c").write_text("""
        #include <stdio.h>
        __attribute__((destructor)) static void linger(void) { getchar(); }
    """)
    inner = build(folder / "linger.c", output="inner/program")
    build("-Dpages=impostor", "-O1", output="outer/program")
    with started(LOADSTONE, "record", "-o", "test.db", "--source", "faults", "--", tool("unshare"),
                 "-m", "sh", "-c", "mount --bind inner outer && outer/program") as recorder:
        # Inside the namespace it has the other file's path, so only its inode tells them apart.
        wait_until(lambda: any(os.path.samestat(it, inner.stat())
                               for it in open_files(recorder.pid, Path.stat)))
        recorder.stdin.close()
        assert recorder.wait() == 0
    capture = Capture("test.db")
    assert capture.count(NAMED)

    # With the namespace gone, the recorded path leads to the other file.
    assert "outer/program is not the build that was recorded" in analyze()
    assert capture.count("object IN ('pages', 'impostor')") == 0


def test_a_binary_that_is_replaced_during_the_run_keeps_its_names():
    build()
    build("-Dpages=impostor", "-O1", output="other")
    capture = record("--source", "faults", "--", "sh", "-c",
                     "./program && sleep 0.5 && mv other program")
    assert capture.count(NAMED) and not capture.count("object = 'impostor'")


def test_perfs_build_id_cache_is_used(folder):
    identity = build_id(build())
    capture = faults()
    move("program", f".debug/.build-id/{identity[:2]}/{identity[2:]}/elf")
    analyze(env={"HOME": str(folder)})
    assert capture.count(NAMED)


def test_a_missing_symfs_is_an_error_that_changes_nothing():
    build()
    capture = faults()
    assert "no such folder" in analyze("--symfs", "nowhere", status=1)
    assert capture.count(NAMED)


def test_report_names_an_unanalysed_capture_without_writing_it():
    build()
    capture = faults()
    before = capture.report("objects")["rows"]
    call("sqlite3", "test.db", "UPDATE recordings SET analysed = 0, slice_ns = NULL; "
         "DELETE FROM facts; DELETE FROM rollups; DELETE FROM object_rows; DELETE FROM spans")
    stored = capture.path.read_bytes()
    after = Capture("test.db").report("objects")["rows"]
    assert sorted((row["object"], row["samples"]) for row in after) == sorted(
        (row["object"], row["samples"]) for row in before)
    assert capture.path.read_bytes() == stored


def test_damaged_files_give_unknown():
    program = build()
    capture = faults()
    samples, whole = capture.count(), program.read_bytes()
    parts = [(int(offset, 16), int(size, 16)) for offset, size in re.findall(
        r"\.(?:debug_\w+|symtab) +\w+ +\w+ (\w+) (\w+)", call("readelf", "-SW", program))]
    parts += [(64, 13 * 56), (len(whole) - 2000, 2000)]  # the two tables of headers
    generator = random.Random(5)
    for _ in range(int(os.environ.get("LOADSTONE_DAMAGE_ROUNDS", 25))):
        damaged = bytearray(whole)
        for offset, size in generator.sample(parts, 2):
            for _ in range(generator.choice([1, 2, 10])):
                damaged[offset + generator.randrange(size)] = generator.randrange(256)
        program.write_bytes(damaged)
        analyze(timeout=60)
        assert capture.count() == samples
    assert_facts_match_samples(capture)
