"""Faults that strike at a chosen change to the disk."""

from sortal.storage import StoragePath


class Killed(BaseException):
    pass


def fail_at(patch, step, error):
    """Stop at that many changes to the disk, and at every one after it."""
    steps = iter(range(step))
    for name in ("write", "move", "remove"):

        def guarded(self, *args, original=getattr(StoragePath, name), frees=name == "remove"):
            if not (frees and isinstance(error, OSError)) and next(steps, None) is None:
                raise error
            return original(self, *args)

        patch.setattr(StoragePath, name, guarded)
