"""The options that many commands share. Each command's own `Options` builds on these."""

from dataclasses import dataclass

from sortal.errors import InputError
from sortal.models.compute import AUTO, check_choices


@dataclass(frozen=True, kw_only=True)
class JobOptions:
    """Where a job runs, and where it writes."""

    out: str
    address: str | None = None  # None is the submitted job's cluster, or RAY_ADDRESS, or a private Ray
    wait_minutes: float = 30  # for nodes, and for a pool to finish any work

    def __post_init__(self) -> None:
        require_positive(self, "wait_minutes")


@dataclass(frozen=True, kw_only=True)
class ModelOptions(JobOptions):
    device: str = AUTO
    precision: str = AUTO

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choices(self.device, self.precision)


@dataclass(frozen=True, kw_only=True)
class BulkOptions(JobOptions):
    limit: int | None = None  # preview the first rows
    allow_shrink: bool = False
    actors: int | None = None  # at most, for each stage

    def __post_init__(self) -> None:
        super().__post_init__()
        require_positive(self, "limit", "actors")


@dataclass(frozen=True, kw_only=True)
class BulkModelOptions(BulkOptions, ModelOptions):
    gpu_share: float | None = None  # None is the model's own
    batch_tokens: int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        require_positive(self, "batch_tokens")
        if self.gpu_share is not None and not 0.01 <= self.gpu_share <= 1:
            raise InputError(f"--gpu-share is from 0.01 to 1: got {self.gpu_share}")


def flag_of(field_name: str) -> str:
    return f"--{field_name.replace('_', '-')}"


def require_positive(options: object, *field_names: str) -> None:
    """Check the fields that are set."""
    for name in field_names:
        if (value := getattr(options, name)) is not None and not value > 0:
            raise InputError(f"{flag_of(name)} must be above 0: got {value}")
