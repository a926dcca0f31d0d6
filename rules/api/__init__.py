from firmspace.api import Routes
from rules.api import foresight, incidents, jobs, rules

routes = Routes("rules")
rules.mount(routes)
jobs.mount(routes)
foresight.mount(routes)
incidents.mount(routes)
