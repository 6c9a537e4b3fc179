"""JupyterHub for a college: names as ids, renames, bulk creation, memberships seen from both sides, and tokens."""

from collections.abc import Mapping

from ..harness.client import HOST
from ..harness.databases import Folder
from ..harness.steps import Step, delete, get, patch, post, put
from ..harness.trial import Trial

TOKEN = "invented-token-of-the-dean"
# No notebook server starts, so the hub needs no proxy. The caller's activity moves with every call, not twice a minute.
SETTINGS = """
from jupyterhub.proxy import Proxy

class NoProxy(Proxy):
    should_start = False
    async def add_route(self, routespec, target, data): pass
    async def delete_route(self, routespec): pass
    async def get_all_routes(self): return dict()

c.JupyterHub.proxy_class = NoProxy
c.JupyterHub.ip = c.JupyterHub.hub_ip = "{host}"
c.JupyterHub.hub_port = {port}
c.JupyterHub.db_url = "sqlite:///{data}/hub.db"
c.JupyterHub.authenticator_class = "null"
c.JupyterHub.allow_named_servers = True
c.JupyterHub.activity_resolution = 0
c.JupyterHub.api_tokens = {{"{token}": "dean"}}
c.Authenticator.admin_users = {{"dean"}}
"""
API = "/hub/api"
USERS, GROUPS = f"{API}/users", f"{API}/groups"
ACTIVITY = {"marta": "03-04T09:15", "osric": "02-11T16:40", "amara": "03-09T11:05", "tobin": "01-27T08:30"}


def enrol(*names: str, admin: bool = False) -> Step:
    return post(USERS, {"usernames": list(names), "admin": admin})


def group(name: str, *users: str) -> Step:
    return post(f"{GROUPS}/{name}", {"users": list(users)})


def join(name: str, *users: str) -> Step:
    return post(f"{GROUPS}/{name}/users", {"users": list(users)})


def leave(name: str, *users: str) -> Step:
    return delete(f"{GROUPS}/{name}/users", {"users": list(users)})


def describe(name: str, **properties: object) -> Step:
    return put(f"{GROUPS}/{name}/properties", properties)


def seen(name: str, when: str) -> Step:
    return post(f"{USERS}/{name}/activity", {"last_activity": f"2024-{when}:00Z"})


def tokens(name: str) -> str:
    return f"{USERS}/{name}/tokens"


def issue(name: str, note: str, scope: str = "read:users:name", **options: int) -> Step:
    return post(tokens(name), {"note": note, "scopes": [f"{scope}!user={name}"], **options})


def server(name: str, key: str) -> str:
    return f"{USERS}/{name}/servers/{key}"


def define(name: str, key: str, title: str, memory: int) -> Step:
    return put(server(name, key), {"display_name": title, "user_options": {"memory": memory}})


class App(Trial):
    settings = SETTINGS
    port = 4342

    def install(self) -> None:
        self.pip("jupyterhub==6.1.1")

    def start(self) -> None:
        data, settings = self.scratch / "data", self.scratch / "jupyterhub_config.py"
        data.mkdir()
        settings.write_text(self.settings.format(host=HOST, port=self.port, data=data, token=TOKEN))
        # A token's scopes come from a set, whose order would otherwise change with each restart.
        self.env["PYTHONHASHSEED"] = "0"
        self.credentials = {"Authorization": f"token {TOKEN}"}
        self.database = Folder(self, data, self.home / "bin/jupyterhub", "-f", settings)

    def seed(self) -> list[Step]:
        return [
            enrol("marta", "osric", admin=True),
            enrol("amara", "tobin", "linnea", "caspar", "marlow", "yusra"),
            *(seen(name, when) for name, when in ACTIVITY.items()),
            group("tutors", "marta", "osric"),
            group("geology", "marta", "amara", "tobin", "linnea"),
            group("statistics", "osric", "amara", "caspar"),
            group("visitors"),
            describe("geology", room="B12", seats=24),
            describe("statistics", room="A3", seats=40),
            issue("marta", "Marking script").save(marking="/id"),
            issue("amara", "Laptop").save(laptop="/id"),
            issue("amara", "Field tablet", "read:servers").save(tablet="/id"),
            define("amara", "thesis", "Thesis", 8),
            define("tobin", "maps", "Survey maps", 4),
        ]

    def session(self) -> list[Step]:
        wren, botany = f"{USERS}/wren", f"{GROUPS}/botany"
        return [
            *map(get, [f"{API}/", USERS, GROUPS, f"{USERS}/marta", f"{USERS}/amara", f"{USERS}/yusra"]),
            *map(get, [f"{GROUPS}/geology", f"{GROUPS}/visitors", tokens("amara"), tokens("marta"), tokens("tobin")]),
            *map(get, [tokens("amara") + "/${laptop}", server("amara", "thesis")]),
            get(USERS, limit=3),
            get(USERS, offset=3, limit=3),
            get(USERS, name_filter="mar"),
            get(USERS, sort="name"),
            get(USERS, sort="-name", limit=4),
            get(USERS, sort="-last_activity", limit=5),
            get(USERS, state="active"),
            get(USERS, state="inactive", limit=2),
            get(USERS, include_stopped_servers="true"),
            get(GROUPS, offset=1, limit=2),
            post(wren),
            get(wren),
            enrol("ilse", "zoé", "tobin"),
            enrol("bertil", admin=True),
            get(USERS),
            patch(wren, {"admin": True}),
            get(wren),
            patch(f"{USERS}/bertil", {"admin": False}),
            seen("wren", "04-02T10:00"),
            get(wren),
            seen("marta", "01-01T00:00"),
            get(f"{USERS}/marta"),
            group("botany", "wren", "ilse"),
            *map(get, [botany, wren]),
            post(GROUPS, {"groups": ["evening", "summer"]}),
            join("botany", "tobin", "bertil"),
            join("evening", "ilse"),
            get(f"{USERS}/ilse"),
            leave("geology", "tobin"),
            get(f"{USERS}/tobin"),
            describe("botany", room="Glasshouse", seats=12),
            describe("geology", room="C1"),
            get(GROUPS),
            patch(f"{USERS}/ilse", {"name": "ilsabet"}),
            get(f"{USERS}/ilse").fails(),
            *map(get, [f"{USERS}/ilsabet", botany]),
            issue("wren", "Nightly export").save(first="/id"),
            issue("wren", "Workshop", "read:servers", expires_in=86400).save(second="/id"),
            *map(get, [tokens("wren"), tokens("wren") + "/${second}"]),
            delete(tokens("wren") + "/${first}"),
            get(tokens("wren") + "/${first}").fails(),
            get(tokens("wren")),
            define("wren", "ferns", "Fern counts", 2),
            define("wren", "mosses", "Mosses", 4),
            get(server("wren", "ferns")),
            patch(server("wren", "ferns"), {"display_name": "Ferns and horsetails"}),
            patch(server("wren", "mosses"), {"user_options": {"memory": 16}}),
            get(wren, include_stopped_servers="true"),
            delete(server("wren", "ferns"), {"remove": True}),
            get(server("wren", "ferns")).fails(),
            get(wren, include_stopped_servers="true"),
            delete(wren),
            get(wren).fails(),
            get(tokens("wren")).fails(),
            get(botany),
            delete(f"{GROUPS}/evening"),
            get(f"{GROUPS}/evening").fails(),
            get(f"{USERS}/ilsabet"),
            post(f"{USERS}/marta").fails(),
            enrol("amara", "osric").fails(),
            patch(f"{USERS}/yusra", {"name": "caspar"}).fails(),
            patch(f"{USERS}/yusra", {"admin": "yes"}).fails(),
            delete(f"{USERS}/nobody").fails(),
            group("tutors").fails(),
            join("botany", "nobody").fails(),
            join("absent", "amara").fails(),
            define("amara", "thesis", "Second thesis", 1).fails(),
            get(USERS, sort="height").fails(),
            get(USERS, state="asleep").fails(),
            *map(get, [USERS, GROUPS]),
        ]

    def episodes(self) -> Mapping[str, list[list[Step]]]:
        amara, caspar, linnea, quill = (f"{USERS}/{name}" for name in ("amara", "caspar", "linnea", "quill"))
        geology, statistics, optics = (f"{GROUPS}/{name}" for name in ("geology", "statistics", "optics"))
        return {
            "read": [
                [*map(get, [f"{USERS}/osric", statistics, linnea, f"{GROUPS}/tutors", GROUPS])],
                [
                    *map(get, [tokens("amara") + "/${tablet}", tokens("marta") + "/${marking}", tokens("caspar")]),
                    get(server("tobin", "maps")),
                    get(f"{USERS}/tobin", include_stopped_servers="true"),
                ],
            ],
            "query": [
                [
                    get(USERS, offset=5, limit=2),
                    get(USERS, offset=8),
                    get(USERS, offset=30, limit=5),
                    get(GROUPS, limit=3),
                    get(GROUPS, offset=2, limit=1),
                ],
                [
                    get(USERS, name_filter="in"),
                    get(USERS, name_filter="AR", sort="name"),
                    get(USERS, name_filter="zz"),
                    get(USERS, name_filter="ra", include_stopped_servers="true"),
                    get(USERS, name_filter="s", state="inactive"),
                ],
                [
                    get(USERS, sort="name", limit=2),
                    get(USERS, sort="-name", offset=2, limit=3),
                    get(USERS, sort="-last_activity", offset=1, limit=3),
                    get(USERS, state="active", sort="name"),
                ],
            ],
            "error": [
                [
                    *(get(path).fails() for path in (quill, optics, tokens("quill"), server("caspar", "maps"))),
                    get(tokens("marta") + "/${laptop}").fails(),
                    get(USERS, sort="age").fails(),
                ],
                [
                    post(caspar).fails(),
                    group("geology", "yusra").fails(),
                    join("statistics", "ghost").fails(),
                    patch(linnea, {"name": "marlow"}).fails(),
                    define("tobin", "maps", "More maps", 2).fails(),
                    get(statistics),
                ],
            ],
            "crud": [
                [
                    post(quill),
                    patch(quill, {"admin": True}),
                    seen("quill", "05-20T14:45"),
                    get(quill),
                    delete(quill),
                    get(quill).fails(),
                ],
                [
                    enrol("hedda", "caspar", "piran"),
                    patch(f"{USERS}/piran", {"name": "perran"}),
                    get(f"{USERS}/piran").fails(),
                    delete(f"{USERS}/marlow"),
                    get(USERS, offset=6),
                ],
                [
                    group("optics", "yusra"),
                    describe("optics", room="Darkroom", seats=6),
                    describe("statistics", seats=55),
                    post(GROUPS, {"groups": ["alumni"]}),
                    delete(f"{GROUPS}/visitors"),
                    get(GROUPS),
                ],
                [
                    issue("caspar", "Plotting", expires_in=7200).save(t="/id"),
                    *map(get, [tokens("caspar") + "/${t}", tokens("caspar")]),
                    delete(tokens("amara") + "/${laptop}"),
                    get(tokens("amara")),
                    get(tokens("amara") + "/${laptop}").fails(),
                ],
                [
                    define("linnea", "cores", "Drill cores", 6),
                    patch(server("linnea", "cores"), {"display_name": "Core samples", "user_options": {"memory": 12}}),
                    get(linnea, include_stopped_servers="true"),
                    delete(server("amara", "thesis"), {"remove": True}),
                    get(server("amara", "thesis")).fails(),
                    get(amara, include_stopped_servers="true"),
                ],
            ],
            "relation": [
                [
                    join("visitors", "marlow", "yusra"),
                    get(f"{USERS}/marlow"),
                    leave("statistics", "amara"),
                    *map(get, [amara, statistics, f"{GROUPS}/visitors"]),
                ],
                [
                    delete(amara),
                    *map(get, [geology, statistics]),
                    get(tokens("amara")).fails(),
                    post(amara),
                    get(tokens("amara")),
                ],
                [
                    delete(geology),
                    *map(get, [linnea, f"{USERS}/marta"]),
                    group("geology", "caspar"),
                    get(caspar),
                ],
                [
                    patch(f"{USERS}/marta", {"name": "martine"}),
                    *map(get, [f"{GROUPS}/tutors", geology, tokens("martine")]),
                    get(USERS, name_filter="mart"),
                ],
            ],
        }
