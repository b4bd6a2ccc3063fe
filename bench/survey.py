"""Every command on each format, on a tiny file and on large ones, beside the fastest peer for that job."""
import math
import random
import shutil
import statistics
from functools import partial
from pathlib import Path
from typing import Callable, NamedTuple

from devlib.programs import Command, corpus, output_of, peer
from measure import Cost, Setup, measure, take_turns

# A case is repeated until it has taken about this long, so that short ones are steady too.
SECONDS_PER_CASE = 0.5
MOST_RUNS = 200
# A peer that is this much slower is stopped.
HIGHEST_RATIO = 10
FINDINGS = 1
SAMPLED_STRUCTS = 40


class Case(NamedTuple):
    job: str
    ours: list[str]
    peers: dict[str, Command]


class Names(NamedTuple):
    """What to ask a file about."""
    function: str
    struct: str
    member: str  # a struct that others contain


def system(program: str) -> Command:
    return [shutil.which(program) or program]


def gdb(file: str, command: str) -> Command:
    return [*system("gdb"), "-batch", "-nx", "-ex", command, file]


def common_cases(file: str, names: Names, source: str) -> list[Case]:
    """What pahole and pfunct can do with both BTF and DWARF."""
    pahole, pfunct = [*peer("pahole"), "-F", source], [*peer("pfunct"), "-F", source]
    ours = [file, "--dwarf"] if source == "dwarf" else [file]

    def with_gdb(peers: dict[str, Command], command: str) -> dict[str, Command]:
        return {**peers, "gdb": gdb(file, command)} if source == "dwarf" else peers

    layout = with_gdb({"pahole": [*pahole, "-C", names.struct, file]}, f"ptype /o struct {names.struct}")
    # With DWARF, pahole's own search ends at the first unit that has the type. --sizes only reads them all.
    search = ["--sizes"] if source == "dwarf" else ["-d", "-i", names.member]
    # pahole -C stops at the first definition, as --first does. A filter by prefix shows them all, as we do.
    more_layouts = [
        Case("layout --first", ["layout", *ours, names.struct, "--first"], layout),
        Case("layout, peer reads all", ["layout", *ours, names.struct],
             {"pahole": [*pahole, f"--prefix_filter={names.struct}", file]}),
    ]
    return [
        Case("type", ["type", *ours, names.function],
             with_gdb({"pfunct": [*pfunct, "-P", "-f", names.function, file]}, f"whatis {names.function}")),
        Case("type --all", ["type", *ours, "--all"], {"pfunct": [*pfunct, "-P", file]}),
        Case("layout", ["layout", *ours, names.struct], layout),
        *(more_layouts if source == "dwarf" else []),
        Case("find", ["find", *ours, "--contains", names.member],
             {"pahole": [*pahole, *search, file]}),
    ]


def btf_cases(file: str, names: Names) -> list[Case]:
    bpftool = [*peer("bpftool"), "btf", "dump", "file", file]
    return [
        Case("dump", ["dump", file], {"bpftool": bpftool}),
        Case("dump --format c", ["dump", file, "--format", "c"], {"bpftool": [*bpftool, "format", "c"]}),
        Case("dump --json", ["dump", file, "--json"], {"bpftool": [*bpftool, "--json"]}),
        Case("verify", ["verify", file], {"bpftool": bpftool}),
        *common_cases(file, names, "btf"),
    ]


def dwarf_cases(file: str, names: Names, scratch: Path) -> list[Case]:
    output = str(scratch / "output")
    encode = [*peer("pahole"), "-j2", "--btf_features=default", f"--btf_encode_detached={output}", file]
    return [
        Case("encode", ["encode", file, "-o", output], {"pahole": encode}),
        Case("encode --format ctf", ["encode", file, "--format", "ctf", "-o", output], {"pahole": encode}),
        Case("dump --format c", ["dump", file, "--dwarf", "--format", "c"],
             {"pahole": [*peer("pahole"), "-F", "dwarf", "--compile", file]}),
        *common_cases(file, names, "dwarf"),
    ]


def ctf_cases(file: str, names: Names) -> list[Case]:
    # gdb 13 aborts on a large archive.
    objdump = {"objdump": [*system("objdump"), "--ctf", file]}
    return [
        Case("dump", ["dump", file], objdump),
        Case("verify", ["verify", file], objdump),
        Case("type --all", ["type", file, "--all"], objdump),
        Case("type", ["type", file, names.function], objdump),
        Case("layout", ["layout", file, names.struct], objdump),
    ]


def code_cases(file: str) -> list[Case]:
    """No peer checks or generates tables, so these stand beside what only decodes the code."""
    objdump = {"objdump -d": [*system("objdump"), "-d", file]}
    return [Case("check", ["check", file], objdump), Case("unwind", ["unwind", file], objdump)]


def survey(setup: Setup, title: str, cases: list[Case]) -> None:
    print(f"\n{title}\n{'':<22}{'CPU ms':>10}{'peak MB':>9}  {'fastest peer':<14}{'CPU ms':>10}{'peak MB':>9}"
          f"{'ratio':>8}{'wall':>8}", flush=True)
    for case in cases:
        also_fine = FINDINGS if case.job in ("check", "unwind") else 0
        run_ours = partial(measure, [str(setup.programs / "symtype"), *case.ours], also_fine)
        patience = math.ceil(run_ours().cpu * HIGHEST_RATIO)
        contenders = {name: partial(measure, command, most_seconds=patience) for name, command in case.peers.items()}
        first = {name: run() for name, run in contenders.items()}
        name = min(first, key=lambda candidate: first[candidate].cpu)
        stopped = first[name].cpu >= patience - 0.05
        runs = min(MOST_RUNS, max(setup.runs, int(SECONDS_PER_CASE / first[name].wall)))
        run_theirs: Callable[[], Cost] = contenders[name]
        if stopped:
            run_theirs = partial(first.__getitem__, name)
        theirs, ours = take_turns({name: run_theirs, "symtype": run_ours}, runs).values()
        print(f"{case.job:<22}{ours.cpu * 1e3:>10.2f}{ours.megabytes:>9.0f}  {name:<14}{theirs.cpu * 1e3:>10.2f}"
              f"{theirs.megabytes:>9.0f}{theirs.cpu / ours.cpu:>7.1f}x{theirs.wall / ours.wall:>7.1f}x"
              f"{'  or more' if stopped else ''}", flush=True)


def sample_layouts(setup: Setup, vmlinux: str) -> None:
    """What pahole -C costs depends on the unit that first defines the struct, so one struct tells little."""
    symtype = str(setup.programs / "symtype")
    # Not through this process, whose peak memory would count for all later ones.
    listing = """ "$0" dump "$1" | sed -n "s/^[^ ]* STRUCT '\\([^(']*\\)'.*/\\1/p" """
    structs = sorted(set(output_of(["sh", "-c", listing, symtype, vmlinux]).split()))
    pairs = [(measure([symtype, "layout", vmlinux, "--dwarf", name]).cpu,
              measure([*peer("pahole"), "-F", "dwarf", "-C", name, vmlinux], most_seconds=2).cpu)
             for name in random.Random(0).sample(structs, SAMPLED_STRUCTS)]
    ratios = sorted(theirs / ours for ours, theirs in pairs)
    print(f"\nlayout of {len(pairs)} random structs, beside pahole -C, which is stopped after 2 s\n"
          f"median {statistics.median(ours for ours, _ in pairs) * 1e3:.0f} ms and {statistics.median(ratios):.1f}x;"
          f" below 2x: {[round(ratio, 1) for ratio in ratios if ratio < 2]}", flush=True)


def run_tiny(setup: Setup) -> None:
    source = setup.scratch / "tiny.c"
    source.write_text("struct point { int x, y; }; struct line { struct point from, to; };\n"
                      "int width(struct line *line) { return line->to.x - line->from.x; }\n")
    names = Names("width", "line", "point")
    dwarf, btf, ctf = (str(setup.scratch / f"{name}.so") for name in ("dwarf", "btf", "ctf"))
    for flag, file in ("-g", dwarf), ("-gbtf", btf), ("-gctf", ctf):
        output_of(["gcc", flag, "-O2", "-shared", str(source), "-o", file])
    diff = Case("diff", ["diff", dwarf, dwarf], {"abidiff": [*peer("abidiff"), dwarf, dwarf]})
    survey(setup, "A tiny library with DWARF", [*dwarf_cases(dwarf, names, setup.scratch), diff, *code_cases(dwarf)])
    survey(setup, "The same with BTF", btf_cases(btf, names))
    survey(setup, "The same with CTF", ctf_cases(ctf, names))


def run_kernel(setup: Setup) -> None:
    vmlinux, names = str(setup.kernel.vmlinux), Names("vfs_read", "task_struct", "kref")
    # In a vmlinux, `type --all` would also list what only DWARF has.
    raw = str(setup.scratch / "vmlinux.btf")
    output_of(["llvm-objcopy-19", "-Obinary", "--only-section=.BTF", vmlinux, raw])
    survey(setup, f"The BTF of {setup.kernel.title}", btf_cases(raw, names))
    survey(setup, "Its DWARF", dwarf_cases(vmlinux, names, setup.scratch))
    sample_layouts(setup, vmlinux)


def run_libraries(setup: Setup) -> None:
    def debug_file(folder: Path, library: str) -> str:
        notes = output_of(["readelf", "-n", str(folder / library)])
        build_id = notes.split("Build ID: ")[1].split()[0]
        return str(folder / "debug/.build-id" / build_id[:2] / f"{build_id[2:]}.debug")

    libc = debug_file(corpus("library-pairs") / "old", "libc.so")
    survey(setup, "glibc's compressed DWARF", dwarf_cases(libc, Names("getpwnam", "malloc_state", "timespec"), setup.scratch))

    # pahole gives up early on this library, so only gdb can be asked.
    folder = corpus("large-library")
    ceph = debug_file(folder, "libceph-common.so")
    survey(setup, "A large C++ library's compressed DWARF", [
        Case("type", ["type", ceph, "ceph_str_hash_linux"], {"gdb": gdb(ceph, "whatis ceph_str_hash_linux")}),
        Case("layout", ["layout", ceph, "pg_pool_t"], {"gdb": gdb(ceph, "ptype /o pg_pool_t")}),
        *code_cases(str(folder / "libceph-common.so")),
    ])

    linked = str(setup.scratch / "ctf.so")
    output_of(["gcc", "-shared", "-Wl,-z,muldefs,--no-warnings", *map(str, sorted(corpus("ctf-objects").glob("*.o"))), "-o", linked])
    survey(setup, "binutils' libraries with ld's CTF", ctf_cases(linked, Names("bfd_openr", "bfd", "")))

    clang = str(corpus("clang-library") / "libbinutils.so")
    survey(setup, "The same from clang 19, with DWARF", [
        *dwarf_cases(clang, Names("bfd_openr", "bfd", "bfd_hash_entry"), setup.scratch), *code_cases(clang)])
