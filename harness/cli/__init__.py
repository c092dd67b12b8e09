"""The command line. Each command imports what it needs, so that --help answers at once."""

import gc
import io
import os
import sys
from typing import Any

from harness.core.collector import RARELY
from harness.core.display import one_line, visible
from harness.core.errors import InputError

BAD_INPUT, CRASH = 2, 4  # 1 is left to a gate or --verify that failed


class _Pipe(io.FileIO):
    """When its reader has gone, as `head` does, the command goes on to its own exit status."""

    def write(self, data: Any, /) -> int:
        try:
            return super().write(data)
        except BrokenPipeError:
            return memoryview(data).nbytes


def main() -> None:
    gc.set_threshold(*RARELY)
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        if stream is not None and stream is getattr(sys, f"__{name}__") and not stream.isatty():
            buffer = io.BufferedWriter(_Pipe(stream.fileno(), "w", closefd=False))
            setattr(sys, name, stream := io.TextIOWrapper(buffer, stream.encoding, line_buffering=True))
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        from harness.cli.commands import app

        app(prog_name="harness")
    except InputError as error:
        _stop(*map(str, error.problems))
    except MemoryError:
        _stop("there is not enough memory for this run. Free some, or score fewer items or models at once.")
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or a full disk is reported again at exit
        _stop(f"{error.filename or 'output'}: {error.strerror or error}.")
    except SystemExit as error:
        # The argument parser turns an early end of input or output into a 1.
        if error.code == 1 and isinstance(cause := error.__context__, Exception) and type(cause).__name__ != "Exit":
            _crash(cause)
        raise
    except Exception as error:
        _crash(error)
    finally:
        gc.freeze()  # or every object is visited once more on the way out


def _stop(*problems: str) -> None:
    for problem in problems:
        print(f"error: {one_line(problem)}", file=sys.stderr)
    sys.exit(BAD_INPUT)


def _crash(error: Exception) -> None:
    import traceback

    print(visible("".join(traceback.format_exception(error))), file=sys.stderr)
    print("error: the harness crashed, which is its own fault. No verdict was reached.", file=sys.stderr)
    sys.exit(CRASH)
