from collections.abc import Iterator, Sequence

from django.db.models import prefetch_related_objects

from firmspace.crm.describe import event_about, load_relations, task_data
from firmspace.crm.models import Note, Notification, Task
from firmspace.events import catalogue
from firmspace.events.models import Event
from firmspace.events.records import Records, Write


class Tasks(Records[Task]):
    model = Task

    def complete(self, write: Write[Task]) -> None:
        if write.old is None:
            write.record.author, write.record.job_id = write.actor.user, write.actor.job_id

    def stored(self, writes: Sequence[Write[Task]]) -> None:
        heard = [w.record for w in writes if w.actor.publishes and w.changes("done")]
        if len(heard) > 1:
            prefetch_related_objects(heard, "deal")
            load_relations([task.deal for task in heard if task.deal])

    def events(self, write: Write[Task]) -> Iterator[Event]:
        task = write.record
        if write.old is None:
            yield event_about(catalogue.TASK_CREATED, task, deal=task.deal, data=task_data(task))
        if task.done and write.changes("done"):
            yield event_about(catalogue.TASK_COMPLETED, task, deal=task.deal, data=task_data(task))


class Notes(Records[Note]):
    model = Note

    def complete(self, write: Write[Note]) -> None:
        if write.old is None:
            write.record.author, write.record.job_id = write.actor.user, write.actor.job_id


class Notifications(Records[Notification]):
    model = Notification

    def complete(self, write: Write[Notification]) -> None:
        if write.old is None:
            write.record.job_id = write.actor.job_id


tasks = Tasks()
notes = Notes()
notifications = Notifications()
