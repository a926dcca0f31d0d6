from . import billing, company, daily_runs, endpoints, mailboxes, provider, records
