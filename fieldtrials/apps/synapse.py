"""Synapse's admin API for a rowing club: ids with sigils, upserts, a cursor that is an offset, devices and members."""

import json
import time
from collections.abc import Mapping

from ..harness.client import HOST, Reply
from ..harness.databases import Folder
from ..harness.steps import Json, Step, delete, get, post, put
from ..harness.trial import Trial

SERVER = "club.example"
V1, USERS = "/_synapse/admin/v1", "/_synapse/admin/v2/users"
ROOMS, INVITES = f"{V1}/rooms", f"{V1}/registration_tokens"
MEMBERS = [("ilka", "Ilka Thorne", True), ("joss", "Joss Arden", False), ("mirek", "Mirek Dunn", False)]
MEMBERS += [("noor", "Noor Ellery", False), ("pavo", "Pavo Brandt", False), ("runa", "Runa Thorsen", True)]
CHANNELS = [("eights", "Racing eights", ["ilka", "joss", "mirek"]), ("sculls", "Single sculls", ["noor"])]
CHANNELS += [("shed", "Boat shed", ["joss", "pavo"]), ("social", "Social evenings", [])]


def name_of(name: str) -> str:
    return f"@{name}:{SERVER}"


def user(name: str) -> str:
    return f"{USERS}/{name_of(name)}"


def about(name: str, topic: str) -> str:
    return f"{V1}/users/{name_of(name)}/{topic}"


def device(name: str, key: str = "") -> str:
    return f"{user(name)}/devices/{key}".rstrip("/")


def room(name: str, topic: str = "") -> str:
    return f"{ROOMS}/${{{name}}}/{topic}".rstrip("/")


def join(name: str, member: str) -> Step:
    return post(f"{V1}/join/${{{name}}}", {"user_id": name_of(member)})


def invite(code: str, uses: Json) -> Step:
    return post(f"{INVITES}/new", {"token": code, "uses_allowed": uses})


def throttle(name: str, rate: Json, burst: int) -> Step:
    return post(about(name, "override_ratelimit"), {"messages_per_second": rate, "burst_count": burst})


class App(Trial):
    port = 4348

    def install(self) -> None:
        self.pip("matrix-synapse==1.163.2")

    def start(self) -> None:
        data, file, plenty = (
            self.scratch / "data",
            self.scratch / "settings.yaml",
            {"per_second": 99, "burst_count": 999},
        )
        data.mkdir()
        listener = {"port": self.port, "bind_addresses": [HOST], "type": "http", "resources": [{"names": ["client"]}]}
        settings = {
            "server_name": SERVER,
            "listeners": [listener],
            "database": {"name": "sqlite3", "args": {"database": str(data / "club.db")}},
            "media_store_path": str(self.scratch / "media"),
            "signing_key": "ed25519 a " + "A" * 43,
            "registration_shared_secret": "invented-shared-secret",
            "report_stats": False,
            "trusted_key_servers": [],
            "federation_domain_whitelist": [],
            "presence": {"enabled": False},
            **dict.fromkeys(["rc_message", "rc_room_creation", "rc_joins_per_room"], plenty),
        }
        file.write_text(json.dumps(settings))
        self.database = Folder(self, data, self.home / "bin/synapse_homeserver", "-c", file)
        account = ("-u", "coach", "-p", "invented-password", "-a", "-c", file, f"http://{HOST}:{self.port}")
        self.run(self.home / "bin/register_new_matrix_user", *account)
        login = {"type": "m.login.password", "user": "coach", "password": "invented-password", "device_id": "OFFICE"}
        token = self.send(post("/_matrix/client/v3/login", login)).body["access_token"]
        self.credentials = {"Authorization": f"Bearer {token}"}

    def send(self, step: Step) -> Reply:
        """Waits after a write, since a room's counts are brought up to date in the background."""
        reply = super().send(step)
        time.sleep(0 if step.method == "GET" else 0.15)
        return reply

    def seed(self) -> list[Step]:
        return [
            *(put(user(name), {"displayname": shown, "admin": admin}) for name, shown, admin in MEMBERS),
            put(user("timer"), {"displayname": "Race timer", "user_type": "bot"}),
            *(
                post("/_matrix/client/v3/createRoom", {"name": title, "preset": "public_chat"}).save(
                    **{key: "/room_id"}
                )
                for key, title, _ in CHANNELS
            ),
            *(join(key, member) for key, _, members in CHANNELS for member in members),
            *(
                post(device(*d), {"device_id": key})
                for *d, key in [("joss", "PHONE"), ("joss", "WATCH"), ("noor", "PHONE")]
            ),
            put(device("joss", "PHONE"), {"display_name": "Old phone"}),
            *(invite(*i) for i in [("spring", 10), ("juniors", 4), ("closed", 0)]),
            throttle("timer", 50, 100),
        ]

    def session(self) -> list[Step]:
        tove, regatta = user("tove"), f"{INVITES}/regatta"
        return [
            get(USERS, not_user_type="bot"),
            *map(get, [USERS, ROOMS, INVITES, user("ilka"), user("joss"), user("timer"), room("eights"), room("shed")]),
            *map(get, [room("eights", "members"), room("social", "members"), about("joss", "joined_rooms")]),
            *map(get, [device("joss"), device("noor"), device("pavo"), device("joss", "PHONE"), f"{INVITES}/spring"]),
            *map(get, [about("timer", "override_ratelimit"), about("ilka", "admin"), room("shed", "block")]),
            get(USERS, limit=3),
            get(USERS, limit=3, **{"from": 3}),
            get(USERS, name="thor"),
            get(USERS, admins="true"),
            get(USERS, order_by="displayname", dir="b"),
            get(ROOMS, search_term="sculls"),
            get(ROOMS, order_by="joined_members", limit=2),
            get(ROOMS, order_by="name", dir="b"),
            get(INVITES, valid="true"),
            put(tove, {"displayname": "Tove Marsh", "admin": False}),
            get(tove),
            put(user("ulf"), {"displayname": "Ulf Reed"}),
            put(tove, {"displayname": "Tove Marsh-Lee"}),
            put(user("ulf"), {"locked": True}),
            *(get(USERS), get(USERS, locked="true")),
            put(about("tove", "admin"), {"admin": True}),
            *map(get, [tove, about("tove", "admin")]),
            *(join("social", "tove"), join("sculls", "tove"), join("social", "runa")),
            *map(get, [room("social", "members"), room("social"), ROOMS, about("runa", "joined_rooms")]),
            post(device("tove"), {"device_id": "TABLET"}),
            put(device("tove", "TABLET"), {"display_name": "Launch tablet"}),
            *map(get, [device("tove"), device("tove", "TABLET")]),
            delete(device("joss", "WATCH")),
            *(get(device("joss", "WATCH")).fails(), get(device("joss"))),
            throttle("tove", 5, 20),
            get(about("tove", "override_ratelimit")),
            delete(about("tove", "override_ratelimit")),
            get(about("tove", "override_ratelimit")),
            invite("regatta", 25),
            put(regatta, {"uses_allowed": 30}),
            *map(get, [regatta, INVITES]),
            delete(regatta),
            get(regatta).fails(),
            put(room("shed", "block"), {"block": True}),
            get(room("shed", "block")),
            post(f"{V1}/deactivate/{name_of('mirek')}", {"erase": False}),
            *(get(user("mirek")), get(USERS), get(USERS, deactivated="true")),
            *(get(user("nobody")).fails(), get(device("nobody")).fails(), get(f"{ROOMS}/!gone:{SERVER}").fails()),
            *(invite("spring", 1).fails(), invite("odd", -3).fails(), throttle("joss", "fast", 1).fails()),
            *(put(user("joss"), {"admin": True, "user_type": "ghost"}).fails(), get(USERS, order_by="height").fails()),
        ]

    def episodes(self) -> Mapping[str, list[list[Step]]]:
        vera, autumn, limit = user("vera"), f"{INVITES}/autumn", "override_ratelimit"
        return {
            "read": [
                [*map(get, [user("runa"), user("pavo"), room("sculls"), room("social"), f"{INVITES}/juniors"])],
                [*map(get, [device("joss", "WATCH"), device("noor", "PHONE"), about("noor", "admin"), ROOMS])],
            ],
            "query": [
                [
                    get(USERS, limit=2, **{"from": 4}),
                    get(USERS, limit=5, **{"from": 6}),
                    get(USERS, order_by="displayname", limit=4),
                    get(USERS, order_by="name", dir="b", limit=3),
                ],
                [
                    *(get(USERS, name=text) for text in ("ar", "DUNN", "zz")),
                    get(USERS, admins="false"),
                    get(USERS, not_user_type="bot", admins="false", limit=2),
                ],
                [
                    get(ROOMS, search_term="s"),
                    get(ROOMS, search_term="shed"),
                    get(ROOMS, order_by="name", limit=3),
                    get(ROOMS, order_by="joined_members", dir="b"),
                    get(INVITES, valid="false"),
                ],
            ],
            "error": [
                [
                    *(get(path).fails() for path in (vera, device("vera"), device("noor", "WATCH"), autumn)),
                    get(f"{ROOMS}/!lost:{SERVER}").fails(),
                ],
                [
                    invite("juniors", 2).fails(),
                    invite("winter", -1).fails(),
                    throttle("pavo", "slow", 3).fails(),
                    put(user("noor"), {"user_type": "pirate"}).fails(),
                    get(INVITES),
                ],
            ],
            "crud": [
                [
                    put(vera, {"displayname": "Vera Holm", "admin": True}),
                    get(vera),
                    put(vera, {"displayname": "Vera Holm-Ash"}),
                    *(get(USERS, name="holm"), get(USERS, admins="true")),
                ],
                [
                    invite("autumn", 8),
                    put(autumn, {"uses_allowed": 0}),
                    get(INVITES, valid="true"),
                    delete(f"{INVITES}/closed"),
                    get(INVITES),
                ],
                [
                    throttle("pavo", 2, 6),
                    get(about("pavo", limit)),
                    delete(about("timer", limit)),
                    get(about("timer", limit)),
                ],
                [
                    put(user("pavo"), {"locked": True}),
                    put(about("runa", "admin"), {"admin": False}),
                    *(get(USERS), get(USERS, locked="true"), get(user("runa"))),
                ],
                [
                    post(f"{V1}/deactivate/{name_of('runa')}", {"erase": False}),
                    *(get(user("runa")), get(USERS, admins="true"), get(USERS, deactivated="true", name="thor")),
                ],
            ],
            "relation": [
                [
                    join("sculls", "pavo"),
                    *map(get, [room("sculls", "members"), room("sculls")]),
                    get(ROOMS, search_term="single"),
                ],
                [
                    put(vera, {"displayname": "Vera Holm"}),
                    join("social", "vera"),
                    *map(get, [about("vera", "joined_rooms"), room("social", "members"), device("vera")]),
                ],
                [
                    post(device("noor"), {"device_id": "WATCH"}),
                    put(device("noor", "PHONE"), {"display_name": "Work phone"}),
                    *map(get, [device("noor"), device("joss", "PHONE")]),
                    delete(device("joss", "PHONE")),
                    *map(get, [device("joss"), device("noor", "PHONE")]),
                ],
                [
                    put(room("eights", "block"), {"block": True}),
                    get(room("eights", "block")),
                    get(room("shed", "block")),
                ],
            ],
        }
