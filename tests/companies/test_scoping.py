import pytest
from django.apps import apps
from django.db.models import Model

from firmspace.core.scoping import CompanyOwned, ScopeError
from firmspace.crm.models import Deal, Stage


def test_every_model_with_a_company_refuses_to_be_read_without_one(db):
    models = [m for m in apps.get_models() if any(f.name == "company" for f in m._meta.fields)]
    assert Deal in models
    for model in models:
        assert issubclass(model, CompanyOwned)
        with pytest.raises(ScopeError):
            list(model._default_manager.all())


def test_no_kind_of_query_gets_around_it(firm):
    deal = firm.deal()
    for query in (
        Deal.objects.count,
        Deal.objects.exists,
        Deal.objects.first,
        Deal.objects.all().delete,
        lambda: Deal.objects.get(pk=deal.pk),
        lambda: Deal.objects.in_bulk([deal.pk]),
        lambda: Deal.objects.update(title="Taken"),
        lambda: list(firm.all(Stage).filter(deals__in=Deal.objects.all())),
        lambda: list(firm.all(Deal) | Deal.objects.all()),
    ):
        with pytest.raises(ScopeError):
            query()
    assert firm.all(Deal).get().title == "Roof"


def test_a_scope_holds_the_rows_of_one_company(firm, outsider):
    ours, theirs = firm.deal(), outsider.deal()
    assert list(Deal.objects.of(firm.company)) == list(firm.lead.deals.all()) == [ours]
    assert list(Deal.objects.of(None)) == []
    assert set(Deal.across_companies.all()) == {ours, theirs}


@pytest.mark.parametrize("model", [m for m in apps.get_models() if issubclass(m, CompanyOwned)])
def test_the_quick_constructors_build_what_django_would(model, clock):
    def state(row):
        random = [f.attname for f in model._meta.fields if f.get_default() != f.get_default()]
        return vars(row) | {"_state": (row._state.adding, row._state.db)} | dict.fromkeys(random)

    assert state(model.new(company_id=7)) == state(model(company_id=7))
    names = [field.attname for field in model._meta.fields]
    loaded = "default", names, range(len(names))
    assert state(model.from_db(*loaded)) == state(Model.from_db.__func__(model, *loaded))


def test_new_rows_share_no_default_and_take_only_columns(firm):
    assert Deal.new().custom is not Deal.new().custom
    with pytest.raises(TypeError, match="no column stage"):
        Deal.new(stage=firm.offer)
