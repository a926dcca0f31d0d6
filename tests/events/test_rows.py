from datetime import date
from decimal import Decimal

from django.utils import timezone

from firmspace.crm.models import Deal
from firmspace.events import rows
from firmspace.events.snapshots import snapshot
from firmspace.outbound.models import Dependency
from firmspace.outbound.secrets import reveal
from firmspace.webhooks.models import Endpoint


def test_rows_are_stored_as_django_would_store_them(firm, monkeypatch):
    monkeypatch.setattr(rows, "_SQLITE_PARAMETERS", 40)  # several statements
    samples = [
        {"title": "100% \\ 'O\"Neil' %s ? 😀\n", "amount": Decimal("1E+3"), "custom": {"a": None}},
        {"title": "null", "amount": Decimal("-0.05"), "close_date": date(987, 1, 2)},
        {
            "title": "{}",
            "custom": {"n": 1.5, "yes": True, "text": '"\\u0000"'},
            "owner": firm.owner,
        },
    ] * 3
    common = {"company": firm.company, "stage": firm.lead, "created_at": timezone.now()}
    ours = [Deal(**common | sample) for sample in samples]
    rows.insert_rows(ours)
    theirs = Deal.across_companies.bulk_create(Deal(**common | sample) for sample in samples)

    stored = {deal.pk: snapshot(deal) for deal in firm.all(Deal)}
    assert [stored[deal.pk] for deal in ours] == [stored[deal.pk] for deal in theirs]


def test_a_secret_is_sealed_even_if_nobody_cleaned_it(firm):
    dependency = Dependency.objects.create(company=firm.company, kind="endpoint")
    endpoint = Endpoint(company=firm.company, dependency=dependency, secret="in the clear")
    rows.insert_rows([endpoint])
    stored = firm.all(Endpoint).get().secret
    assert (reveal(stored), "clear" in stored) == ("in the clear", False)


def test_rows_are_updated_as_django_would_update_them(firm):
    samples = [
        {"title": "100% \\ 'O\"Neil' %s 😀", "amount": Decimal("1E+3"), "custom": {"a": None}},
        {"title": "null", "close_date": date(987, 1, 2)},
    ]
    *changed, untouched = firm.deals(5)
    for deal, sample in zip(changed, samples * 2, strict=True):
        vars(deal).update(sample, stage_id=firm.won.pk, created_at=untouched.created_at)
    names = ["title", "amount", "custom", "close_date", "created_at"]
    rows.update_rows(changed[:2], names)
    Deal.across_companies.bulk_update(changed[2:], names)

    stored = list(firm.all(Deal).values_list(*names, "stage"))
    assert stored[:2] == stored[2:4]
    assert (stored[4][0], {row[-1] for row in stored}) == (untouched.title, {firm.lead.pk})
