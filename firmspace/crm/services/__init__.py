"""Pages, admin, API and actions all write through these; see `firmspace.events.records`."""

from .activity import notes, notifications, tasks
from .contact import contacts
from .custom_fields import custom_fields
from .deal import deals
from .pipeline import create_default_pipeline, pipelines, stages
from .values import constants, variables
