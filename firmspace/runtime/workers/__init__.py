"""Scale-out on django-rq. Redis carries only wake-ups; the jobs and their times stay in rows."""
