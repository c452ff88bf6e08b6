"""The ways in which Sortal stops on purpose."""


class InputError(ValueError):
    """The call or its input is wrong. The command line exits with 2."""


class RunError(RuntimeError):
    """The work could not be finished. The command line exits with 1."""


class OutageError(RunError):
    """A service, such as S3 or the model hub, kept failing while it was tried again."""
