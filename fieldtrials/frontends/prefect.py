"""Prefect's interface: routes in the browser's history, lazy views, reads by POST, and WebSockets."""

from collections.abc import Sequence

from playwright.sync_api import Page

from ..apps import prefect
from ..harness.steps import Json, Step, post
from .frontend import Act, FrontEnd, click, fill, goto, reload


class Server(prefect.App):
    shows_pages = True


def section(name: str) -> Act:
    return click(f"a[href='/v2/{name}']")


def menu(row: str, item: str) -> list[Act]:
    return [click(f"tr:has-text('{row}') button:has-text('Open menu')"), click(f"[role=menuitem]:has-text('{item}')")]


def remove(name: str) -> list[Act]:
    return [*menu(name, "Delete"), click("[role=alertdialog] button:has-text('Delete')")]


def write(value: str) -> Act:
    """Types over the value. The editor may miss the selection that filling it makes."""

    def act(page: Page) -> None:
        page.click(VALUE)
        page.keyboard.press("Control+A")
        page.keyboard.insert_text(value)

    return act


def add(name: str, value: str) -> list[Act]:
    return [click("button[aria-label='Add variable']"), fill(NAME, name), write(value), SUBMIT]


def order(by: str) -> list[Act]:
    return [click("[aria-label='Variable sort order']"), click(f"[role=option]:has-text('{by}')")]


NAME, VALUE = "[role=dialog] input[name=name]", "[role=dialog] .cm-content"
SUBMIT, SEARCH = click("[role=dialog] button[type=submit]"), "input[placeholder='Search variables']"


class Prefect(FrontEnd):
    name, home, trial = "prefect", "/v2/variables", Server
    volatile = r"Variable (created|updated|deleted).*\n"  # notices that leave after some seconds
    volatile_members = ("id", "created", "updated")

    def tour(self) -> Sequence[Act]:
        return [
            *(fill(SEARCH, "re"), fill(SEARCH, ""), *order("A to Z"), *add("depth", "7")),
            *(*menu("depth", "Edit"), write("9"), SUBMIT, *remove("depth")),
            *(section("flows"), click("a:has-text('ingest-orders')"), section("deployments")),
        ]

    def session(self) -> Sequence[Act]:
        return [
            *(fill(SEARCH, "size"), fill(SEARCH, ""), *order("Z to A"), *add("timeout", "45"), reload),
            *(*menu("retry_limit", "Edit"), fill(NAME, "retries"), write("4"), SUBMIT),
            *(*remove("dry_run"), section("flows"), section("deployments")),
            goto("/v2/variables?offset=0&sort=NAME_ASC&limit=10"),
        ]

    def data(self) -> list[Step]:
        return [post("/api/variables/filter", {"offset": 0, "limit": 10, "sort": "NAME_ASC"})]

    def create(self, name: str) -> Sequence[Act]:
        return add(name, "1")

    def listing(self) -> Sequence[Act]:
        return [goto(self.home)]

    def do(self, tool: str, body: Json, row: Json) -> Sequence[Act]:
        if tool.startswith("delete_variables"):
            return remove(row["name"])
        if tool.startswith("patch_variables") and body.keys() == {"name"}:
            return [*menu(row["name"], "Edit"), fill(NAME, body["name"]), SUBMIT]
        return []
