from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile
from django.utils.translation import gettext_lazy as _

from firmspace.crm.importing.choices import MAX_BYTES, Choices
from firmspace.crm.importing.headings import CONTACTS, DEALS
from firmspace.crm.importing.values.dates import DAY_FIRST, MONTH_FIRST
from firmspace.crm.importing.values.numbers import COMMA, POINT
from firmspace.crm.models import Stage, Upload

TOO_LARGE = _("A file can have 100 MB at most. Split it.")
_AUTOMATIC = ("", _("As the file shows"))


class UploadForm(forms.Form):
    file = forms.FileField(
        label=_("CSV or Excel file"),
        help_text=_("Up to 100 MB and 500,000 rows. You will see a preview first."),
        widget=forms.FileInput(
            {"accept": ".csv,.tsv,.txt,.xlsx", "data-limit": MAX_BYTES, "data-too-large": TOO_LARGE}
        ),
    )

    def clean_file(self) -> UploadedFile:
        file: UploadedFile = self.cleaned_data["file"]
        if (file.size or 0) > MAX_BYTES:
            raise forms.ValidationError(TOO_LARGE)
        return file


def _select(label: Any, *choices: tuple[Any, Any], initial: Any = "") -> forms.ChoiceField:
    return forms.ChoiceField(label=label, choices=choices, initial=initial, required=False)


class MappingForm(forms.Form):
    """The choices about an upload. It starts from what the last check has found."""

    kind = _select(_("The rows are"), _AUTOMATIC, (DEALS, _("Deals")), (CONTACTS, _("Contacts")))
    dates = _select(
        _("Dates"),
        _AUTOMATIC,
        (DAY_FIRST, _("Day first: 03/04 is in April")),
        (MONTH_FIRST, _("Month first: 03/04 is in March")),
    )
    decimal = _select(_("Numbers"), _AUTOMATIC, (POINT, "1,234.50"), (COMMA, "1.234,50"))
    encoding = _select(
        _("Encoding"),
        _AUTOMATIC,
        *(("utf-8", "UTF-8"), ("cp1252", "Windows-1252"), ("cp1250", "Windows-1250")),
        *(("mac-roman", "Mac Roman"), ("cp850", "DOS 850")),
    )
    fire_rules = forms.BooleanField(
        label=_("Let rules react to these records"),
        help_text=_("As if each had been entered by hand. Rules may then send e-mail."),
        required=False,
    )

    def __init__(self, upload: Upload, data: Any = None) -> None:
        self.before, layout = Choices(**upload.choices), upload.layout
        super().__init__(data, initial=upload.choices)
        if sheets := layout.get("sheets"):
            del self.fields["encoding"]
            self.fields["sheet"] = _select(_("Sheet"), _AUTOMATIC, *((s, s) for s in sheets))
        self.options = [self[name] for name in self.fields if name != "fire_rules"]
        self.columns, self.stages = [], []
        for number, column in enumerate(layout.get("columns", ()), 1):
            fields = [("", _("Leave out")), *layout["labels"]]
            field = _select(column["heading"] or f"#{number}", *fields, initial=column["field"])
            self.columns.append((self._add(f"column_{number}", field), column["samples"]))
        ours = Stage.objects.of(upload.company_id).select_related("pipeline")
        stages = [("", _("By its name")), *((s.pk, f"{s.name} ({s.pipeline})") for s in ours)]
        for number, name in enumerate(layout.get("stages", ())):
            field = _select(name, *stages, initial=str(self.before.stages.get(name, "")))
            self.stages.append(self._add(f"stage_{number}", field))

    def _add(self, name: str, field: forms.Field) -> forms.BoundField:
        self.fields[name] = field
        return self[name]

    def choices(self) -> Choices:
        values = self.cleaned_data
        columns = self.before.columns | {
            str(number): values[field.name]
            for number, (field, _samples) in enumerate(self.columns, 1)
            if field.name in self.changed_data
        }
        stages = {str(f.label): int(pk) for f in self.stages if (pk := values[f.name])}
        if {"kind", "sheet", "encoding"}.intersection(self.changed_data):
            columns, stages = {}, {}  # they were about other headings or fields
        options = {field.name: values[field.name] for field in self.options}
        return Choices(columns=columns, stages=stages, fire_rules=values["fire_rules"], **options)
