import os
import tempfile
from io import BufferedWriter
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

from django.conf import settings
from django.core.management import CommandError
from django.utils import timezone

from firmspace.backups import tables
from firmspace.backups.archive import FORMAT, MANIFEST, Manifest, StoredTable, is_backup, member_for
from firmspace.backups.schema import Schema
from firmspace.keys import put_in_place
from firmspace.outbound.secrets import keys

COPIES_KEPT = 3


def back_up(schema: Schema, path: Path) -> Manifest:
    """An earlier backup at the path stays until this one is whole and on the disk."""
    try:
        if path.exists() and not _may_replace(path):
            raise CommandError(f"{path} exists and is no backup. Choose another name.")
        handle, draft = tempfile.mkstemp(dir=path.parent, prefix=".firmspace-")  # mode 0600
        try:
            with os.fdopen(handle, "wb") as file:
                with ZipFile(file, "w", ZIP_DEFLATED) as archive:
                    manifest = _fill(archive, schema)
                file.flush()
                os.fsync(handle)
            put_in_place(Path(draft), path)
        finally:
            Path(draft).unlink(missing_ok=True)
    except OSError as error:
        raise CommandError(f"Cannot write the backup {path}: {error.strerror}.") from error
    return manifest


def keep_copy(schema: Schema, occasion: str, name: str) -> Path:
    """A backup in the data folder, which keeps the newest few of each occasion.

    A copy replaces its namesake, so that an upgrade that fails at every start pushes out no other.
    """
    folder = Path(settings.DATA_DIR) / "backups"
    folder.mkdir(mode=0o700, exist_ok=True)
    back_up(schema, path := folder / f"{occasion}-{name}.zip")
    others = sorted(set(folder.glob(f"{occasion}-*.zip")) - {path}, key=os.path.getmtime)
    for old in others[: 1 - COPIES_KEPT]:
        old.unlink(missing_ok=True)
    return path


def _may_replace(path: Path) -> bool:
    return path.is_file() and (path.stat().st_size == 0 or is_backup(path))


def _fill(archive: ZipFile, schema: Schema) -> Manifest:
    described, made_at = {}, timezone.now()
    # Before and after, in case they are being rotated meanwhile.
    earlier_keys = keys()
    with tables.snapshot():
        for table, model in schema.models.items():
            member: Any = archive.open(member_for(table), "w", force_zip64=True)
            with BufferedWriter(member) as rows:
                rows.writelines(tables.dump(model))
            columns = list(tables.columns_of(model))
            described[table] = StoredTable(columns=columns, last_id=tables.last_id(model))
    manifest = Manifest(
        format=FORMAT,
        made_at=made_at,
        migrations=sorted(schema.applied),
        tables=described,
        secret_key=settings.SECRET_KEY,
        encryption_keys=list(dict.fromkeys([*keys(), *earlier_keys])),
    )
    archive.writestr(MANIFEST, manifest.model_dump_json(indent=1))
    return manifest
