"""What a program can import: the public names of each module, and the arguments that they take.

A name's entry is null for a value, the arguments for a function, and for a class an object with
its own public members, and under "()" the arguments of its constructor.
"""

import ast
import inspect
import warnings
from importlib import import_module
from importlib.util import find_spec

from tests.compatibility.release import ROOT

PACKAGES = ("firmspace", "journal", "rules")
# Importing these would configure the process, or schedule work.
ONLY_FOUND = ("demo.settings", "workers.schedule")
Parameter = inspect.Parameter
POSITIONAL = (Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD)
MISSING = object()


def today():
    modules = {}
    for path in sorted(path for name in PACKAGES for path in (ROOT / name).rglob("*.py")):
        name = ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
        if "migrations" in path.parts:
            continue
        modules[name] = {}
        if not name.endswith(ONLY_FOUND):
            module = import_module(name)
            names = [*_defined(ast.parse(path.read_bytes())), *getattr(module, "__all__", ())]
            modules[name] = {n: _describe(vars(module)[n]) for n in names if n in vars(module)}
    return modules


def breaks(then):
    """Of the code as it is importable now."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        for name, members in then.items():
            if name.endswith(ONLY_FOUND):
                yield from [] if find_spec(name) else [f"{name} is gone"]
                continue
            try:
                yield from list(_lost_members(name, import_module(name), members))
            except ModuleNotFoundError:
                yield f"{name} is gone"


def _defined(tree):
    for node in tree.body:
        match node:
            case ast.FunctionDef() | ast.ClassDef():
                names = [node.name]
            case ast.Assign(targets=targets):
                names = [n.id for t in targets for n in ast.walk(t) if _is_assigned(n)]
            case ast.AnnAssign(target=ast.Name(id=name)):
                names = [name]
            case ast.ImportFrom(level=1):  # a package offers what it imports from its modules
                names = [alias.name for alias in node.names]
            case _:
                names = []
        yield from (name for name in names if not name.startswith("_"))


def _is_assigned(node):
    return isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)


def _describe(thing):
    if inspect.isclass(thing) and _is_ours(thing):
        members = {
            name: _arguments(getattr(thing, name, None))
            for name in vars(thing)
            if not name.startswith("_") and hasattr(thing, name)
        }
        is_declared = _is_ours(thing.__init__) or issubclass(thing, tuple)
        return members | ({"()": _signature(thing)} if is_declared else {})
    return _arguments(thing)


def _is_ours(thing):
    return (getattr(thing, "__module__", None) or "").partition(".")[0] in PACKAGES


def _arguments(thing):
    is_function = inspect.isroutine(thing) and _is_ours(thing) and callable(thing)
    return _signature(thing) if is_function else None


def _signature(function):
    """As `a, b=, *, c=`: the defaults' values are left out."""
    plain = [
        p.replace(annotation=p.empty, default=p.empty if p.default is p.empty else ...)
        for p in inspect.signature(function).parameters.values()
    ]
    return str(inspect.Signature(plain))[1:-1].replace("Ellipsis", "")


def _lost_members(where, holder, members):
    for name, then in members.items():
        now = holder if name == "()" else getattr(holder, name, MISSING)
        place = where + name if name == "()" else f"{where}.{name}"
        if now is MISSING:
            yield f"{place} is gone"
        elif isinstance(then, dict):
            yield from _lost_members(place, now, then)
        elif then is not None and not takes(now, then):
            yield f"{place} no longer takes ({then})"


def takes(function, arguments):
    """Whether each call that the old arguments allowed still binds, to the same names."""
    new = inspect.signature(function)
    old = inspect.signature(eval(f"lambda {arguments.replace('=', '=None')}: None"))
    named = [p for p in old.parameters.values() if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    by_place = [p.name for p in named if p.kind in POSITIONAL]
    new_places = [p.name for p in new.parameters.values() if p.kind in POSITIONAL]
    open_ends = {p.kind for p in old.parameters.values()} - {p.kind for p in named}
    try:
        new.bind(*by_place, **{p.name: None for p in named if p.kind == p.KEYWORD_ONLY})
        needed = [p for p in named if p.default is p.empty]
        new.bind(
            *(p.name for p in needed if p.kind in POSITIONAL),
            **{p.name: None for p in needed if p.kind == p.KEYWORD_ONLY},
        )
    except TypeError:
        return False
    is_as_open = open_ends <= {p.kind for p in new.parameters.values()}
    return is_as_open and by_place[: len(new_places)] == new_places[: len(by_place)]
