"""From an event to a journal line, a module for each step.

hear         the host tells of a write and its events
match        an event makes jobs
sweep        one round over what is due
claim        picks the jobs that can start
facts        reads the world again
decide       comes to a verdict, without effects
holds        stops a job if a person must say yes first
recheck      takes back the question once a yes would be in vain
run_local    takes local jobs through all that in one transaction
batch        gathers their verdicts, and acts on them as a set
conclude     ends jobs, with their journal lines and incidents

A job that calls another system takes a longer way after the sweep:

lanes        groups the due jobs by the dependency that they would call
callers      the threads that work the lanes
turn         keeps one lane's calls under way
run_outside  claims jobs, decides, records "about to send", and calls
run_ai       asks the model instead, stores its choice, and only then carries that out
last_look    the fresh decision that both take just before they act
settle       records the result: success, retry, dead letter or unknown
leases       keeps a claim alive
abandoned    clears up after dead workers
outages      probes, and tells people
external     the same steps, for a worker that comes through the API

What `decide` asks, beside its own checks:

standing     whether the record, its stage and what happened to it are as they were
conditions   whether the rule's conditions hold, on live values
restraints   working hours, roll-out, and how often for each record
checks       the shape of a check and of its finding; `evidence` has the values compared
timing       when a job is due
uses         stores that a rationed rule has acted

Two kinds of event come from the engine itself:

dates        what time rules watch
arming       a write or a new rule sets timers
timers       a timer that is due becomes an event
sequences    a job's end becomes an event for the rules that follow
occasions    whether such an event still holds

transitions  every change of a job's status
requested    one rule's job for one record, on request
by_hand      what people can do to jobs
"""
