"""Carries out one chunk of plans, and counts. A dry run only counts."""

from collections.abc import Sequence
from itertools import count
from typing import Any, TypeVar

from django.core.exceptions import ObjectDoesNotExist, ValidationError
from django.db import models, transaction
from django.utils.translation import gettext as _

from firmspace.core.actor import Actor
from firmspace.crm.importing.outcome import note
from firmspace.crm.importing.records.planning import Planner, RowPlan
from firmspace.crm.models import Contact, Stage
from firmspace.crm.services import contacts

M = TypeVar("M", bound=models.Model)


class Writer:
    def __init__(self, planner: Planner, actor: Actor, *, dry_run: bool) -> None:
        self._planner, self._actor, self._dry_run = planner, actor, dry_run
        self._service, self._outcome = planner.service, planner.outcome
        self._stand_ins = count(-1, -1)  # ids that no contact has

    def write(self, plans: Sequence[RowPlan]) -> None:
        plans = self._narrowed(plans)
        new_stages = _drafts(plans, "stage_id", Stage)
        new_contacts = _drafts(plans, "contact_id", Contact)
        if self._dry_run:
            for contact in new_contacts:
                contact.pk = next(self._stand_ins)
        else:
            for stage in new_stages:
                self._planner.stages.save(self._actor, stage)
            new_contacts = self._store_customers(new_contacts, plans)
            plans = self._stored(plans)
        for stage in new_stages:
            note(self._outcome.new_stages, stage.name)
        self._outcome.contacts_created += len(new_contacts)
        self._outcome.created += sum(plan.pk is None for plan in plans)
        self._outcome.updated += sum(bool(plan.pk and plan.values) for plan in plans)
        self._outcome.unchanged += sum(not plan.values for plan in plans)

    def _store_customers(self, drafts: list[Contact], plans: Sequence[RowPlan]) -> list[Contact]:
        """Returns the new ones. Since the planning, others may have added or deleted some."""
        actor, opt_outs = self._actor, {plan.opts_out for plan in plans if plan.opts_out}
        numbered = {draft.external_id: draft for draft in drafts if draft.external_id}
        rivals = Contact.objects.of(actor.company).exclude(external_id="")  # as its index does
        for pk, number in rivals.filter(external_id__in=numbered).values_list("pk", "external_id"):
            numbered[number].pk = pk
            if numbered[number].email_opt_out:
                opt_outs.add(pk)
        created = contacts.create_all([(actor, draft) for draft in drafts if draft.pk is None])
        left = Contact.across_companies.filter(pk__in=opt_outs).select_for_update(no_key=True)
        ids = left.order_by("pk").values_list("pk", flat=True)
        contacts.update_all([(actor, pk, {"email_opt_out": True}) for pk in ids])
        return created

    def _narrowed(self, plans: Sequence[RowPlan]) -> list[RowPlan]:
        # The ids are the company's. Naming it too would have SQLite search all of its records.
        rows = self._service.model.across_companies.filter(pk__in=[p.pk for p in plans if p.pk])
        if not self._dry_run:
            rows = rows.select_for_update(no_key=True).order_by("pk")
        names = [field.attname for field in rows.model._meta.fields if field.editable]
        stored = {values["id"]: values for values in rows.values(*names)}
        for plan in plans:
            if plan.pk and plan.pk not in stored:
                self._reject(plan, ObjectDoesNotExist())
            else:
                self._planner.narrow(plan, stored.get(plan.pk, {}))
        return [plan for plan in plans if not plan.pk or plan.pk in stored]

    def _stored(self, plans: Sequence[RowPlan]) -> list[RowPlan]:
        """Those that could be. The rows were checked, but people go on working meanwhile."""
        actor, model = self._actor, self._service.model
        try:
            with transaction.atomic():
                new = [(actor, model(**_with_ids(plan))) for plan in plans if not plan.pk]
                self._service.create_all(new)
                edits = [(actor, p.pk, _with_ids(p)) for p in plans if p.pk and p.values]
                self._service.update_all(edits)
        except (ValidationError, ObjectDoesNotExist) as error:
            if len(plans) > 1:
                return [stored for plan in plans for stored in self._stored([plan])]
            self._reject(plans[0], error)
            return []
        return list(plans)

    def _reject(self, plan: RowPlan, error: Exception) -> None:
        reason = _("The record was deleted during the import.")
        if isinstance(error, ValidationError):
            reason = " ".join(error.messages)
        self._outcome.unwritten.append((plan.row, reason))


def _drafts(plans: Sequence[RowPlan], name: str, model: type[M]) -> list[M]:
    values = (plan.values.get(name) for plan in plans)
    drafts = (each for each in values if isinstance(each, model) and each.pk is None)
    return list({id(each): each for each in drafts}.values())


def _with_ids(plan: RowPlan) -> dict[str, Any]:
    return {
        name: value.pk if isinstance(value, models.Model) else value
        for name, value in plan.values.items()
    }
