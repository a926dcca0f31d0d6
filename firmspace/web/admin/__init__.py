"""The admin site, and the bases that keep each of its pages inside one company."""

from .records import RecordAdminForm, RecordsAdmin, report_refusal, warners
from .scoped import ScopedAdmin
from .sites import site
