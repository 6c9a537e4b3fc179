"""JupyterHub's admin page: a sign-in form that the server handles, a session cookie and a CSRF token."""

from collections.abc import Sequence

from ..apps import jupyterhub
from ..harness.steps import Json, Step, get
from .frontend import PASSWORD, Act, FrontEnd, click, fill, goto, reload


class Hub(jupyterhub.App):
    settings = (
        jupyterhub.SETTINGS
        + f'c.JupyterHub.authenticator_class = "dummy"\nc.DummyAuthenticator.password = "{PASSWORD}"\n'
    )


def button(text: str) -> Act:
    return click(f":is(button, a.btn):has-text('{text}')")


def edit(user: str) -> Act:
    return click(f"tr:has-text('{user}') :is(button, a):has-text('Edit User')")


def enrol(user: str) -> list[Act]:
    return [button("Add Users"), fill("textarea", user), click("#submit")]


def search(text: str) -> Act:
    return fill("input[name=user_search]", text)


class JupyterHub(FrontEnd):
    name, home, trial = "jupyterhub", "/hub/admin", Hub
    account = ("dean", "#username_input", "#password_input", "input[name=user_search]")
    volatile = r"(?<=JupyterHub 6.1.1 )\d+"  # when the server started
    volatile_members = ("created", "last_activity")

    def tour(self) -> Sequence[Act]:
        return [
            *(search("mar"), search(""), click("[data-testid=user-sort]"), *enrol("wren")),
            *(edit("wren"), fill("textarea", "wrenna"), click("#submit"), edit("wrenna"), click("#delete-user")),
            *(button("Manage Groups"), click("a:text-is('geology')"), fill("#username-input", "yusra")),
            *(click("#validate-user"), click("#submit"), goto("/hub/admin#/groups")),
            *(button("New Group"), fill("#group-name", "botany"), click("#submit")),
            *(click("a:text-is('botany')"), click("#delete-group"), goto("/hub/admin")),
        ]

    def session(self) -> Sequence[Act]:
        return [
            *(search("li"), search(""), *enrol("quill"), click("[data-testid=user-sort]")),
            *(edit("caspar"), fill("textarea", "kaspar"), click("#submit"), reload),
            *(edit("marlow"), click("#delete-user"), goto("/hub/admin#/groups"), click("a:text-is('statistics')")),
            *(goto("/hub/admin#/groups"), button("New Group"), fill("#group-name", "optics"), click("#submit")),
        ]

    def data(self) -> list[Step]:
        return [get(path, offset=0, limit=50) for path in (jupyterhub.USERS, jupyterhub.GROUPS)]

    def rows(self, body: Json) -> Json:
        # The page asks for an envelope in a header, which these reads lack.
        return body["items"] if isinstance(body, dict) and "items" in body else body

    def create(self, name: str) -> Sequence[Act]:
        return enrol(name)

    def listing(self) -> Sequence[Act]:
        return [goto(self.home)]

    def do(self, tool: str, body: Json, row: Json) -> Sequence[Act]:
        group = [goto("/hub/admin#/groups"), click(f"a:text-is('{row['name']}')")]
        if tool.startswith("delete_hub_users") and row["name"] != "dean":
            return [edit(row["name"]), click("#delete-user")]
        if tool.startswith("delete_hub_groups_by"):
            return [*group, click("#delete-group")]
        if tool.startswith("post_hub_groups_users") and body["users"][0] not in row["users"]:
            return [*group, fill("#username-input", body["users"][0]), click("#validate-user"), click("#submit")]
        return []
