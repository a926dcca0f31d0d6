"""Before deleting a contact, a deal or a task, the admin says what the pages say."""

from firmspace.pages.consequences import consequences_of_deleting
from firmspace.web.admin import warners

warners.append(consequences_of_deleting)
