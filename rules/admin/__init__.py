"""Rules and jobs in the admin.

rule        the list of rules, and the routes of the pages around the form
wording     a rule in words
form        the form: a sentence, conditions, the action's fields, the message
params      an action's or a trigger's parameters as fields of that form
trigger     which placeholders the chosen trigger has
offset      days before or after a date
conditions  conditions as rows
palette     the placeholders that can be clicked
preview     what the unsaved form would do to a real deal, as one types
trials      the dry run and the backtest
starting    recipes, copies and other filled-in forms
saving      asking about the waiting jobs, and warnings
versions    what each save changed, and restoring
files       export and import
pages       what those pages have in common
switching   changing modes, and the waiting jobs that it costs
dependants  the rules that a deletion elsewhere would affect
job         jobs, read-only
"""

from . import dependants, job, rule

__all__ = ["dependants", "job", "rule"]
