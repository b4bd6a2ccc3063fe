"""Both versions of GNU binutils, as linkers and readers of CTF."""
from pathlib import Path
from typing import NamedTuple

from devlib.programs import ROOT, Command, corpus, output_of, peer


class Binutils(NamedTuple):
    title: str
    ld: Command
    objdump: Command
    probe: Command  # tools/ctf/libctf_probe.c on this version's libctf

    def ask(self, *arguments: object) -> list[list[str]]:
        """The probe's lines, split into fields."""
        text = output_of([*self.probe, *map(str, arguments)])
        return [(line + "\t" * 6).split("\t")[:6] for line in text.splitlines()]


def both_binutils(scratch: Path) -> list[Binutils]:
    """The system's version, and the newest."""
    newest = corpus("peers") / "unpacked/usr"
    build = ["gcc", "-O2", str(ROOT / "tools/ctf/libctf_probe.c"), "-o"]
    output_of([*build, str(scratch / "probe"), "-lctf"])
    output_of([*build, str(scratch / "probe-new"), str(newest / "lib/x86_64-linux-gnu/libctf.so.0"),
               "-Wl,--allow-shlib-undefined,--no-warnings"])
    versions = [(["/usr/bin/ld.bfd"], ["objdump"], [str(scratch / "probe")]),
                (peer("ld.bfd"), peer("objdump"), [*peer("objdump")[:-1], str(scratch / "probe-new")])]
    return [Binutils(output_of([*ld, "-v"]).split()[-1][:7], ld, objdump, probe) for ld, objdump, probe in versions]


def corpus_objects() -> list[Path]:
    return sorted(corpus("ctf-objects").glob("*.o"))


def without_ctf(objects: list[Path], folder: Path) -> list[Path]:
    folder.mkdir()
    for path in objects:
        output_of(["objcopy", "-R", ".ctf", str(path), str(folder / path.name)])
    return [folder / path.name for path in objects]


def link_command(ld: Command, objects: list[Path], output: Path, *options: str) -> Command:
    return [*ld, "-shared", "-z", "muldefs", *options, *map(str, objects), "-o", str(output)]


def encode_command(programs: Path, inputs: list[Path], *options: object) -> Command:
    return [str(programs / "symtype"), "encode", "--format", "ctf", *map(str, [*inputs, *options])]


def ctf_size(elf: Path) -> int:
    sections = (line.split() for line in output_of(["size", "-A", str(elf)]).splitlines())
    return sum(int(fields[1]) for fields in sections if fields[:1] == [".ctf"])
