"""`make chaos`: the whole product at work while things break, judged by what arrived.

__main__   the options, and a throw-away installation
run        the order of events
workload   companies, rules and deals; also lets time pass
crew       the product's processes
inside     how one of them starts: `manage.py`, with tripwires and, on request, sabotage
preload    what they import, once for all
receivers  the mail servers and the webhook receivers, which keep their own books
sign_in    the OAuth server, and the mailboxes that need its tokens
runs       the workflow, and the way that each run must take
connection a company beside another CRM, and the count of what has arrived there
scene      all of these together, and how to wait for them
faults     what goes wrong, and the proof that it hit work
gather     reads the books and the database, a company at a time
count      compares them with what should have happened
report     prints the figures and the verdict
"""
