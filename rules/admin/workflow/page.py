"""The editor's addresses. Its list, versions, copies and deletion are those of the rules."""

from functools import partial
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.core.exceptions import ValidationError
from django.http import HttpResponse, JsonResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import URLPattern, path
from django.utils.translation import gettext as _, gettext_lazy
from django.views.decorators.http import require_POST
from django.views.generic import RedirectView

from firmspace.crm.models import Deal
from firmspace.web.admin import site
from firmspace.web.admin.scoped import ScopedAdmin
from rules.admin import saving, starting, switching
from rules.admin.editor import testing, trials
from rules.admin.editor.form import SCRIPTS, STYLES, deal_chooser
from rules.admin.pages import rule_at
from rules.admin.workflow import captions, storing
from rules.admin.workflow.commands import Scene, carry_out
from rules.admin.workflow.draft import EditorDraft
from rules.admin.workflow.drawing import Drawing
from rules.admin.workflow.editing import PAGE, START_CARD, Editing, Faults, faults_in
from rules.admin.workflow.preview import preview
from rules.authoring.cautions import cautions
from rules.models import Mode, Rule, Workflow
from rules.workflows.counts import runs_url
from rules.workflows.wording import Wording


class PageForm(forms.Form):
    """The fields that belong to no card. The service checks them with the draft."""

    name = forms.CharField(label=gettext_lazy("Name"), max_length=200)
    mode = forms.ChoiceField(label=gettext_lazy("Mode"), choices=Mode.choices)

    class Media:
        css = {"all": [*STYLES["all"], "admin-site/editor/workflow.css"]}
        js = [
            *SCRIPTS,
            *(f"admin-site/editor/workflow{part}.js" for part in ("", "-dragging", "-keeping")),
        ]


@admin.register(Workflow, site=site)
class WorkflowAdmin(ScopedAdmin):
    def has_module_permission(self, request: Any, obj: Any = None) -> bool:
        return False  # they are listed with the rules

    def get_urls(self) -> list[URLPattern]:
        pages: list[tuple[str, str, Any]] = [
            ("", "changelist", RedirectView.as_view(pattern_name="admin:rules_rule_changelist")),
            ("add/", "add", edit),
            ("trial/", "trial", try_draft),
            ("<int:pk>/change/", "change", edit),
            ("<int:pk>/trial/", "trial", try_draft),
            ("<int:pk>/history/", "history", partial(_as_a_rule, "history")),
            ("<int:pk>/delete/", "delete", partial(_as_a_rule, "delete")),
        ]
        guarded = self.admin_site.admin_view
        return [path(at, guarded(view), name=f"rules_workflow_{name}") for at, name, view in pages]


def _as_a_rule(page: str, request: Any, pk: int) -> HttpResponse:
    return redirect(f"admin:rules_rule_{page}", rule_at(request, pk).pk)


def edit(request: Any, pk: int | None = None) -> HttpResponse:
    saved = None if pk is None else rule_at(request, pk)
    if saved and not saved.is_workflow:
        return redirect(saved.get_edit_url())
    if request.method != "POST":
        if detour := starting.detour(request):
            return detour
        draft = (
            EditorDraft.of(saved) if saved else EditorDraft.new(starting.workflow_values(request))
        )
        draft.open_card = "" if draft.steps else START_CARD
        editing = Editing(request, saved, draft)
        return _page(editing, Scene(), _of_cards(editing), missing=starting.missing(request))
    editing, command = Editing.sent(request, saved), request.POST.get("command", "stay")
    if command == "caption":
        return _caption(editing)
    if command == "preview":
        return testing.show_or_test(request, preview(editing, _chosen_deal(request)))
    if command.partition(":")[0] == "save":
        return _save(editing, command.partition(":")[2])
    scene = carry_out(editing, command)
    if "X-Flow-Only" in request.headers:
        context = _flow(editing, scene, _of_cards(editing))
        return TemplateResponse(request, "admin/rules/workflow/flow.html", context)
    return _page(editing, scene, _of_cards(editing))


@require_POST
def try_draft(request: Any, pk: int | None = None) -> HttpResponse:
    editing = Editing.sent(request, None if pk is None else rule_at(request, pk))

    def draft() -> Rule:
        if editing.first_faulty(editing.faults()):
            raise ValidationError(_("Please correct the marked cards first."))
        return editing.validated()

    return trials.trial(request, draft, _chosen_deal(request))


def _chosen_deal(request: Any) -> Deal | None:
    try:
        deal: Deal | None = deal_chooser(request.company).clean(request.POST.get("preview_deal"))
    except ValidationError:
        return None  # it has been deleted since
    return deal


def _caption(editing: Editing) -> HttpResponse:
    """The open card's title, while someone types."""
    company, card = editing.request.company, editing.draft.open_card or START_CARD
    caption = captions.of_card(card, editing.draft.as_rule(company), Wording(company))
    return JsonResponse({"title": caption.title})


def _save(editing: Editing, replacing: str) -> HttpResponse:
    request, draft = editing.request, editing.draft
    try:
        workflow = storing.save(editing, replacing)
    except saving.Undecided as question:
        return saving.ask(request, question)
    except storing.Clash as clash:
        return _page(editing, Scene(), {}, theirs=clash.theirs)
    except ValidationError as error:
        faults = faults_in(error)
        draft.open_card = editing.first_faulty(faults)
        return _page(editing, Scene(draft.open_card), faults, is_refused=bool(draft.open_card))
    messages.success(request, _("The workflow “%(name)s” is saved.") % {"name": workflow})
    return redirect(f"{workflow.get_edit_url()}#saved")


def _of_cards(editing: Editing) -> Faults:
    """What is wrong with the whole, such as having no step yet, can wait until it is saved."""
    return {card: faults for card, faults in editing.faults().items() if card != PAGE}


def _flow(editing: Editing, scene: Scene, faults: Faults) -> dict[str, Any]:
    return Drawing(editing, scene, faults).context() | {
        "scene": scene,
        "draft": editing.draft.sealed(editing.request.company, editing.saved),
        "is_unsaved": editing.is_unsaved(),
    }


def _page(editing: Editing, scene: Scene, faults: Faults, **context: Any) -> HttpResponse:
    request, saved, values = editing.request, editing.saved, editing.draft.values
    form = PageForm(initial={"name": values["name"], "mode": values["mode"]})
    form.fields["preview_deal"] = deal_chooser(request.company)
    form.fields["name"].widget.attrs["autofocus"] = not (values["name"] or scene.focus)
    form.cleaned_data = {}
    for name, errors in faults.get(PAGE, {}).items():
        form.add_error("name" if name == "name" else None, errors)
    context |= site.each_context(request) | _flow(editing, scene, faults)
    context |= {"title": saved or _("New workflow"), "opts": Workflow._meta, "page_form": form}
    if saved:
        context |= {
            "original": saved,
            "runs_url": runs_url(saved),
            "cautions": cautions(saved),
            "cost": switching.cost([saved]) if saved.mode != Mode.OFF else "",
        }
    return TemplateResponse(request, "admin/rules/workflow/editor.html", context)
