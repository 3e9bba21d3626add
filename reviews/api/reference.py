"""Render the OpenAPI document as a page. Swagger UI and Redoc would need a looser security policy."""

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
class FieldRow:
    name: str
    kind: SafeString
    is_required: bool
    description: SafeString
    location: str = ""


def page_context(document: Json) -> Json:
    schemas = document["components"]["schemas"]
    operations = [
        _describe_operation(method, path, operation, schemas)
        for path, methods in document["paths"].items()
        for method, operation in methods.items()
    ]
    tags = dict.fromkeys(operation["tag"] for operation in operations)
    return {
        "title": document["info"]["title"],
        "description": _text_html(document["info"]["description"]),
        "groups": [(tag, [each for each in operations if each["tag"] == tag]) for tag in tags],
        "problems": list(Problem),
        "schemas": [
            {
                "name": name,
                "description": _text_html(schema.get("description", "")),
                "kind": _type_html(schema) if "enum" in schema else "",
                "rows": list(_rows(schema)),
            }
            for name, schema in sorted(schemas.items())
            if not name.endswith(("Filters", "Listing"))  # Shown as the parameters of their lists.
        ],
    }


def _describe_operation(method: str, path: str, operation: Json, schemas: Json) -> Json:
    rows = [_row(p["name"], p["schema"], p["required"], p["in"]) for p in operation["parameters"]]
    for media_type, content in operation.get("requestBody", {}).get("content", {}).items():
        body = content["schema"].get("allOf", [content["schema"]])[0]
        rows += _rows(
            schemas[_schema_name(body)] if "$ref" in body else body, location=media_type.partition("/")[2]
        )
    status, response = next(iter(operation["responses"].items()))
    (content,) = response["content"].values()
    (scopes,) = operation["security"][0].values()
    return {
        "id": operation["operationId"],
        "tag": operation["tags"][0],
        "method": method.upper(),
        "path": path,
        "summary": operation["summary"],
        "description": _text_html(operation["description"]),
        "scope": scopes[0],
        "roles": operation["x-roles"],
        "rows": rows,
        "status": status,
        "response": _type_html(content["schema"]),
    }


def _rows(schema: Json, prefix: str = "", location: str = "") -> Iterator[FieldRow]:
    for name, field in schema.get("properties", {}).items():
        yield _row(prefix + name, field, name in schema.get("required", ()), location)
        yield from _rows(field.get("items", field), f"{prefix}{name}.", location)


def _row(name: str, schema: Json, is_required: bool, location: str) -> FieldRow:
    facts = {**schema.get("anyOf", [{}])[0], **schema}
    sentences = [facts.get("description", "")]
    sentences += [
        text.format(facts[key]) for key, text in _LIMITS.items() if 1 < facts.get(key, 0) < _NO_REAL_LIMIT
    ]
    if facts.get("default"):
        sentences.append(f"By default `{str(facts['default']).lower()}`.")
    return FieldRow(name, _type_html(schema), is_required, _text_html(" ".join(sentences)), location)


def _type_html(schema: Json) -> SafeString:
    if "$ref" in schema:
        return format_html('<a href="#schema-{0}">{0}</a>', _schema_name(schema))
    if choices := schema.get("anyOf") or schema.get("allOf"):
        return format_html_join(" or ", "{}", ([_type_html(choice)] for choice in choices))
    if "enum" in schema:
        return format_html_join(", ", "<code>{}</code>", ([value] for value in schema["enum"]))
    if "items" in schema:
        return format_html("list of {}", _type_html(schema["items"]))
    if isinstance(values := schema.get("additionalProperties"), dict):
        return format_html("map of {}", _type_html(values))
    kind = schema.get("format") or schema.get("type", "any")
    return escape({"decimal": "decimal string", "binary": "file"}.get(kind, kind))


def _schema_name(reference: Json) -> str:
    return str(reference["$ref"].rpartition("/")[2])


def _text_html(text: str) -> SafeString:
    return mark_safe(re.sub("`([^`]+)`", r"<code>\1</code>", escape(text)))
