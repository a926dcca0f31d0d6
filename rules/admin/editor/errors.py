from django import forms


def labelled_errors(form: forms.BaseForm) -> list[str]:
    """For a place that does not show the fields themselves."""
    named = (f"{field.label}: {error}" for field in form for error in field.errors)
    return [*map(str, form.non_field_errors()), *named]
