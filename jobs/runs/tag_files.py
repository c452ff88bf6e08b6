"""What a generation of `tag` holds beside its results, so that `export` can give reviews and trends whole."""

from dataclasses import dataclass

from sortal.documents import Format
from sortal.storage import StoragePath

from .record import Run


@dataclass(frozen=True)
class TrendOptions:
    """How the user asked for dates to be read and grouped. What is None is settled from the dates."""

    date_order: str | None = None
    period: str | None = None


_TREND_FORMAT = Format(TrendOptions)


def texts_folder(run: Run, out: StoragePath) -> StoragePath:
    """Give the folder of every row's `text` and `is_result`, in input order. Runs of release 0.1.0 have none."""
    return run.folder_of("results", out).parent / "texts"


def write_trend_options(options: TrendOptions, run: Run, out: StoragePath) -> None:
    _TREND_FORMAT.write(options, _trend_file(run, out))


def read_trend_options(run: Run, out: StoragePath) -> TrendOptions:
    file = _trend_file(run, out)
    return _TREND_FORMAT.read(file) if file.is_file() else TrendOptions()


def _trend_file(run: Run, out: StoragePath) -> StoragePath:
    return run.folder_of("results", out).parent / "trend.json"
