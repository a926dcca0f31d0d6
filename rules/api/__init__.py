from firmspace.api import Routes
from rules.api import incidents, jobs, rules, simulation, undo

routes = Routes("rules")
rules.mount(routes)
jobs.mount(routes)
undo.mount(routes)
simulation.mount(routes)
incidents.mount(routes)
