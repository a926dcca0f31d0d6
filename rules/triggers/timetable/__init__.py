"""The trigger `schedule`. Its settings are a *timetable*, and each of its times starts a *round*.

The class `Schedule` is something else: how far from a record's date a time rule fires.
"""
