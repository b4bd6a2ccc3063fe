"""Code shared by the programs in tools/ and bench/."""
import sys
from typing import Callable, NoReturn


class ToolError(Exception):
    """Bad input or a failed step: worth a message, but no traceback."""


def run_main(name: str, main: Callable[[], int]) -> NoReturn:
    try:
        sys.exit(main())
    except (ToolError, OSError) as error:
        print(f"{name}: {error}", file=sys.stderr)
        sys.exit(2)
