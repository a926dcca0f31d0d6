"""The workflow editor. Each click sends the draft, and gets it back changed and drawn anew.

Only the open card has fields, so a page with 50 steps sends no more of them than the rule form.
"""

from . import page
