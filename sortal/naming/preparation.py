"""Writing a generator's inputs, either in this process or on other cores while the model runs."""

from collections.abc import Iterator, Sequence
from functools import cache, partial
from itertools import islice
from pathlib import Path

from ..taxonomy.entities import Entity
from .default.patterns import Patterns
from .input_forms import InputForm

_SETS_FOR_THE_MODEL = 256  # that are handed on together
_SETS_FOR_A_HELPER = 16
_IDLE_SECONDS = 60  # after which a helper ends


class InputWriter:
    """Writes the inputs of the model in a folder. Helpers are processes, since the work is all in Python."""

    def __init__(self, folder: Path, form: InputForm, helpers: int = 0) -> None:
        self.folder, self.form, self.patterns = folder, form, Patterns.read(folder)
        self.pool = None
        if helpers:
            from loky import ProcessPoolExecutor

            self.pool = ProcessPoolExecutor(helpers, timeout=_IDLE_SECONDS)

    def texts(self, sets: Sequence[Sequence[Entity]]) -> Iterator[list[str]]:
        """Give the inputs in order, some at a time. Helpers write the next ones meanwhile."""
        if not self.pool or len(sets) <= _SETS_FOR_A_HELPER:
            yield [self.form.text(members, self.patterns) for members in sets]
            return
        written = self.pool.map(partial(_write, self.folder, self.form), sets, chunksize=_SETS_FOR_A_HELPER)
        while texts := list(islice(written, _SETS_FOR_THE_MODEL)):
            yield texts


_helpers_patterns = cache(Patterns.read)


def _write(folder: Path, form: InputForm, members: Sequence[Entity]) -> str:
    return form.text(members, _helpers_patterns(folder))
