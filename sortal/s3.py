"""S3 that waits out passing faults, in whichever process it is used."""

from __future__ import annotations

import re
from typing import Any

from pyarrow import fs as arrow_fs

from .errors import OutageError

ATTEMPTS = 12  # the waits double from 50 ms, and add up to about 100 s
_OUTAGE = re.compile(
    r"AWS Error (SLOW_DOWN|SERVICE_UNAVAILABLE|THROTTLING|INTERNAL_FAILURE|NETWORK_CONNECTION|REQUEST_TIMEOUT"
    r"|\w+ \(HTTP status (5\d\d|429)\))"
)


class PatientS3(arrow_fs.S3FileSystem):
    """An S3 file system that keeps its retries when Ray sends it to a worker. pyarrow's own goes back to three."""

    @staticmethod
    def like(filesystem: arrow_fs.S3FileSystem) -> PatientS3:
        _, (options,) = filesystem.__reduce__()
        return _with_options(options)

    def __reduce__(self) -> tuple[Any, ...]:
        return _with_options, super().__reduce__()[1]


def _with_options(options: dict[str, Any]) -> PatientS3:
    return PatientS3(**options, retry_strategy=arrow_fs.AwsDefaultS3RetryStrategy(ATTEMPTS))


def is_outage(error: BaseException) -> bool:
    """Whether an error says that S3 is down or overloaded, and nothing about the file or the user's rights."""
    return isinstance(error, OSError) and bool(_OUTAGE.search(str(error)))


def outage_error(error: BaseException) -> OutageError:
    return OutageError(f"S3 is unavailable, so run the command again later ({error})")
