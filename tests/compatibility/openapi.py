"""Whether a client that was written against one description of the API still works with another."""

import json
import re
from math import inf

from firmspace.site.api import api

LOWER_LIMITS = ("minimum", "exclusiveMinimum", "minLength", "minItems")
UPPER_LIMITS = ("maximum", "exclusiveMaximum", "maxLength", "maxItems")


def today():
    return json.loads(json.dumps(api.get_openapi_schema()))


def breaks(then, now):
    old_operations, new_operations = _operations(then), _operations(now)
    for name, old in old_operations.items():
        if not (new := new_operations.get(name)):
            yield f"{name} is gone"
            continue
        for part in ("name", "access"):
            if old[part] != new[part]:
                yield f"{name} has another {part}"
        yield from _compare(old["request"], new["request"], f"{name} request", is_input=True)
        yield from _compare(old["reply"], new["reply"], f"{name} reply", is_input=False)


def _operations(description):
    """With the request and the replies each as one schema, so that one comparison serves all."""
    paths = _resolved(description["paths"], description["components"]["schemas"])
    return {
        f"{method.upper()} {path}": {
            "name": operation["operationId"],
            "access": re.findall(r"Needs the scope .*", operation.get("description", "")),
            "request": _request(operation),
            "reply": _object({code: _content(r) for code, r in operation["responses"].items()}),
        }
        for path, operations in paths.items()
        for method, operation in operations.items()
    }


def _resolved(node, schemas):
    match node:
        case {"$ref": str(reference), **rest}:
            return _resolved(schemas[reference.rpartition("/")[2]] | rest, schemas)
        case {"allOf": [only], **rest}:
            return _resolved(only | rest, schemas)
        case dict():
            return {key: _resolved(value, schemas) for key, value in node.items()}
        case list():
            return [_resolved(item, schemas) for item in node]
    return node


def _request(operation):
    parts = {f"{part['in']}:{part['name']}": part for part in operation.get("parameters", [])}
    if body := operation.get("requestBody"):
        parts["body"] = body | {"schema": _content(body)}
    required = [name for name, part in parts.items() if part.get("required")]
    return _object({name: part["schema"] for name, part in parts.items()}, required)


def _content(message):
    return _object({media: part["schema"] for media, part in message.get("content", {}).items()})


def _object(properties, required=()):
    return {"type": "object", "properties": properties, "required": required}


def _compare(old, new, where, is_input):
    """Every type that the sender may use must be one that the receiver understands."""
    if is_input and old.get("default") not in (None, new.get("default")):
        yield f"{where} has another default"
    sender, receiver = (old, new) if is_input else (new, old)
    for sent in _choices(sender):
        fitting = [taken for taken in _choices(receiver) if _holds(taken, sent)]
        pairs = [(sent, taken) if is_input else (taken, sent) for taken in fitting]
        faults = [list(_compare_alike(*pair, where, is_input)) for pair in pairs]
        yield from min(faults, key=len, default=[f"{where} has another type"])


def _choices(schema):
    return schema.get("anyOf") or schema.get("oneOf") or [schema]


def _holds(taken, sent):
    wanted, given = taken.get("type"), sent.get("type")
    same_type = wanted in (None, given) or (wanted, given) == ("number", "integer")
    return same_type and taken.get("format") in (None, sent.get("format"))


def _compare_alike(old, new, where, is_input):
    for name, field in old.get("properties", {}).items():
        if name in new.get("properties", {}):
            yield from _compare(field, new["properties"][name], f"{where} {name}", is_input)
        else:
            yield f"{where} {name} is gone"
    for key in ("items", "additionalProperties"):
        if isinstance(old.get(key), dict) or isinstance(new.get(key), dict):
            inner = [side[key] if isinstance(side.get(key), dict) else {} for side in (old, new)]
            yield from _compare(*inner, f"{where} []", is_input)
    before, after = set(old.get("required", ())), set(new.get("required", ()))
    if not is_input:
        still_there = before & new.get("properties", {}).keys()
        yield from (f"{where} {name} may be missing" for name in sorted(still_there - after))
        return
    yield from (f"{where} {name} is now required" for name in sorted(after - before))
    if _is_narrower(old, new):
        yield f"{where} takes less"


def _is_narrower(old, new):
    before, after = ([s["const"]] if "const" in s else s.get("enum") for s in (old, new))
    return (
        (after and not (before and set(before) <= set(after)))
        or any(new.get(limit, -inf) > old.get(limit, -inf) for limit in LOWER_LIMITS)
        or any(new.get(limit, inf) < old.get(limit, inf) for limit in UPPER_LIMITS)
        or new.get("pattern") not in (None, old.get("pattern"))
        or (new.get("additionalProperties") is False and old.get("additionalProperties", True))
    )
