"""The query commands as whole processes, beside bpftool, pahole, pfunct and drgn."""
from functools import partial

from devlib.programs import Command, peer
from measure import Setup, measure, print_heading, print_pair, take_turns, warm

# A query takes milliseconds, so it is run more often than an encoder.
MORE_RUNS = 5
DRGN = """import drgn, sys
program = drgn.Program()
program.extra_module(sys.argv[1], create=True).try_file(sys.argv[1], force=True)
print(program["init_task"].type_.type_name())"""


def run(setup: Setup) -> None:
    vmlinux, symtype = str(setup.kernel.vmlinux), str(setup.programs / "symtype")
    bpftool = [*peer("bpftool"), "btf", "dump", "file", vmlinux]
    pahole, pfunct = [*peer("pahole"), "-F", "btf"], [*peer("pfunct"), "-F", "btf"]
    cases: list[tuple[str, str, Command, Command]] = [
        ("dump raw", "bpftool", bpftool, ["dump"]),
        ("dump c", "bpftool", [*bpftool, "format", "c"], ["dump", "--format", "c"]),
        ("dump json", "bpftool", [*bpftool, "--json"], ["dump", "--json"]),
        ("layout", "pahole", [*pahole, "-C", "task_struct", vmlinux], ["layout", "task_struct"]),
        ("type", "pfunct", [*pfunct, "-P", "-f", "tcp_sendmsg", vmlinux], ["type", "tcp_sendmsg"]),
        ("find contains", "pahole", [*pahole, "-d", "-i", "sock_common", vmlinux],
         ["find", "--contains", "sock_common"]),
        ("find points-to", "pahole", [*pahole, "-f", "mm_struct", vmlinux],
         ["find", "--points-to", "mm_struct"]),
        ("find takes", "pfunct", [*pfunct, "-P", "-c", "sock", vmlinux], ["find", "--takes", "sock"]),
        ("DWARF variable", "drgn", [*peer("python3", "drgn"), "-c", DRGN, vmlinux],
         ["type", "init_task", "--dwarf"]),
    ]
    warm(setup.kernel.vmlinux)
    print_heading(f"Queries on the vmlinux of {setup.kernel.title}, median of {setup.runs * MORE_RUNS}")
    for case, name, theirs, (command, *arguments) in cases:
        contenders = {name: partial(measure, theirs),
                      "symtype": partial(measure, [symtype, command, vmlinux, *arguments])}
        print_pair(case, take_turns(contenders, setup.runs * MORE_RUNS))
