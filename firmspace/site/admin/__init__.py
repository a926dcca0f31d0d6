from . import billing, company, daily_runs, endpoints, files, intake, mailboxes, provider, records
