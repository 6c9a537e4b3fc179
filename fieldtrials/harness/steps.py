"""The vocabulary in which seeds, sessions and episodes are written."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self
from urllib.parse import quote

Json = Any
VARIABLE = re.compile(r"\$\{(\w+)\}")


@dataclass(frozen=True)
class Step:
    """One request. Its path and body may use ${name} for a value that an earlier step saved."""

    method: str
    path: str
    body: Json = None
    saves: Mapping[str, str] = field(default_factory=dict)
    is_form: bool = False
    must_fail: bool = False

    def save(self, **sources: str) -> Self:
        """Names values of the reply: a JSON pointer, or (outside episodes) a header that holds a URL."""
        return replace(self, saves=sources)

    def form(self) -> Self:
        """Sends the body, a flat object, form-encoded. Episodes cannot use this."""
        return replace(self, is_form=True)

    def fails(self) -> Self:
        """Declares that the application rejects the request."""
        return replace(self, must_fail=True)

    def bind(self, values: Mapping[str, Json]) -> Self:
        return replace(self, path=substitute(self.path, values), body=substitute(self.body, values))


def with_query(path: str, query: Mapping[str, object]) -> str:
    pairs = [f"{name}={quote(str(value), safe='${},:*')}" for name, value in query.items()]
    return path + ("&" if "?" in path else "?") + "&".join(pairs) if pairs else path


def get(path: str, /, **query: object) -> Step:
    return Step("GET", with_query(path, query))


def post(path: str, body: Json = None) -> Step:
    return Step("POST", path, body)


def put(path: str, body: Json = None) -> Step:
    return Step("PUT", path, body)


def patch(path: str, body: Json = None) -> Step:
    return Step("PATCH", path, body)


def delete(path: str, body: Json = None) -> Step:
    return Step("DELETE", path, body)


def substitute(value: Json, values: Mapping[str, Json]) -> Json:
    """Expands the known variables. A string that is exactly one variable takes its value's type."""
    match value:
        case dict():
            return {str(substitute(key, values)): substitute(item, values) for key, item in value.items()}
        case list():
            return [substitute(item, values) for item in value]
        case str() if VARIABLE.fullmatch(value):
            return values.get(value[2:-1], value)
        case str():
            return VARIABLE.sub(lambda found: str(values.get(found[1], found[0])), value)
    return value


def walk(value: Json, pointer: str = "") -> Iterator[tuple[str, Json]]:
    """Yields the value and everything inside it, each with its JSON pointer."""
    yield pointer, value
    if isinstance(value, dict):
        for key, item in value.items():
            yield from walk(item, f"{pointer}/{key.replace('~', '~0').replace('/', '~1')}")
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from walk(item, f"{pointer}/{index}")
