"""Serves the names of earlier releases from where `moved.toml` says that they are now."""

import sys
import tomllib
import warnings
from functools import cache
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import Any

from django.apps import apps

_TABLE = tomllib.loads(Path(__file__).with_name("moved.toml").read_text("utf-8"))
MODULES: dict[str, str | list[str]] = _TABLE["modules"]
NAMES: dict[str, dict[str, str]] = _TABLE["names"]
_replaced: dict[tuple[ModuleType, str], list[Any]] = {}


def successors(module: str) -> list[str]:
    """The modules that now hold what this one held. A package takes its modules along."""
    if new := MODULES.get(module):
        return [new] if isinstance(new, str) else new
    package, _, name = module.rpartition(".")
    return [f"{new}.{name}" for new in successors(package)] if package else []


@cache
def _home_of(module: str, name: str) -> tuple[ModuleType, str] | None:
    """The module that has an old module's member now, and its name there."""
    home, _, new_name = NAMES.get(module, {}).get(name, name).rpartition(".")
    renamed_in_place = [module] if new_name != name else []
    for candidate in map(import_module, [home] if home else successors(module) or renamed_in_place):
        is_submodule = f"{candidate.__name__}.{new_name}" in sys.modules
        if new_name in vars(candidate) and not is_submodule:
            return candidate, new_name
    return None


class _Forwarding(ModuleType):
    """Reads and writes the members that it lacks where they are now."""

    def __getattr__(self, name: str) -> Any:
        if name == "__all__":
            return [name for name in dir(self) if name[0] != "_" and hasattr(self, name)]
        if name.startswith("__") or not (home := _home_of(self.__name__, name)):
            raise AttributeError(f"module {self.__name__!r} has no attribute {name!r}")
        if name in NAMES.get(self.__name__, ()):
            _warn(f"{self.__name__}.{name}", f"{home[0].__name__}.{home[1]}")
        return getattr(*home)

    def __setattr__(self, name: str, value: Any) -> None:
        is_own = name.startswith("__") or isinstance(value, _Forwarding)
        holder, name = (not is_own and _home_of(self.__name__, name)) or (self, name)
        if holder is not self:
            _replaced.setdefault((holder, name), []).append(vars(holder)[name])
        vars(holder)[name] = value

    def __delattr__(self, name: str) -> None:
        """Patchers delete what the module did not hold itself, and mean to undo their patch."""
        holder, name = _home_of(self.__name__, name) or (self, name)
        del vars(holder)[name]
        if values := _replaced.get((holder, name)):
            vars(holder)[name] = values.pop()

    def __dir__(self) -> list[str]:
        moved = (name for new in successors(self.__name__) for name in dir(import_module(new)))
        return sorted({*vars(self), *moved, *NAMES.get(self.__name__, ())})


class _Loader(SourceFileLoader):
    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return _Forwarding(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        if self.path:
            super().exec_module(module)
        else:
            _warn(self.name, " and ".join(successors(self.name)))
            for new in successors(self.name):
                import_module(new)


class _Finder:
    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        if new := successors(name):
            found = find_spec(new[0])
            is_package = bool(found and found.submodule_search_locations)
            return found and ModuleSpec(name, _Loader(name, ""), is_package=is_package)
        if name in NAMES and (spec := PathFinder.find_spec(name, path)):
            spec.loader = _Loader(name, spec.origin or "")
            return spec
        return None


def _warn(old: str, new: str) -> None:
    if apps.ready or not old.endswith(".admin"):  # at start, Django looks for one in every app
        warnings.warn(f"{old} has moved to {new}.", DeprecationWarning, stacklevel=3)


def install() -> None:
    sys.meta_path.insert(0, _Finder())
