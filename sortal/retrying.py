"""Waiting out a service's passing faults."""

import logging
from collections.abc import Callable
from typing import TypeVar

import tenacity

from .errors import OutageError

PATIENCE_SECONDS = 100
Result = TypeVar("Result")


def with_retries(call: Callable[[], Result]) -> Result:
    """Repeat a call with back-off for as long as it raises `OutageError`, up to `PATIENCE_SECONDS`."""

    def announce(state: tenacity.RetryCallState) -> None:
        if state.attempt_number == 1 and state.outcome:
            logging.getLogger("sortal").warning(
                "%s. Trying again for %d s.", state.outcome.exception(), PATIENCE_SECONDS
            )

    retrying = tenacity.Retrying(
        retry=tenacity.retry_if_exception_type(OutageError),
        wait=tenacity.wait_exponential_jitter(max=15),
        stop=tenacity.stop_after_delay(PATIENCE_SECONDS),
        before_sleep=announce,
        reraise=True,
    )
    return retrying(call)
