"""Roundup as a theatre's fault list: string ids, links, version tags in bodies, list operations and retiring."""

from base64 import b64encode
from collections.abc import Mapping

from ..harness.client import HOST
from ..harness.databases import SQLite
from ..harness.steps import Json, Step, get, patch, post, put, with_query
from ..harness.trial import Trial

ISSUES, KEYWORDS, USERS = "/rest/data/issue", "/rest/data/keyword", "/rest/data/user"
FAULTS = [
    ("Curtain track jams", "2", "5", "3", ["1"]),
    ("Follow spot flickers", "3", "1", "4", ["2"]),
    ("Foyer speaker hums", "4", "2", "5", ["3"]),
    ("Trap door sticks", "1", "5", "3", ["1", "4"]),
    ("Dimmer rack overheats", "1", "6", "4", ["2", "4"]),
    ("Radio mic drops out", "3", "8", "5", ["3"]),
    ("Fly rope frayed", "2", "1", "3", ["1", "4"]),
    ("Exit lamp dark", "3", "8", "4", ["2"]),
    ("Spare lamp shelf wanted", "5", "2", "4", []),
]


def issue(title: str, priority: str, status: str, owner: str, keywords: list[str]) -> Step:
    members = {"title": title, "priority": priority, "status": status, "assignedto": owner, "keyword": keywords}
    return post(ISSUES, members)


def user(name: str, real: str) -> Step:
    return post(USERS, {"username": name, "realname": real, "roles": "User"})


def ask(path: str, fields: str = "", sort: str = "", page: tuple[int, int] | None = None, **query: object) -> Step:
    options = {"@fields": fields, "@sort": sort, "@page_size": page and page[0], "@page_index": page and page[1]}
    return get(with_query(path, {**query, **{name: value for name, value in options.items() if value}}))


def tagged(path: str, name: str, write: Step) -> list[Step]:
    """Reads an item for its version tag, which the write must carry."""
    return [get(path).save(**{name: "/data/@etag"}), Step(write.method, path, {**write.body, "@etag": f"${{{name}}}"})]


def edit(path: str, name: str, op: str = "", /, **members: Json) -> list[Step]:
    return tagged(path, name, patch(path, {"@op": op, **members}) if op else put(path, members))


def act(path: str, name: str, action: str) -> list[Step]:
    return tagged(path, name, patch(path, {"@op": "action", "@action_name": action}))


class App(Trial):
    port = 4330

    def install(self) -> None:
        self.pip("roundup==2.6.0")

    def start(self) -> None:
        tracker, origin = self.scratch / "tracker", f"http://{HOST}:{self.port}"
        admin = (self.home / "bin/roundup-admin", "-i", tracker)
        settings = [
            f"tracker_web={origin}/",
            "mail_domain=theatre.example",
            f"mail_host={HOST}",
            f"mail_debug={self.scratch / 'mail'}",
            "password_pbkdf2_default_rounds=1000",
        ]
        self.run(*admin, "install", "classic", "sqlite", ",".join(settings))
        self.run(*admin, "initialise", "invented-password")
        self.database = SQLite(tracker / "db/db")
        server = (
            "import sys, wsgiref.simple_server as wsgi, roundup.cgi.wsgi_handler as roundup;"
            f"wsgi.make_server('{HOST}', {self.port}, roundup.RequestDispatcher(sys.argv[1])).serve_forever()"
        )
        self.serve(self.port, self.home / "bin/python", "-c", server, tracker)
        self.credentials = {
            "Authorization": "Basic " + b64encode(b"admin:invented-password").decode(),
            "X-Requested-With": "rest",
            "Origin": origin,
            "Referer": origin + "/",
        }

    def seed(self) -> list[Step]:
        return [
            *(user(*row) for row in [("rigger", "Pia Holm"), ("sparks", "Dev Arden"), ("sound", "Lou Ferris")]),
            *(post(KEYWORDS, {"name": name}) for name in ("stage", "lighting", "audio", "safety")),
            *(issue(*row) for row in FAULTS),
        ]

    def session(self) -> list[Step]:
        return [
            *map(get, [ISSUES, KEYWORDS, USERS, "/rest/data/status", "/rest/data/priority", "/rest/data/status/5"]),
            *map(get, [f"{ISSUES}/1", f"{ISSUES}/4", f"{ISSUES}/9", f"{KEYWORDS}/2", f"{USERS}/3", f"{USERS}/4"]),
            ask(ISSUES, "title,status,priority,assignedto,keyword,nosy"),
            ask(KEYWORDS, "name"),
            ask(USERS, "username,realname"),
            ask(f"{ISSUES}/2", "title,status"),
            get(f"{ISSUES}/3/title"),
            ask(ISSUES, status=5),
            ask(ISSUES, status="1,2"),
            ask(ISSUES, "title", priority=3),
            ask(ISSUES, assignedto=3),
            ask(ISSUES, keyword=4),
            ask(ISSUES, "title", title="lamp"),
            ask(ISSUES, "title", "title"),
            ask(ISSUES, "priority", "-priority,id"),
            ask(ISSUES, sort="-id"),
            ask(ISSUES, page=(4, 1)),
            ask(ISSUES, page=(4, 2)),
            ask(KEYWORDS, "name", "name"),
            ask(USERS, username="sparks"),
            issue("Café shutter rattles", "4", "1", "3", ["1"]).save(a="/data/id"),
            get(ISSUES),
            *edit(ISSUES + "/${a}", "t1", status="5"),
            get(ISSUES + "/${a}"),
            issue("Cue light dead", "2", "2", "4", ["2", "4"]).save(b="/data/id"),
            *edit(ISSUES + "/${b}", "t2", title="Cue lights dead", priority="1"),
            ask(ISSUES, "title", priority=1),
            *edit(f"{ISSUES}/2", "t3", "replace", status="8"),
            ask(ISSUES, status=8),
            *edit(f"{ISSUES}/3", "t4", "add", keyword=["4"]),
            *edit(f"{ISSUES}/5", "t5", "remove", keyword=["4"]),
            *map(get, [f"{ISSUES}/3", f"{ISSUES}/5"]),
            ask(ISSUES, keyword=4),
            *edit(f"{ISSUES}/7", "t6", assignedto="5"),
            get(f"{ISSUES}/7"),
            *act(f"{ISSUES}/6", "t7", "retire"),
            get(ISSUES),
            *act(ISSUES + "/${b}", "t8", "retire"),
            *act(f"{ISSUES}/6", "t9", "restore"),
            get(ISSUES),
            post(KEYWORDS, {"name": "wardrobe"}).save(k="/data/id"),
            *edit(KEYWORDS + "/${k}", "t10", name="costume"),
            ask(KEYWORDS, "name"),
            *act(KEYWORDS + "/${k}", "t11", "retire"),
            get(KEYWORDS),
            user("usher", "Min Carrow").save(u="/data/id"),
            *edit(USERS + "/${u}", "t12", realname="Min Farrow"),
            get(USERS + "/${u}"),
            get(USERS),
            get(f"{ISSUES}/90").fails(),
            get(f"{KEYWORDS}/91").fails(),
            post(KEYWORDS, {"name": "stage"}).fails(),
            issue("Odd state", "3", "lost", "3", []).fails(),
            put(f"{ISSUES}/1", {"title": "No tag"}).fails(),
            put(f"{ISSUES}/8", {"title": "Old tag", "@etag": '"0"'}).fails(),
            ask(ISSUES, "title,status,priority,assignedto,keyword"),
        ]

    def episodes(self) -> Mapping[str, list[list[Step]]]:
        new = ISSUES + "/${x}"
        return {
            "read": [
                [*map(get, [f"{ISSUES}/5", f"{ISSUES}/7", f"{KEYWORDS}/2", f"{USERS}/4", f"{ISSUES}/6/title"])],
                [ask(f"{ISSUES}/8", "title,keyword"), ask(f"{USERS}/5", "realname"), get(KEYWORDS), get(f"{ISSUES}/3")],
            ],
            "query": [
                [
                    ask(ISSUES, status=2),
                    ask(ISSUES, status="6,8"),
                    ask(ISSUES, "title", assignedto=4),
                    ask(ISSUES, keyword=1, priority=2),
                    ask(ISSUES, "title", title="r"),
                ],
                [
                    ask(ISSUES, "title", "-title"),
                    ask(ISSUES, "status", "status,-id"),
                    ask(ISSUES, page=(3, 2)),
                    ask(ISSUES, "title", page=(5, 2)),
                    ask(KEYWORDS, "name", "-name"),
                ],
                [
                    ask(USERS, "realname", username="rigger"),
                    ask(ISSUES, "assignedto,priority", keyword=3),
                    ask(ISSUES, title="piano"),
                    ask(ISSUES, sort="-id", assignedto=3),
                ],
            ],
            "error": [
                [get(path).fails() for path in (f"{ISSUES}/44", f"{KEYWORDS}/45", f"{USERS}/46")] + [get(ISSUES)],
                [
                    post(KEYWORDS, {"name": "audio"}).fails(),
                    issue("Odder state", "2", "gone", "4", []).fails(),
                    put(f"{ISSUES}/4", {"status": "8"}).fails(),
                    put(f"{ISSUES}/4", {"status": "8", "@etag": '"1"'}).fails(),
                    ask(f"{ISSUES}/4", "status"),
                ],
            ],
            "crud": [
                [
                    issue("Hazer leaks", "3", "2", "4", ["2"]).save(x="/data/id"),
                    *edit(new, "t1", title="Hazer leaks oil"),
                    ask(ISSUES, "title", keyword=2),
                    *act(new, "t2", "retire"),
                    get(ISSUES),
                ],
                [*edit(f"{ISSUES}/1", "t1", status="8", priority="4"), get(f"{ISSUES}/1"), ask(ISSUES, status=8)],
                [*act(f"{ISSUES}/3", "t1", "retire"), get(ISSUES), *act(f"{ISSUES}/3", "t2", "restore"), get(ISSUES)],
                [
                    post(KEYWORDS, {"name": "props"}).save(x="/data/id"),
                    *edit(KEYWORDS + "/${x}", "t1", name="furniture"),
                    ask(KEYWORDS, "name", "name"),
                    post(KEYWORDS, {"name": "furniture"}).fails(),
                ],
                [
                    user("painter", "Ash Dunmore").save(x="/data/id"),
                    *edit(USERS + "/${x}", "t1", realname="Ash Kenmore"),
                    ask(USERS, "username,realname"),
                    ask(USERS, username="painter"),
                ],
            ],
            "relation": [
                [
                    post(KEYWORDS, {"name": "seating"}).save(k="/data/id"),
                    issue("Row F seat loose", "3", "1", "3", ["${k}"]).save(x="/data/id"),
                    get(new),
                    ask(ISSUES, "title", keyword="${k}"),
                    get(KEYWORDS),
                ],
                [
                    *edit(f"{ISSUES}/9", "t1", "add", keyword=["2"]),
                    *edit(f"{ISSUES}/4", "t2", "remove", keyword=["1"]),
                    ask(ISSUES, "keyword"),
                    ask(ISSUES, keyword=1),
                ],
                [
                    user("deputy", "Noor Ellery").save(u="/data/id"),
                    *edit(f"{ISSUES}/5", "t1", assignedto="${u}"),
                    ask(ISSUES, "title", assignedto="${u}"),
                    ask(ISSUES, assignedto=4),
                    get(f"{ISSUES}/5"),
                ],
                [
                    *act(f"{KEYWORDS}/2", "t1", "retire"),
                    get(KEYWORDS),
                    *edit(f"{ISSUES}/7", "t2", "replace", status="6"),
                    ask(ISSUES, "title,keyword", status=6),
                ],
            ],
        }
