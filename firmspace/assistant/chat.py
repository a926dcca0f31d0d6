"""A person's chat. The model only proposes, and a write happens at the person's yes, once."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from datetime import timedelta
from functools import partial
from hashlib import sha256
from uuid import UUID, uuid5

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from firmspace.assistant import conversation, prompt, quota
from firmspace.assistant.conversation import Conversation
from firmspace.assistant.models import Turn
from firmspace.assistant.refusals import Refused
from firmspace.assistant.tools import WRITES, draft_of, lock_records
from firmspace.assistant.tools.base import ChosenWrite, Draft, WriteTool
from firmspace.core.actor import Actor
from firmspace.core.locks import lock_companies
from firmspace.mail.models import MailRequest
from firmspace.mail.requesting import progress_by_event
from firmspace.outbound.errors import CallFailed
from firmspace.web import waiting

Status = Turn.Status

TURNS_KEPT, TURNS_REMEMBERED = 30, 5
LONGEST_ANSWER = 5000


def turns_of(actor: Actor) -> QuerySet[Turn]:
    """Newest first."""
    return Turn.objects.of(actor.company).filter(user=actor.user).order_by("-pk")


def under_way(actor: Actor) -> QuerySet[Turn]:
    """Any other turn that is still ASKED has lost its server."""
    patience = timedelta(seconds=conversation.SECONDS + 10)
    return turns_of(actor).filter(status=Status.ASKED, at__gt=timezone.now() - patience)


def ask(actor: Actor, question: str, key: UUID) -> None:
    """Raises `Refused` if it cannot begin. Call it outside a transaction.

    Under `serve` it returns while the turn is still under way.
    """
    # After “Back”, the browser sends the old form's key with a new question.
    if turn := _begin(actor, question, uuid5(key, question)):
        waiting.in_the_background(partial(_answer, actor, turn))


def _answer(actor: Actor, turn: Turn) -> None:
    role = prompt.with_instruction(prompt.FOR_A_PERSON, turn.question)
    messages = [prompt.question_message(turn.question, list(_history(actor)))]
    context = {"employee": str(actor.user)}
    try:
        answer = Conversation(actor, turn).ask(role, context, messages)
        if isinstance(answer, ChosenWrite):
            turn.write = asdict(answer)
            _propose(turn, draft_of(actor, answer))
        else:
            turn.status, turn.answer = Status.ANSWERED, answer[:LONGEST_ANSWER]
    except (Refused, CallFailed) as failure:
        turn.status, turn.answer = Status.FAILED, failure.message
        if isinstance(failure, CallFailed) and not turn.tool_calls:
            quota.give_back(actor.company, actor.company.day_of(turn.at))
    turn.save()


@transaction.atomic
def confirm(actor: Actor, turn_id: int, seen: str) -> bool:
    """Carry out the proposal with that fingerprint. False if it has changed, and is shown anew."""
    proposed = turns_of(actor).filter(pk=turn_id, status=Status.PROPOSED)
    if (turn := proposed.select_for_update().first()) is None:
        return True  # the first of two clicks has settled it
    write = ChosenWrite(**turn.write or {})
    try:
        with transaction.atomic():
            lock_records(actor.company.pk, write)
            _propose(turn, draft := draft_of(actor, write))
            if fingerprint(turn) == seen:
                _carry_out(actor, turn, WRITES[write.tool], draft)
    except Refused as refused:
        turn.status, turn.answer = Status.FAILED, refused.message
    except ValidationError as error:
        turn.status, turn.answer = Status.FAILED, " ".join(error.messages)
    turn.save()
    return turn.status != Status.PROPOSED


def decline(actor: Actor, turn_id: int) -> None:
    turns_of(actor).filter(pk=turn_id, status=Status.PROPOSED).update(status=Status.DECLINED)


def clear(actor: Actor) -> None:
    turns_of(actor).exclude(pk__in=under_way(actor)).delete()


def fingerprint(turn: Turn) -> str:
    return sha256(json.dumps(turn.draft, sort_keys=True).encode()).hexdigest()


@transaction.atomic
def _begin(actor: Actor, question: str, key: UUID) -> Turn | None:
    company, now = actor.company, timezone.now()
    if refused := quota.obstacle(company):
        raise refused
    lock_companies([company.pk])
    if turns_of(actor).filter(key=key).exists():
        return None
    if under_way(actor).exists():
        raise Refused("busy", _("The assistant is still working on your last question."))
    quota.take(company, company.day_of(now), by_rule=False)
    old = list(turns_of(actor).values_list("pk", flat=True)[TURNS_KEPT - 1 :])
    turns_of(actor).filter(pk__in=old).delete()
    return Turn.objects.create(
        company=company, user_id=actor.user_id or 0, key=key, at=now, question=question
    )


def _propose(turn: Turn, draft: Draft) -> None:
    turn.status, turn.draft = Status.PROPOSED, asdict(draft)
    turn.answer = WRITES[ChosenWrite(**turn.write or {}).tool].plan(draft)


def _carry_out(actor: Actor, turn: Turn, tool: WriteTool, draft: Draft) -> None:
    tool.apply(actor, draft)
    turn.status, turn.answer = Status.DONE, tool.report(draft)
    if tool.is_mail:
        # The newest is ours: asking for mail locks the company until this transaction ends.
        turn.mail_event_id = MailRequest.objects.of(actor.company).latest("pk").event_id


def _history(actor: Actor) -> Iterator[dict[str, str]]:
    settled = turns_of(actor).exclude(status__in=[Status.ASKED, Status.FAILED])
    earlier = list(settled[:TURNS_REMEMBERED])
    mails = progress_by_event([turn.mail_event_id for turn in earlier if turn.mail_event_id])
    for turn in reversed(earlier):
        status = mails.get(turn.mail_event_id or 0, turn.status)
        yield {"employee": turn.question, "you": turn.answer, "status": str(status)}
