"""The vocabulary in which a front end's sessions are written."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence

from playwright.sync_api import Page

from ..harness.steps import Json, Step
from ..harness.trial import Trial

Act = Callable[[Page], object]
PASSWORD = "invented-password"


def click(selector: str) -> Act:
    return lambda page: page.locator(selector).first.click()


def fill(selector: str, text: str, key: str = "") -> Act:
    def act(page: Page) -> None:
        page.locator(selector).first.fill(text)
        if key:
            page.locator(selector).first.press(key)

    return act


def press(key: str) -> Act:
    return lambda page: page.keyboard.press(key)


def goto(path: str) -> Act:
    """Opens an address as a link from outside would, even where only its fragment differs."""
    return lambda page: (page.goto("about:blank"), page.goto(path))


def reload(page: Page) -> None:
    page.reload()


def css(selector: str) -> Json:
    return {"kind": "css", "selector": selector}


class FrontEnd(ABC):
    name: str
    home: str
    # The application, where it is not the field trial of that name.
    trial: type[Trial] | None = None
    # The user's name, and the selectors of its field, the password's field and what shows after signing in.
    account: tuple[str, str, str, str] | None = None
    # Whether the copy asks to sign in. It does not where the server decides who sees a page.
    signs_in_on_copy = False
    # Text that differs between any two runs, beyond times.
    volatile = "$^"
    # Members of the final data that do.
    volatile_members: tuple[str, ...] = ()

    def sign_in(self, password: str) -> list[Act]:
        if not self.account:
            return []
        user, user_field, password_field, sign = self.account
        return [
            fill(user_field, user),
            fill(password_field, password, "Enter"),
            lambda page: page.locator(sign).first.wait_for(),
        ]

    def scenario(self, origin: str) -> Json:
        """The same sign-in as a scenario, whose password is in the variable PASSWORD."""
        actions: list[Json] = [{"action": "wait_for_timeout", "duration_ms": 0}]
        if self.account:
            user, user_field, password_field, sign = self.account
            actions = [
                {"action": "fill", "locator": css(user_field), "value": {"source": "literal", "value": user}},
                {
                    "action": "fill",
                    "locator": css(password_field),
                    "value": {"source": "secret", "secret_id": "password"},
                },
                {"action": "press", "locator": css(password_field), "key": "Enter"},
                {"action": "wait_for", "locator": css(sign), "state": "visible"},
            ]
        return {
            "browser": {"mode": "launch"},
            "start_url": {"url": origin + self.home},
            "secrets": [{"secret_id": "password", "environment_variable": "PASSWORD"}],
            "actions": [{"step_id": f"step{n}", **action} for n, action in enumerate(actions)],
        }

    def rows(self, body: Json) -> Json:
        return body

    def only_reads(self, tool: str) -> bool:
        return tool.startswith("get_") or any(word in tool for word in ("_filter", "_search", "_count"))

    @abstractmethod
    def do(self, tool: str, body: Json, row: Json) -> Sequence[Act]:
        """From the home page, makes a tool's write on a row by clicking. Empty if it does not know how."""

    @abstractmethod
    def tour(self) -> Sequence[Act]:
        """What a person does once, for the recording."""

    @abstractmethod
    def session(self) -> Sequence[Act]:
        """Other rows and values. The text after each act is compared between the application and the copy."""

    @abstractmethod
    def data(self) -> list[Step]:
        """The reads that show what the session changed."""

    @abstractmethod
    def create(self, name: str) -> Sequence[Act]:
        """From the home page, makes a row that `listing` shows by its name."""

    @abstractmethod
    def listing(self) -> Sequence[Act]: ...
