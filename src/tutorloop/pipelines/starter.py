"""Copying the shipped folders out for editing."""

import shutil
from pathlib import Path

from tutorloop.records import UserError
from tutorloop.records.files import shipped


def copy_shipped(target: Path) -> list[Path]:
    """Returns the new folders. Nothing is copied if any is there already."""
    folders = {target / folder.name: folder for folder in sorted(shipped("").iterdir()) if folder.is_dir()}
    for copy in folders:
        if copy.exists():
            raise UserError(f"{copy} exists, and would be overwritten; choose another folder")
    for copy, folder in folders.items():
        shutil.copytree(folder, copy)
    return list(folders)
