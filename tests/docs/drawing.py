"""Graphviz must draw names as they are, whatever they would mean in dot or HTML."""
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from examples import shell

# Each name in the file, and what is drawn for it.
NAMES = {
    b'a"b<i>&lt;': 'a"b<i>&lt;',
    b"</td></tr></table>>];x[": "</td></tr></table>>];x[",
    b"<!--]]>{|}": "<!--]]>{|}",
    rb"a\N\G\E\l\\b": r"a\N\G\E\l\\b",
    b"bad\xff\xc0byte": "bad\ufffd\ufffdbyte",
    b"esc\x1b\nape": r"esc\x1b\x0aape",
    "größe".encode(): "größe",
    "not\ufffe\uffffxml".encode(): "not\ufffd\ufffdxml",
    b"long" * 5000: "long" * 5000,
}


def texts(xml: str, tag: str) -> list[str | None]:
    return [element.text for element in ElementTree.fromstring(xml).iterfind(".//{*}" + tag)]


def missing_rows(place: str, rows: list[str | None]) -> Iterator[str]:
    for number, name in enumerate(NAMES.values()):
        for row in (f"struct {name}", f"{4 * number}: struct {name} {name}"):
            if (row if len(row) <= 1000 else row[:1000] + "...") not in rows:
                yield f"{row[:100]!r} is not in {place}"


def misdrawn_names(folder: Path) -> Iterator[str]:
    stand_ins = {chr(ord("A") + number) * len(name): name for number, name in enumerate(NAMES)}
    members = "".join(f"struct {name} {{ int x; }} {name};" for name in stand_ins)
    shell(f"cc -g -c -xc - -o odd.o <<<'struct odd {{ {members} }} v;'; symtype encode odd.o -o odd.btf", folder)
    btf = (folder / "odd.btf").read_bytes()
    for stand_in, name in stand_ins.items():
        btf = btf.replace(stand_in.encode(), name)
    (folder / "odd.btf").write_bytes(btf)
    graph = shell("symtype dump odd.btf odd --format dot | tee odd.dot", folder).stdout
    labels = re.findall(r"label=<(.*?)>\];$", graph.replace("\\\\", "\\"), re.M | re.S)
    yield from missing_rows("the labels", [row for label in labels for row in texts(label, "td")])
    if shutil.which("dot") is None:
        print("no graph is drawn, for want of dot")
    elif (result := shell("dot -Tsvg odd.dot -o odd.svg", folder)).returncode != 0:
        yield f"dot refuses the graph: {result.stdout[:2000]}"
    else:
        yield from missing_rows("the drawing", texts((folder / "odd.svg").read_text("utf-8"), "text"))
