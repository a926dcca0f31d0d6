from . import billing, company, connections, daily_runs, endpoints, mailboxes
