"""The work ahead, with the records and connections as they are today."""
