"""A backup is a zip file: a manifest, and one file of rows for each table."""

import json
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from django.core.management import CommandError
from pydantic import AwareDatetime, BaseModel

FORMAT = 1
MANIFEST = "manifest.json"

# What zipfile raises depends on which byte is wrong.
_DAMAGE = (BadZipFile, zlib.error, EOFError, KeyError, OSError, RuntimeError, TypeError, ValueError)


class StoredTable(BaseModel):
    columns: list[str]
    last_id: int


class Manifest(BaseModel):
    format: int
    made_at: AwareDatetime
    migrations: list[tuple[str, str]]
    tables: dict[str, StoredTable]
    secret_key: str
    encryption_keys: list[str]


def member_for(table: str) -> str:
    return f"tables/{table}.jsonl"


def is_backup(path: Path) -> bool:
    """Many kinds of zip file have a `manifest.json`, so it is read."""
    try:
        with ZipFile(path) as archive:
            return bool(Manifest.model_validate_json(archive.read(MANIFEST)))
    except _DAMAGE:
        return False


@contextmanager
def opened(path: Path) -> Iterator[tuple[Manifest, ZipFile]]:
    """Only after every checksum has been compared."""
    with ExitStack() as stack:
        file = stack.enter_context(path.open("rb"))
        try:
            archive = stack.enter_context(ZipFile(file))
            manifest = _checked(archive)
        except _DAMAGE as error:
            raise CommandError(f"{path} is damaged, or is no backup of Firmspace.") from error
        yield manifest, archive


def _checked(archive: ZipFile) -> Manifest:
    contents = json.loads(archive.read(MANIFEST))
    if contents["format"] > FORMAT:
        raise CommandError(
            f"The backup has format {contents['format']}, and this version of Firmspace reads "
            f"up to {FORMAT}. Install a newer one."
        )
    manifest = Manifest.model_validate(contents)
    if archive.testzip() or set(map(member_for, manifest.tables)) - set(archive.namelist()):
        raise BadZipFile
    return manifest
