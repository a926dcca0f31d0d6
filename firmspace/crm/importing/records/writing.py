"""Carries out one chunk of plans, and counts. A dry run only counts."""

from collections.abc import Sequence
from contextlib import suppress
from typing import TypeVar

from django.core.exceptions import ObjectDoesNotExist, ValidationError
from django.db import models, transaction
from django.utils.translation import gettext as _

from firmspace.core.actor import Actor
from firmspace.core.text import folded
from firmspace.crm.importing.notices import Notice
from firmspace.crm.importing.outcome import note
from firmspace.crm.importing.records import identity
from firmspace.crm.importing.records.namesakes import flat
from firmspace.crm.importing.records.plan import RowPlan
from firmspace.crm.importing.records.planning import Planner
from firmspace.crm.importing.records.preview import ImportPreview
from firmspace.crm.models import Contact, Deal, Stage
from firmspace.crm.services import contacts, custom_fields

M = TypeVar("M", bound=models.Model)


class Writer:
    def __init__(self, planner: Planner, actor: Actor, *, dry_run: bool) -> None:
        self._planner, self._actor, self._dry_run = planner, actor, dry_run
        self._service, self._outcome = planner.service, planner.outcome
        self._preview = ImportPreview(planner, actor)
        self._undefined = {name: field for name, field in planner.custom.items() if not field.pk}

    def write(self, plans: Sequence[RowPlan]) -> None:
        plans = self._narrowed(plans)
        new_stages = _drafts(plans, "stage_id", Stage)
        new_contacts = _drafts(plans, "contact_id", Contact)
        self._compare_customers(plans)
        self._define_fields(plans)
        if self._dry_run:
            for contact in new_contacts:
                self._planner.customers.stand_in_for(contact)
        else:
            for stage in new_stages:
                self._planner.stages.save(self._actor, stage)
            new_contacts = self._store_customers(new_contacts, plans)
            plans = self._stored(plans)
        self._preview.add(plans)
        for stage in new_stages:
            note(self._outcome.new_stages, stage.name)
        self._outcome.contacts_created += len(new_contacts)
        self._outcome.created += sum(plan.pk is None for plan in plans)
        self._outcome.updated += sum(bool(plan.pk and plan.values) for plan in plans)
        self._outcome.unchanged += sum(not plan.values for plan in plans)
        self._outcome.opted_out += sum(contact.email_opt_out for contact in new_contacts)
        for plan in plans:
            self._outcome.opted_out += "email_opt_out" in plan.values
            if plan.kept:
                self._outcome.kept += not plan.values
                self._outcome.notice(Notice.KEPT, plan.row)

    def _compare_customers(self, plans: Sequence[RowPlan]) -> None:
        """A deal's row can opt its customer out, but changes nothing else about them."""
        described = [plan for plan in plans if plan.customer.keys() - {"external_id", "own_id"}]
        stored = self._planner.customers.by_id({p.customer_id for p in described if p.customer_id})
        for plan in described:
            contact = stored.get(plan.customer_id or 0) or plan.values.get("contact_id")
            if not isinstance(contact, Contact):
                continue
            if _says_more(plan.customer, contact):
                self._outcome.notice(Notice.CUSTOMER_DETAILS, plan.row)
            if plan.opts_out and not contact.email_opt_out:
                first = self._planner.ledger.mark(f"opts out {contact.pk}", plan.row)
                self._outcome.opted_out += first == plan.row

    def _define_fields(self, plans: Sequence[RowPlan]) -> None:
        """The custom fields that are missing, as soon as a row fills them."""
        for name in [n for n in self._undefined if any(n in plan.values for plan in plans)]:
            draft = self._undefined.pop(name)
            note(self._outcome.new_fields, draft.label)
            if not self._dry_run:
                # If the company has too many, a value can do without its definition.
                with suppress(ValidationError):
                    custom_fields.create(
                        self._actor, on=draft.on, name=draft.name, label=draft.label
                    )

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
        if any("created_at" in plan.values for plan in plans):  # times are slow to read
            names.append("created_at")
        stored = {values["id"]: flat(values) for values in rows.values(*names)}
        for plan in plans:
            if plan.pk and plan.pk not in stored:
                self._reject(plan, ObjectDoesNotExist())
            else:
                plan.stored = stored.get(plan.pk, {})
                self._planner.narrow(plan, plan.stored)
        plans = [plan for plan in plans if not plan.pk or plan.stored]
        self._planner.memory.recall(plans)
        if not self._planner.overwrites:
            self._planner.memory.hold_back(plans)
        return plans

    def _stored(self, plans: Sequence[RowPlan]) -> list[RowPlan]:
        """Those that could be. The rows were checked, but people go on working meanwhile."""
        try:
            with transaction.atomic():
                self._store(plans)
        except (ValidationError, ObjectDoesNotExist) as error:
            if len(plans) > 1:
                return [stored for plan in plans for stored in self._stored([plan])]
            self._reject(plans[0], error)
            return []
        return list(plans)

    def _store(self, plans: Sequence[RowPlan]) -> None:
        actor, model = self._actor, self._service.model
        new = [(plan, plan.columns()) for plan in plans if not plan.pk]
        # A deal gets its date by an edit, so that it is idle since the import and not since then.
        dates = [values.pop("created_at", None) if model is Deal else None for _plan, values in new]
        records = self._service.create_all([(actor, model.new(**values)) for _plan, values in new])
        edits = [(actor, plan.pk, plan.columns()) for plan in plans if plan.pk and plan.values]
        dated = zip(records, dates, strict=True)
        edits += [(actor, record.pk, {"created_at": at}) for record, at in dated if at]
        self._service.update_all(edits)
        ids = (record.pk for record in records)
        self._planner.memory.remember([(plan.pk or next(ids), plan) for plan in plans])

    def _reject(self, plan: RowPlan, error: Exception) -> None:
        reason = _("The record was deleted during the import.")
        if isinstance(error, ValidationError):
            reason = " ".join(error.messages)
        self._outcome.unwritten.append((plan.row, reason))


def _drafts(plans: Sequence[RowPlan], name: str, model: type[M]) -> list[M]:
    values = (plan.values.get(name) for plan in plans)
    drafts = (each for each in values if isinstance(each, model) and each.pk is None)
    return list({id(each): each for each in drafts}.values())


def _says_more(customer: identity.Values, contact: Contact) -> bool:
    stored = vars(contact)
    if "name" in customer and identity.full_name(customer) != identity.full_name(stored):
        names = (contact.organisation, contact.email, f"{contact.first_name} {contact.last_name}")
        if folded(customer["name"]) not in map(folded, names):
            return True
    details = customer.keys() & {"external_id", "organisation", "email"}
    return any(folded(customer[name]) != folded(stored[name]) for name in details)
