"""What a person can say about a file, and how an import says no."""

from dataclasses import dataclass, field

MAX_BYTES = 100 * 2**20
MAX_ROWS = 500_000
MAX_COLUMNS = 2_000


@dataclass(frozen=True, slots=True)
class Choices:
    """What is left empty is worked out from the file."""

    kind: str = ""  # "deals" or "contacts"
    encoding: str = ""
    sheet: str = ""
    dates: str = ""  # "day-first" or "month-first"
    decimal: str = ""  # "point" or "comma"
    columns: dict[str, str] = field(default_factory=dict)  # heading or number: field, or ""
    stages: dict[str, int] = field(default_factory=dict)  # name in the file: a stage's id
    fire_rules: bool = False
    overwrite: bool = False  # even what was changed here since the file said it


class FileRefused(Exception):
    """The file cannot be imported as it is. `choice` names the one that would settle it."""

    def __init__(self, message: str, choice: str = "") -> None:
        super().__init__(message)
        self.choice = choice


class Rejected(Exception):
    """One row cannot be imported. The others can."""
