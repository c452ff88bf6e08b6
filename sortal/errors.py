"""The two ways in which Sortal stops on purpose."""


class InputError(ValueError):
    """The call or its input is wrong. The command line exits with 2."""


class RunError(RuntimeError):
    """The work could not be finished. The command line exits with 1."""


def check_format(found: object, supported: int, where: object) -> None:
    if found != supported:
        raise InputError(f"{where} has format {found!r}, and this release reads format {supported}: upgrade Sortal")
