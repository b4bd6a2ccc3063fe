"""How the cost of `symtype encode` grows with its input: ten copies of vmlinux against one."""
from functools import partial

from encoding import measure_encoding
from measure import Cost, Setup, print_heading, print_pair, take_turns, warm

COPIES = 10


def encode_copies(setup: Setup, copies: int) -> Cost:
    result = setup.scratch / "result"
    result.unlink(missing_ok=True)
    inputs = [str(setup.kernel.vmlinux)] * copies
    command = [str(setup.programs / "symtype"), "encode", *inputs, "-o", str(result), "-j", "2"]
    return measure_encoding(command, result)


def run(setup: Setup) -> None:
    print_heading(f"symtype encode on copies of the vmlinux of {setup.kernel.title}, median of {setup.runs}")
    warm(setup.kernel.vmlinux)
    contenders = {f"{copies} x vmlinux": partial(encode_copies, setup, copies) for copies in (COPIES, 1)}
    print_pair("-j2", take_turns(contenders, setup.runs))
