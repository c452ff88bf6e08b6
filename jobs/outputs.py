"""Rules for every `--out` folder."""

import os
from dataclasses import replace

from ..errors import InputError
from ..models import ModelRef, copy_model
from ..naming.folder import Card
from ..storage import OUTPUT_MARKER, Place
from .session import is_private, is_submitted


def claim(out: Place, command: str) -> Place:
    """Mark a new or empty folder as this command's, or check that it is already. Returns the marker."""
    if is_submitted() and not out.scheme and "/runtime_resources/" in os.path.realpath(out.path):
        raise InputError(
            f"--out {out} is in the job's working folder, which Ray deletes: give a path on shared storage, or a URI"
        )
    marker = out / OUTPUT_MARKER
    if marker.is_file():
        owner = marker.read().decode().strip()
        if owner != command:
            raise InputError(f"--out {out} holds the output of `sortal {owner}`: give another folder")
        return marker
    if out.is_file():
        raise InputError(f"--out {out} is a file: give a new or empty folder")
    if others := [name for name in out.names() if not name.startswith(".") and name != "lost+found"]:
        raise InputError(f"--out {out} holds other things, such as {others[0]}: give a new or empty folder")
    try:
        marker.write(f"{command}\n".encode())
    except (PermissionError, NotADirectoryError) as error:
        raise InputError(f"cannot write to --out {out}: {error.strerror}") from None
    return marker


def share_model(model: ModelRef, folder: Place) -> ModelRef:
    """A model that is on the driver's own disk is copied to where every node can read it."""
    if is_private():
        own = model.fetch()  # here, where the user sees the download's progress
        Card.read(own, "default").base_folder(own)
    if is_private() or model.folder is None or model.folder.scheme:
        return model
    copy = folder / "models" / model.revision
    copy_model(model.folder, copy)
    return replace(model, folder=copy)
