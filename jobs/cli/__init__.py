"""The command line. Exit status is 0 when done, 1 on failure, and 2 for a wrong call or input."""

import os
import signal
import sys
from collections.abc import Sequence

from sortal.errors import InputError, RunError

from ..cluster.stopping import terminating_as_interrupt
from .parser import parse


def main(arguments: Sequence[str] | None = None) -> int:
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]  # cron's locale may be ASCII
    try:
        run, options = parse(sys.argv[1:] if arguments is None else arguments)
        with terminating_as_interrupt():
            run(options)
        sys.stdout.flush()
    except InputError as error:
        return _fail(error, 2)
    except BrokenPipeError:  # as under `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except RunError as error:
        return _fail(error, 1)
    except OSError as error:
        from sortal import s3

        return _fail(s3.outage_error(error) if s3.is_outage(error) else error, 1)
    except KeyboardInterrupt:
        return _fail("stopped. Finished work is kept: run the same command again to go on.", 128 + signal.SIGINT)
    return 0


def _fail(message: object, status: int) -> int:
    print(f"sortal: {message}", file=sys.stderr)
    return status
