"""What to do about an incident, in plain words, and where."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from django.utils.translation import gettext, gettext_lazy as _

from firmspace.billing.services.holding import INCOMPLETE
from firmspace.connectors.models import Link
from firmspace.mail.models import Mailbox
from firmspace.outbound.errors import ErrorClass
from firmspace.outbound.models import Dependency
from rules.engine.results.incidents import UNREADABLE
from rules.models import Incident, Status

if TYPE_CHECKING:
    from django_stubs_ext import StrPromise

MOST_UNREADABLE = 200  # on the page

_BY_CODE: dict[str, "StrPromise"] = {
    "no_mailbox": _("Connect a mailbox, or choose another one in the rule. Then try again."),
    "file_deleted": _("Choose another attachment in the rule, or none. Then try again."),
    "files_too_large": _("Attach fewer or smaller files in the rule. Then try again."),
    "no_endpoint": _("Choose another webhook endpoint in the rule. Then try again."),
    "no_email_address": _("Enter a valid e-mail address for each customer below. Then try again."),
    INCOMPLETE: _(
        "Open each invoice below. Its page says where to fill in what is missing. It then goes out"
        " by itself."
    ),
    "recipient_refused": _(
        "Nobody got these e-mails. Correct each refused address below. Then try again."
    ),
    "suppressed": _(
        "Enter an address that exists and try again, or send it another way and mark the job as"
        " done. If the address does exist, lift its suppression."
    ),
    "invalid_recipient": _(
        "Correct the rule's recipients, or the field that they name. Then try again."
    ),
    "sender_refused": _("Check that the mailbox may send from its address. Then try again."),
    "message_refused": _(
        "The mail server may take the text for spam, or find it too large. Change the rule's text,"
        " or ask your mail provider. Then try again."
    ),
    "target_stage_missing": _("Choose a stage that exists in the rule. Then try again."),
    "invalid_value": _(
        "Correct the rule's values and try again. If what came in is wrong, enter it by hand and"
        " discard the job."
    ),
    "missing_output": _(
        "An earlier step has left no value. Give the placeholder a default, or change the step."
        " Then try again."
    ),
    "not_carried": _(
        "Add what the other CRM lacks and try again, or choose another value here. If you discard"
        " a job, its fields get that CRM's values back."
    ),
    "text_failed": _("Correct the rule's text. Then try again."),
    "too_much_work": _(
        "Apply fewer filters and comparisons to long texts and lists. Then try again."
    ),
    "webhook_not_https": _("Enter an address that begins with https://. Then try again."),
    "private_target": _(
        "Enter a public address, or ask whoever runs Firmspace to allow this one. Then try again."
    ),
    "tls_failed": _("Check the server's name, its certificate and the kind of encryption."),
    "not_found": _(
        "The service does not know these records, or the rule's path is wrong. Correct either and"
        " try again, or discard the jobs."
    ),
    "http_410": _("Enter the receiver's new address, or switch off the rules that call it."),
    "chat_closed": _(
        "Mend that in the chat and send a test call, or enter a new address. Messages that wait go"
        " out by themselves; those that have failed must be tried again."
    ),
    "sign_in_needed": _(
        "Connect the mailbox again, with the same account. The waiting jobs then go on by"
        " themselves, and each is checked again first."
    ),
    "app_refused": _(
        "Pass this message on to whoever runs Firmspace. The waiting jobs go on by themselves once"
        " that is mended; nobody has to sign in again."
    ),
    **dict.fromkeys(
        ("smtp_auth_off", "token_refused"),
        _(
            "Pass this message on to whoever manages your company's e-mail. The waiting jobs go on"
            " by themselves once that is mended."
        ),
    ),
    "outbound_off": _("Ask whoever runs Firmspace to switch them on. The jobs then go on."),
    "key_missing": _(
        "Ask whoever runs Firmspace to put the encryption key back, or enter the secret anew."
    ),
    "no_ai_provider": _("Ask whoever runs Firmspace to set up an AI provider. Then try again."),
    "ai_not_in_plan": _("Ask whoever runs Firmspace for a plan with AI, or switch the rule off."),
    "ai_quota_used": _("Try again tomorrow, or raise the rules' share in your company's settings."),
    "ai_no_credit": _(
        "Ask whoever runs Firmspace to top up the account. Then test the connection."
    ),
    "ai_unusable_reply": _(
        "Each job's page shows what the AI tried. Make the instruction clearer and try again, or do"
        " the work by hand."
    ),
    UNREADABLE: _(
        "Correct these records in the other CRM. They are then read by themselves, and the jobs"
        " that wait for them go on. All other records are synced as usual."
    ),
    "chain_too_deep": _("Change the rules so that they do not set each other off in a circle."),
    "restored": _(
        "Find out for each job whether it went out between the backup and the restore. If it did,"
        " mark it as done. If it did not, send it again."
    ),
    "internal_error": _(
        "This is a fault in Firmspace. Ask whoever runs it to look at the server's log."
    ),
}
_BY_CLASS: dict[str, "StrPromise"] = {
    ErrorClass.TRANSIENT: _(
        "The automatic tries are used up. Find out whether the other system works. Then try again."
    ),
    ErrorClass.UNKNOWN: _(
        "Find out for each job whether it arrived. If it did, mark it as done. If it did not, send"
        " it again. Nothing is repeated until you decide."
    ),
    ErrorClass.PERMISSION: _(
        "Correct the password or secret, and test the connection. Jobs that wait go on by"
        " themselves; those that have failed must be tried again."
    ),
    ErrorClass.VALIDATION: _("Correct the data of the records below. Then try again."),
    ErrorClass.BUSINESS_RULE: _("Change the rule so that it can be carried out. Then try again."),
    ErrorClass.PERMANENT: _(
        "Waiting will not help. Mend the cause and try again, or discard the jobs."
    ),
}
_WHILE_DOWN = _(
    "The waiting jobs go on by themselves once it answers again. If this lasts, check its settings"
    " and ask whoever runs it."
)
_SENDER_REFUSED = _(
    "Check that the mailbox may send from its address, and that its provider has not blocked it."
    " The waiting jobs are tried again every hour, and at once when you test the connection."
)
_WHILE_RESTING = _(
    "The waiting jobs go on by themselves when the time is up. If this happens often, send less"
    " through it, or ask its provider for a higher limit."
)
_WHILE_UNREAD = _(
    "These jobs depend on whether a customer has written, and go on by themselves once the mailbox"
    " has been read. Check its settings and test the connection."
)
_GOING_ON = _("The connection works again. The waiting jobs go on by themselves.")
_ONCE_MENDED = _("The connection works again. The jobs that have failed must be tried again.")
_LEFT_BEHIND = _(
    "These steps cannot be tried again: their runs have ended, or have taken their steps for a"
    " failure. Mend the cause for later runs, and mark the jobs as done or discard them."
)


@dataclass(frozen=True, slots=True)
class Advice:
    step: str
    links: dict[str, str]  # paths, by their labels
    mailbox: Mailbox | None = None  # whose login has been refused
    unreadable: Sequence[Link] = ()


def advice_for(incident: Incident, *, is_left_behind: bool = False) -> Advice:
    """It `is_left_behind` if it has open jobs, and none of them can be tried again."""
    dependency, rule = incident.dependency, incident.rule
    is_probed = incident.outage and dependency and dependency.state != Dependency.State.LOCKED
    general = _WHILE_DOWN if is_probed else _BY_CLASS[incident.error_class]
    step = _BY_CODE.get(incident.code, general)
    if incident.outage and dependency and dependency.is_resting:
        step = _SENDER_REFUSED if dependency.code == "sender_refused" else _WHILE_RESTING
    if dependency and _is_mended(incident, dependency):
        has_failed_jobs = incident.jobs.filter(status=Status.FAILED).exists()
        step = _ONCE_MENDED if has_failed_jobs else _GOING_ON
    if not incident.outage and incident.holds.exists():
        step = _BY_CODE.get(incident.code, _WHILE_UNREAD)
    if is_left_behind and not incident.outage:
        step = _LEFT_BEHIND
    links = {}
    if dependency:
        links[gettext("Settings of %(name)s") % {"name": dependency}] = settings_path(dependency)
    if incident.code == "no_mailbox":
        links[gettext("Connect a mailbox")] = "/admin/mail/mailbox/add/"
    if rule and not (rule.archived_at or rule.built_in):
        label = gettext("Edit the step") if rule.workflow_id else gettext("Edit the rule")
        links[gettext("Edit the workflow") if rule.is_workflow else label] = rule.get_edit_url()
    if incident.code == UNREADABLE:
        rows = Link.objects.of(incident.company_id).exclude(problem="").order_by("pk")
        listed = list(rows.select_related("connection__state")[:MOST_UNREADABLE])
        return Advice(str(step), links, unreadable=listed)
    is_login = incident.error_class == ErrorClass.PERMISSION
    return Advice(str(step), links, getattr(dependency, "mailbox", None) if is_login else None)


def _is_mended(incident: Incident, dependency: Dependency) -> bool:
    """Other failures can happen while a connection works, and a refused login cannot."""
    works = dependency.condition == Dependency.Condition.WORKING
    return works and incident.error_class == ErrorClass.PERMISSION


def settings_path(dependency: Dependency) -> str:
    return dependency.connection.admin_path
