"""What `rqcron` enqueues. Two of them tick twice, which does no harm."""

from rq import cron

from firmspace.runtime.workers import wakeups

cron.register(wakeups.sweep, wakeups.LOCAL, interval=1, **wakeups.OPTIONS)
