"""The command line's entry point: exit status 0 when done, 1 on failure, 2 for a wrong call or input."""

import importlib
import os
import signal
import sys
from collections.abc import Sequence

from ..errors import InputError, RunError
from .arguments import parser
from .session import prepare


def main(argv: Sequence[str] | None = None) -> int:
    args = parser().parse_args(argv)
    prepare(getattr(args, "address", None))
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]  # cron's locale may be ASCII
    try:
        importlib.import_module(f".{args.command}", __package__).run(args)
        sys.stdout.flush()
    except InputError as error:
        return _fail(error, 2)
    except BrokenPipeError:  # as under `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (RunError, OSError) as error:
        return _fail(error, 1)
    except KeyboardInterrupt:
        return _fail("stopped. Finished work is kept: run the same command again to go on.", 128 + signal.SIGINT)
    return 0


def _fail(message: object, status: int) -> int:
    print(f"sortal: {message}", file=sys.stderr)
    return status
