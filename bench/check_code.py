"""`symtype check` beside `objdump -d`, which only decodes and prints; and its growth with the input."""
import shutil
from functools import partial

from devlib.programs import corpus, output_of
from measure import Setup, measure, print_heading, print_pair, take_turns

CASES = [("amd64", "libcrypto.a"), ("amd64", "libicui18n.a"), ("amd64", "libdav1d.so.6*"),
         ("arm64", "libcrypto.a")]
OBJDUMP = {"amd64": "objdump", "arm64": "aarch64-linux-gnu-objdump"}
FINDINGS = 1


def run(setup: Setup) -> None:
    check = [str(setup.programs / "symtype"), "check", "-j1"]
    print_heading(f"check -j1 on Debian's libraries, median of {setup.runs}")
    for architecture, name in CASES:
        library = str(next(corpus(f"libraries-{architecture}").glob(name)))
        objdump = shutil.which(OBJDUMP[architecture]) or OBJDUMP[architecture]
        contenders = {"objdump -d": partial(measure, [objdump, "-d", library]),
                      "symtype": partial(measure, [*check, library], FINDINGS)}
        print_pair(f"{name[3:].split('.')[0]} {architecture}", take_turns(contenders, setup.runs))
        if name == "libcrypto.a":
            contenders["symtype"] = partial(measure, [*check[:-1], "-j2", library], FINDINGS)
            print_pair("the same, -j2", take_turns(contenders, setup.runs))

    print_heading("check -j1 on one function of 200,000 blocks, and of a tenth of that")
    contenders = {}
    for blocks in 200_000, 20_000:
        source, file = setup.scratch / "a.s", setup.scratch / f"{blocks}.o"
        source.write_text(f".globl f; f: .rept {blocks}; push %rbx; jz 1f; call g; 1: pop %rbx; .endr; ret\n")
        output_of(["as", str(source), "-o", str(file)])
        contenders[f"{blocks} blocks"] = partial(measure, [*check, str(file)], FINDINGS)
    print_pair("growth", take_turns(contenders, setup.runs))
