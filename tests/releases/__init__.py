"""Each release leaves a filled backup and its API description here, and later ones honour both."""

from pathlib import Path

KEPT = Path(__file__).with_name("kept")
