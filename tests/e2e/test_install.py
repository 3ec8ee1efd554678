"""What the package gives: a program that needs no checkout, its man pages and completions."""

import os
import re
import subprocess
from pathlib import Path

import pytest
from harness import BUILD, LOADSTONE, ROOT, is_sanitized, record, run, tool

COMMANDS = sorted(path.stem for path in (ROOT / "cli" / "commands").glob("*.c"))


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    """The .deb, and the folder that it was unpacked into."""
    if is_sanitized():
        pytest.skip("a sanitized build is not packaged")
    tool("dpkg-shlibdeps")
    folder = tmp_path_factory.mktemp("package")
    run("--config", BUILD / "CPackConfig.cmake", "-B", folder, program=tool("cpack"))
    deb, = folder.glob("loadstone_*.deb")
    run("-x", deb, folder / "root", program="dpkg-deb")
    return deb, folder / "root" / "usr"


def test_package_depends_on_what_it_links(package):
    depends = run("-f", package[0], "Depends", program="dpkg-deb").stdout
    for library in ("libsqlite3", "libelf", "libdwarf", "libzydis", "libjansson", "libzstd"):
        assert library in depends


def test_unpacked_program_tracks_the_heap_without_the_build(package):
    program = package[1] / "bin" / "loadstone"
    preload = run("record", "--", "printenv", "LD_PRELOAD", program=program).stdout
    assert preload.startswith(str(package[1]))
    capture = record("--source", "faults", "--", tool("sqlite3"), ":memory:",
                     "SELECT length(randomblob(4000000))", program=program)
    assert capture.count("object_kind = 'heap' AND object != '[heap]'") > 900
    assert "heap" in run("report", "-i", capture.path, program=program).stdout


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_has_help_with_examples_and_a_man_page(package, command):
    help_text = run(command, "--help").stdout
    assert f"loadstone {command}" in help_text.split("Examples:")[1]
    page = run("--warnings", "-l", package[1] / "share/man/man1" / f"loadstone-{command}.1",
               program=tool("man"), env={"MANWIDTH": "120", "LC_ALL": "C"})
    assert page.stderr == ""
    for option in set(re.findall(r"^ +(?:-., )?(--[a-z-]+)", help_text, re.M)) - {"--help"}:
        assert option in page.stdout


def test_version_and_mistyped_commands():
    assert re.fullmatch(r"loadstone \d+\.\d+\.\d+\n", run("--version").stdout)
    assert "did you mean 'report'" in run("reprot", status=2).stderr


LINES = [("rec", "record"), ("record --no-h", "--no-heap"), ("report shar", "sharing"),
         ("record --source ti", "timer"), ("export --format pp", "pprof"),
         ("c2c rep", "report"), ("mem record --qu", "--quiet"), ("report --sort sr", "srcline")]


@pytest.mark.parametrize("line, word", LINES)
def test_bash_completes(line, word):
    script = f"""source {ROOT}/contrib/completions/loadstone.bash
        COMP_WORDS=({LOADSTONE} {line}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
        _loadstone {LOADSTONE} "${{COMP_WORDS[-1]}}" "${{COMP_WORDS[-2]}}"; echo "${{COMPREPLY[@]}}"
    """
    assert run("-c", script, program="bash").stdout == f"{word}\n"


def test_zsh_completes():
    # Each line is typed into a real line editor, and saved instead of run.
    Path(".zshrc").write_text(f"""fpath=({ROOT}/contrib/completions $fpath)
        autoload compinit; compinit -u -D; bindkey -e
        save() {{ print -r -- $BUFFER >>completed; BUFFER=; }}; zle -N save; bindkey '^Xs' save""")
    keys = "".join(f"loadstone {line}\t\x18s" for line, _ in LINES) + "exit\n"
    subprocess.run([tool("script"), "-qec", f"{tool('zsh')} -d -i", "/dev/null"], text=True,
                   input=keys, stdout=subprocess.DEVNULL, timeout=60, check=True,
                   env={**os.environ, "ZDOTDIR": ".", "PATH": f"{BUILD}:{os.environ['PATH']}",
                        "TERM": "xterm"})
    completed = Path("completed").read_text().splitlines()
    assert [line.split()[-1] for line in completed] == [word for _, word in LINES]
