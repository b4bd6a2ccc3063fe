"""How the cost of each command on types grows: a made-up program as large as a kernel, against a tenth of it."""
from functools import partial

from devlib.programs import output_of
from measure import Setup, measure, print_heading, print_pair, take_turns

SIZES = (100_000, 10_000)
COMMANDS = {
    "encode": "encode {0}.o -o {0}.out",
    "encode ctf": "encode {0}.o --format ctf -o {0}.out",
    "dump": "dump {0}.btf",
    "dump c": "dump {0}.btf --format c",
    "type --all": "type {0}.o --all",
    "find": "find {0}.btf --points-to s1",
    "verify": "verify {0}.btf",
    "diff": "diff {0}.o {0}.btf",
}


def run(setup: Setup) -> None:
    symtype = str(setup.programs / "symtype")
    for size in SIZES:
        stem = setup.scratch / str(size)
        stem.with_suffix(".c").write_text("".join(
            f"struct s{n} {{ int a{n}; struct s{n // 2} *up; long (*call)(struct s{n} *); }} v{n};\n"
            for n in range(size)))
        output_of(["gcc", "-g", "-c", f"{stem}.c", "-o", f"{stem}.o"])
        output_of([symtype, "encode", f"{stem}.o", "-o", f"{stem}.btf"])
    print_heading(f"Structs and variables: {SIZES[0]} against {SIZES[1]}, median of {setup.runs}")
    for case, words in COMMANDS.items():
        contenders = {
            str(size): partial(measure, [symtype, *(word.format(setup.scratch / str(size)) for word in words.split())])
            for size in SIZES}
        print_pair(case, take_turns(contenders, setup.runs))
