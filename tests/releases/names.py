"""Lists the public names, one on each line, so that a later release can be held to an earlier one's."""

import inspect
import re
from enum import Enum
from importlib import import_module
from pathlib import Path

from django.core.management import get_commands, load_command_class
from django.urls import URLResolver, get_resolver

from reviews.api import root
from reviews.api.problems import Problem
from reviews.invoices.api.schemas import FindingCode
from reviews.invoices.models import Reason, State
from reviews.management import base

READER = "document errors hints learning limits reader reading sandbox".split()
DOCS = Path(__file__).parents[2] / "docs"


def public_names():
    return {
        *_commands(),
        *_variables(),
        *_routes(get_resolver()),
        *_api(),
        *_codes(),
        *_reader(),
    }


def _commands():
    common = base.Command().create_parser("", "")._option_string_actions.keys() | {"--skip-checks"}
    for name, app in get_commands().items():
        if app == "reviews":
            flags = load_command_class(app, name).create_parser("", name)._option_string_actions.keys()
            yield from (f"command {name} {flag}".strip() for flag in {"", *flags} - common)


def _variables():
    for page in DOCS.rglob("*.md"):
        yield from (
            f"variable {name}" for name in re.findall(r"\bINVOICEFLOW_[A-Z0-9_]*[A-Z]\b", page.read_text())
        )


def _routes(resolver, prefix="/"):
    for each in resolver.url_patterns:
        path = prefix + re.sub("<.*?>", "*", str(each.pattern))
        yield from _routes(each, path) if isinstance(each, URLResolver) else [f"route {path}"]


def _api():
    document = root.openapi_document()
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            names = ["", *(parameter["name"] for parameter in operation.get("parameters", ()))]
            yield from (f"api {method.upper()} {path} {name}".strip() for name in names)
    for name, schema in document["components"]["schemas"].items():
        yield from (f"json {name}.{member}" for member in schema.get("properties") or schema.get("enum", ()))
        for member, described in schema.get("properties", {}).items():
            yield from (f"json {name}.{member} {value}" for value in described.get("enum", ()))


def _codes():
    for kind, codes in {"state": State, "reason": Reason, "finding": FindingCode}.items():
        yield from (f"{kind} {code.value}" for code in codes)
    yield from (f"error {problem.code} {problem.status}" for problem in Problem)


def _reader():
    for module in (import_module(f"extraction.{name}") for name in READER):
        for short in module.__all__:
            name, member = f"{module.__name__}.{short}", getattr(module, short)
            yield _with_arguments(name, member) if callable(member) else f"python {name}"
            if inspect.isclass(member):
                methods = (each for each in vars(member).values() if inspect.isfunction(each))
                yield from (
                    _with_arguments(f"{name}.{m.__name__}", m) for m in methods if m.__name__[0] != "_"
                )


def _with_arguments(name, member):
    is_plain = inspect.isclass(member) and (
        issubclass(member, Enum) or not inspect.isfunction(member.__init__)
    )
    return " ".join(["python", name, *(() if is_plain else inspect.signature(member).parameters)])


def still_holds(promised, present):
    """A function may gain arguments, but must keep those that it had."""
    if not promised.startswith("python "):
        return promised in present
    words = promised.split()
    return any(set(words) <= set(line.split()) for line in present if line.split()[:2] == words[:2])
