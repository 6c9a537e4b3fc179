"""Plays acts in Chromium, and notes what the page showed and asked for."""

import re
import time
from collections.abc import Sequence
from pathlib import Path

from playwright.sync_api import Browser, Error, Request, Response

from .frontend import Act

QUIET_SECONDS, PATIENCE_SECONDS = 0.5, 12
VISIBLE_TEXT = """() => document.body.innerText + '\\n' +
    [...document.querySelectorAll('input:not([type=hidden], [type=password]), textarea')]
        .map(e => e.value).join('\\n')"""
TIMES = re.compile(
    r"\d{4}[-/]\d\d[-/]\d\d|\d\d/\d\d/\d{4}|\d\d?:\d\d(:\d\d)?(\.\d+)?Z?( ?[AP]M)?|"
    r"(\d+|an?|a few) ?(second|minute|hour|day)s? ago|[Jj]ust now"
)


class Visitor:
    """One browser context, with one page."""

    def __init__(self, browser: Browser, origin: str, har: Path | None = None) -> None:
        self.origin = origin
        self.context = browser.new_context(
            base_url=origin,
            viewport={"width": 1400, "height": 900},
            reduced_motion="reduce",
            record_har_path=har,
            record_har_content="embed",
        )
        self.context.set_default_timeout(PATIENCE_SECONDS * 1000)
        self.pending: set[Request] = set()
        self.elsewhere: list[str] = []
        self.refused: list[str] = []
        self.context.on("request", self.began)
        self.context.on("response", self.answered)
        self.context.on("requestfinished", self.ended)
        self.context.on("requestfailed", self.ended)
        self.open()

    def open(self) -> None:
        self.page = self.context.new_page()
        self.page.on("dialog", lambda dialog: dialog.accept())

    def began(self, request: Request) -> None:
        if request.resource_type != "eventsource":
            self.pending.add(request)

    def ended(self, request: Request) -> None:
        self.pending.discard(request)
        # What the page's policy stops never leaves the browser.
        if (
            request.url.startswith("http")
            and not request.url.startswith(self.origin + "/")
            and request.failure != "csp"
        ):
            self.elsewhere.append(request.url)

    def answered(self, response: Response) -> None:
        if response.headers.get("rea-source") == "refused":
            line = response.request.method + " " + response.url.removeprefix(self.origin)
            self.refused.append(f"{line} ({response.headers['rea-reason']})")

    def text(self) -> str:
        """The page's text, once it and the network have been still for a moment."""
        began = since = time.monotonic()
        text = ""
        while time.monotonic() - since < QUIET_SECONDS and time.monotonic() - began < PATIENCE_SECONDS:
            self.page.wait_for_timeout(50)
            try:
                now = self.page.evaluate(VISIBLE_TEXT)
            except Error:  # the page is being replaced
                now = ""
            if now != text or self.pending:
                text, since = now, time.monotonic()
        self.pending.clear()
        return TIMES.sub("<time>", text)

    def play(self, acts: Sequence[Act]) -> str:
        """Raises if an act fails. Returns the last text."""
        text = ""
        for act in acts:
            act(self.page)
            text = self.text()
        return text

    def witness(self, acts: Sequence[Act], pictures: Path) -> list[str]:
        """Returns the text after each act, and keeps a picture of it. An act that fails is part of its text."""
        pictures.mkdir(parents=True, exist_ok=True)
        texts = []
        for n, act in enumerate(acts, 1):
            try:
                texts.append(self.play([act]))
            except Error as error:
                texts.append(f"FAILED {pictures.name}: {error.message}\n{self.text()}")
            self.page.screenshot(path=pictures / f"{n:02}.png")
        return texts
