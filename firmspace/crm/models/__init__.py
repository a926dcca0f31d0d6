from .activity import Note, Notification, Task
from .contact import Contact
from .custom_field import CustomField
from .deal import Deal, Pipeline, Stage
from .upload import ImportedRow, Upload
