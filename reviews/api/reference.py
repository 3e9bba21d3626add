"""The OpenAPI document laid out for a page. Swagger UI and Redoc need a looser security policy than ours."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from django.utils.html import escape, format_html, format_html_join
from django.utils.safestring import SafeString, mark_safe

from reviews.api.problems import Problem

Json = dict[str, Any]

_LIMITS = {
    "minimum": "From {}.",
    "maximum": "Up to {}.",
    "maxLength": "At most {} characters.",
    "maxItems": "At most {} items.",
}
_NO_REAL_LIMIT = 10**9


@dataclass(frozen=True, slots=True)
class Row:
    name: str
    kind: SafeString
    is_required: bool
    description: SafeString
    place: str = ""


def of(document: Json) -> Json:
    """The context of the page."""
    schemas = document["components"]["schemas"]
    operations = [
        _operation(method, path, operation, schemas)
        for path, methods in document["paths"].items()
        for method, operation in methods.items()
    ]
    tags = dict.fromkeys(operation["tag"] for operation in operations)
    return {
        "title": document["info"]["title"],
        "description": _prose(document["info"]["description"]),
        "groups": [(tag, [each for each in operations if each["tag"] == tag]) for tag in tags],
        "problems": list(Problem),
        "schemas": [
            {
                "name": name,
                "description": _prose(schema.get("description", "")),
                "kind": _kind(schema) if "enum" in schema else "",
                "rows": list(_rows(schema)),
            }
            for name, schema in sorted(schemas.items())
            if not name.endswith(("Filters", "Listing"))  # Shown as the parameters of their lists.
        ],
    }


def _operation(method: str, path: str, operation: Json, schemas: Json) -> Json:
    rows = [_row(p["name"], p["schema"], p["required"], p["in"]) for p in operation["parameters"]]
    for media_type, content in operation.get("requestBody", {}).get("content", {}).items():
        body = content["schema"].get("allOf", [content["schema"]])[0]
        rows += _rows(schemas[_name(body)] if "$ref" in body else body, place=media_type.partition("/")[2])
    status, answer = next(iter(operation["responses"].items()))
    (content,) = answer["content"].values()
    (scopes,) = operation["security"][0].values()
    return {
        "id": operation["operationId"],
        "tag": operation["tags"][0],
        "method": method.upper(),
        "path": path,
        "summary": operation["summary"],
        "description": _prose(operation["description"]),
        "scope": scopes[0],
        "roles": operation["x-roles"],
        "rows": rows,
        "status": status,
        "answer": _kind(content["schema"]),
    }


def _rows(schema: Json, prefix: str = "", place: str = "") -> Iterator[Row]:
    for name, field in schema.get("properties", {}).items():
        yield _row(prefix + name, field, name in schema.get("required", ()), place)
        yield from _rows(field.get("items", field), f"{prefix}{name}.", place)


def _row(name: str, schema: Json, is_required: bool, place: str) -> Row:
    facts = {**schema.get("anyOf", [{}])[0], **schema}
    sentences = [facts.get("description", "")]
    sentences += [
        text.format(facts[key]) for key, text in _LIMITS.items() if 1 < facts.get(key, 0) < _NO_REAL_LIMIT
    ]
    if facts.get("default"):
        sentences.append(f"By default `{str(facts['default']).lower()}`.")
    return Row(name, _kind(schema), is_required, _prose(" ".join(sentences)), place)


def _kind(schema: Json) -> SafeString:
    if "$ref" in schema:
        return format_html('<a href="#schema-{0}">{0}</a>', _name(schema))
    if choices := schema.get("anyOf") or schema.get("allOf"):
        return format_html_join(" or ", "{}", ([_kind(choice)] for choice in choices))
    if "enum" in schema:
        return format_html_join(", ", "<code>{}</code>", ([value] for value in schema["enum"]))
    if "items" in schema:
        return format_html("list of {}", _kind(schema["items"]))
    if isinstance(values := schema.get("additionalProperties"), dict):
        return format_html("map of {}", _kind(values))
    kind = schema.get("format") or schema.get("type", "any")
    return escape({"decimal": "decimal string", "binary": "file"}.get(kind, kind))


def _name(reference: Json) -> str:
    return str(reference["$ref"].rpartition("/")[2])


def _prose(text: str) -> SafeString:
    return mark_safe(re.sub("`([^`]+)`", r"<code>\1</code>", escape(text)))
