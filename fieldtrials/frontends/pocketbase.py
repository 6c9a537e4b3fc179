"""PocketBase's admin interface: a token in local storage, routes in the fragment, and multipart forms."""

from collections.abc import Sequence

from ..harness.steps import Json, Step, get
from .frontend import Act, FrontEnd, click, fill, goto, reload

# The interface names a collection by its id, which follows from its name.
COLLECTIONS = {"publishers": "pbc_2057171947", "books": "pbc_2170393721", "reviews": "pbc_4163081445"}
PANEL = ".overlay-panel-container.active"


def collection(name: str) -> Act:
    return click(f".sidebar-list-item:has-text('{name}')")


def open_row(text: str) -> Act:
    return click(f"tr.row-handle:has-text('{text}') td.col-field-created")


def field(name: str, text: str) -> Act:
    return fill(f"{PANEL} .form-field:has(label .txt:text-is('{name}')) :is(input, textarea)", text)


def search(text: str) -> Act:
    return fill(".searchbar .cm-content", text, "Enter")


def remove(text: str) -> list[Act]:
    return [
        click(f"tr.row-handle:has-text('{text}') .bulk-select-col label"),
        click("button:has-text('Delete selected')"),
        click(f"{PANEL} button:has-text('Yes')"),
    ]


NEW, SAVE = click("button:has-text('New record')"), click(f"{PANEL} button[type=submit]")
CLOSE = click(f"{PANEL} button:has-text('Cancel')")


class PocketBase(FrontEnd):
    name, home = "pocketbase", "/_/"
    account = ("admin@example.test", "input[type=email]", "input[type=password]", ".collection-sidebar")
    signs_in_on_copy = True
    # New ids, and notices that leave after some seconds.
    volatile = r"\b[a-z0-9]{15}\b|Successfully .*\n"
    volatile_members = ("id", "created", "updated")

    def tour(self) -> Sequence[Act]:
        return [
            *(collection("publishers"), open_row("Tidewater"), CLOSE),
            *(collection("reviews"), open_row("Vivid"), field("text", "Very vivid"), SAVE),
            *(collection("books"), search("salt"), search(""), click("th.col-field-title")),
            *(open_row("The Salt Road"), field("pages", "320"), SAVE),
            *(NEW, field("title", "Night Tides"), field("price", "12"), SAVE),
            *remove("Night Tides"),
            *(collection("publishers"), NEW, field("name", "Heron Books"), field("country", "FR"), SAVE),
            *(open_row("Heron Books"), field("country", "BE"), SAVE, *remove("Heron Books"), reload),
        ]

    def session(self) -> Sequence[Act]:
        return [
            *(
                collection("books"),
                open_row("Glass Harbour"),
                field("title", "Glass Haven"),
                field("price", "11.5"),
                SAVE,
            ),
            *(search("harbour"), search(""), click("th.col-field-pages"), click("th.col-field-pages")),
            *(NEW, field("title", "Ash Almanac"), field("pages", "150"), SAVE, reload),
            *(*remove("Eel Weather"), collection("reviews"), open_row("Good twist"), field("stars", "2"), SAVE),
            *(
                goto("/_/#/collections?collection=publishers&sort=-name"),
                open_row("Nordlys"),
                field("country", "SE"),
                SAVE,
            ),
        ]

    def data(self) -> list[Step]:
        lists = (f"/api/collections/{id}/records" for id in COLLECTIONS.values())
        return [get(path, page=1, perPage=40, sort="-@rowid", skipTotal=1) for path in lists]

    def create(self, name: str) -> Sequence[Act]:
        return [collection("publishers"), NEW, field("name", name), SAVE]

    def listing(self) -> Sequence[Act]:
        return [goto("/_/#/collections?collection=publishers")]

    def do(self, tool: str, body: Json, row: Json) -> Sequence[Act]:
        label, opening = row.get("title") or row.get("name") or row["text"], collection(row["collectionName"])
        if tool.startswith("delete"):
            return [opening, *remove(label)]
        if tool.startswith("patch") and body.keys() <= {"title", "name", "country", "text", "pages", "price", "stars"}:
            return [opening, open_row(label), *(field(name, str(value)) for name, value in body.items()), SAVE]
        return []
