from .records import RecordAdminForm, RecordsAdmin, warners

__all__ = ["RecordAdminForm", "RecordsAdmin", "warners"]
