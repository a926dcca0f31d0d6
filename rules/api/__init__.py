from firmspace.api import Routes
from rules.api import incidents, jobs, rules, runs, simulation, trials, undo, workflows

routes = Routes("rules")
rules.mount(routes)
workflows.mount(routes)
jobs.mount(routes)
runs.mount(routes)
undo.mount(routes)
simulation.mount(routes)
trials.mount(routes)
incidents.mount(routes)
