from firmspace.api import Routes
from rules.api import incidents, jobs, rules, simulation

routes = Routes("rules")
rules.mount(routes)
jobs.mount(routes)
simulation.mount(routes)
incidents.mount(routes)
