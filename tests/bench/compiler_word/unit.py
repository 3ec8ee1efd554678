"""One source's machine IR, which begins with the LLVM IR that it was made from."""

import functools
import re
from pathlib import Path

Node = dict[str, str]

METADATA = re.compile(r"^  (![0-9]+) = (?:distinct )?(!(?:\{|DI\w*Type|DINamespace).*)$", re.M)
ATTRIBUTE = re.compile(r'(\w+): ("[^"]*"|[^,)]+)')
NAME = r'(?:"[^"]*"|[-\w.$]+)'
STRUCT = re.compile(rf"^  (%{NAME}) = type (.*)$", re.M)
DEFINITION = re.compile(rf'^  define [^@\n]*@({NAME})\(', re.M)
MACHINE_FUNCTION = re.compile(r"^name: +'?([^'\n]+)'?$", re.M)
VALUE = re.compile(rf"^    %({NAME}) = ((?:getelementptr|bitcast|alloca) .*)$", re.M)


def split_list(text: str) -> list[str]:
    """Splits at the commas that are outside brackets and quotes."""
    items, depth, start = [], 0, 0
    for mark in re.finditer(r'"[^"]*"|[][(){}<>,]', text):
        depth += (mark[0] in "[({<") - (mark[0] in "])}>")
        if mark[0] == "," and not depth:
            items.append(text[start:mark.start()].strip())
            start = mark.end()
    return [item for item in [*items, text[start:].strip()] if item]


class Unit:
    def __init__(self, path: Path) -> None:
        self.text = path.read_text(errors="replace")
        self.functions = {found[1]: found.end() for found in MACHINE_FUNCTION.finditer(self.text)}

    @functools.cached_property
    def metadata(self) -> dict[str, str]:
        return dict(METADATA.findall(self.text))

    @functools.cached_property
    def structs(self) -> dict[str, str]:
        return dict(STRUCT.findall(self.text))

    @functools.cached_property
    def definitions(self) -> dict[str, int]:
        return {found[1].strip('"'): found.end() for found in DEFINITION.finditer(self.text)}

    def node(self, reference: str | None) -> Node:
        """The attributes of a type or a namespace; none for anything else."""
        text = self.metadata.get(reference or "", "")
        if not text.startswith("!DI"):
            return {}
        return {key: value.strip('"') for key, value in ATTRIBUTE.findall(text)}

    def items(self, reference: str | None) -> list[str]:
        text = self.metadata.get(reference or "", "")
        return split_list(text[2:-1]) if text.startswith("!{") else []

    def machine_code(self, function: str) -> list[str]:
        start = self.text.index("\nbody:", self.functions[function])
        return self.text[start:self.text.index("\n...", start)].splitlines()

    def pointers(self, function: str) -> dict[str, str]:
        """The instructions that make a pointer, by the name of their result."""
        start = self.definitions[function]
        return dict(VALUE.findall(self.text, start, self.text.index("\n  }", start)))
