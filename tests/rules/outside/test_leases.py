from django.utils import timezone

from rules.engine.queue import leases, transitions
from rules.models import Job
from tests.rules.outside import hook_rule


def test_one_beat_renews_all_that_is_still_ours(
    firm, endpoint, clock, settings, django_assert_max_num_queries
):
    hook_rule(firm, endpoint)
    firm.deals(20, firm.offer)
    ends = leases.new_end()
    jobs = transitions.claim(list(firm.all(Job)), timezone.now(), lease_until=ends)
    firm.all(Job).filter(pk=jobs[0].pk).update(token="another worker's")
    keeper = leases.LeaseKeeper()
    keeper.beaten_at -= settings.LEASE_SECONDS
    settings.LEASE_SECONDS *= 2

    with django_assert_max_num_queries(4):
        keeper.keep(jobs)

    assert [job.lease_until > ends for job in firm.all(Job)] == [False, *[True] * 19]
