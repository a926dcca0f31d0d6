"""What the rules cannot settle without a person.

items          what stands in whose inbox
incidents      working off failed and unknown jobs
advice         what to do about an incident
outages        what waits behind a dependency that is not working
banners        what every page says meanwhile
reviews        approving, rejecting and handing over
review_timers  reminders, the deputy, and expiry
differences    what changed between two proposals
steering       running, postponing and cancelling waiting jobs
"""
