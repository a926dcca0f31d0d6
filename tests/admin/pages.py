"""Reads and submits admin forms as a browser would."""

from html.parser import HTMLParser

from django.urls import reverse


def url(target, page="change"):
    """Of a record's page, or of a model's."""
    args = [] if isinstance(target, type) else [target.pk]
    return reverse(f"admin:{target._meta.app_label}_{target._meta.model_name}_{page}", args=args)


class Form(HTMLParser):
    """The values that the page at `path` shows."""

    def __init__(self, client, path):
        super().__init__()
        self.client, self.path, self.values, self.open = client, path, {}, None
        self.further_ticks = []  # of boxes that share a name
        self.feed(client.get(path).text)

    def handle_starttag(self, tag, attributes):
        attrs = dict(attributes)
        if tag in ("select", "textarea"):
            self.open = tag, attrs["name"]
        elif tag == "option" and ("selected" in attrs or self.open[1] not in self.values):
            self.values[self.open[1]] = attrs["value"]
        elif tag == "input" and "name" in attrs and attrs["type"] != "submit":
            if attrs["type"] not in ("checkbox", "radio"):
                self.values[attrs["name"]] = attrs.get("value", "")
            elif "checked" in attrs and attrs["name"] in self.values:
                self.further_ticks.append((attrs["name"], attrs["value"]))
            elif "checked" in attrs:
                self.values[attrs["name"]] = attrs.get("value", "on")

    def handle_data(self, data):
        if self.open and self.open[0] == "textarea":
            self.values[self.open[1]] = data.removeprefix("\n")

    def handle_endtag(self, tag):
        if tag in ("select", "textarea"):
            self.open = None

    def submit(self, **typed):
        values = {name: [value.replace("\n", "\r\n")] for name, value in self.values.items()}
        for name, value in self.further_ticks:
            values[name].append(value)
        return self.client.post(self.path, values | typed, follow=True)


def errors(response):
    form = response.context["adminform"].form
    return {name: [e.code for e in found] for name, found in form.errors.as_data().items()}


def act(client, action, records, **more):
    data = {"action": action, "_selected_action": [record.pk for record in records]}
    return client.post(url(type(records[0]), "changelist"), data | more, follow=True)
