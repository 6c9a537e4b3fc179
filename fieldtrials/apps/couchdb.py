"""CouchDB as a bird survey: revisions that writes must quote, conflicts, key ranges, selectors and bulk writes."""

import json
import time
from base64 import b64encode
from collections.abc import Mapping

from ..harness.client import HOST
from ..harness.steps import Json, Step, delete, get, post, put
from ..harness.trial import Trial

SETTINGS = """
[couchdb]
database_dir = {data}
view_index_dir = {data}
[cluster]
n = 1
q = 1
[chttpd]
bind_address = {host}
port = {port}
[admins]
warden = invented-password
"""
BIRDS = [
    ("avocet", "Pied avocet", "marsh", 14, True),
    ("bittern", "Great bittern", "reeds", 2, True),
    ("coot", "Common coot", "lake", 61, False),
    ("dunlin", "Dunlin", "shore", 240, False),
    ("egret", "Little egret", "marsh", 9, False),
    ("grebe", "Crested grebe", "lake", 17, False),
    ("knot", "Red knot", "shore", 130, True),
    ("rail", "Water rail", "reeds", 5, False),
    ("snipe", "Common snipe", "marsh", 28, False),
    ("tern", "Little tern", "shore", 33, True),
]
ALL, HIDES = "/birds/_all_docs", "/hides/_all_docs"


def bird(name: str, habitat: str, count: int, rare: bool) -> Json:
    return {"name": name, "habitat": habitat, "count": count, "rare": rare}


def find(selector: Json, **options: Json) -> Step:
    return post("/birds/_find", {"selector": selector, **options})


def bulk(*docs: Json) -> Step:
    return post("/birds/_bulk_docs", {"docs": list(docs)})


def between(first: str, last: str) -> Step:
    return get(ALL, startkey=json.dumps(first), endkey=json.dumps(last))


def revise(path: str, name: str, members: Json) -> list[Step]:
    return [get(path).save(**{name: "/_rev"}), put(path, {"_rev": f"${{{name}}}", **members})]


def remove(path: str, name: str) -> list[Step]:
    return [get(path).save(**{name: "/_rev"}), delete(f"{path}?rev=${{{name}}}")]


class Reseed:
    """Drops every database and seeds again, which gives the same revisions because they are hashes of content."""

    def __init__(self, trial: Trial) -> None:
        self.trial = trial

    def snapshot(self) -> None:
        """The seed is the snapshot."""

    def restore(self) -> None:
        drops = [delete(f"/{name}") for name in self.trial.send(get("/_all_dbs")).body]
        for step in drops + self.trial.seed():
            if self.trial.rejected(reply := self.trial.send(step)):
                raise RuntimeError(f"{step.method} {step.path} failed: {reply.body}")


class App(Trial):
    port = 4334
    # These are hashes and encodings that repeat between runs, but a client treats them as opaque.
    always_volatile = ("rev", "_rev", "bookmark")

    def install(self) -> None:
        self.conda("couchdb=3.3.1")

    def start(self) -> None:
        root, settings, flags = self.home / "env/lib/couchdb", self.scratch / "local.ini", self.scratch / "vm.args"
        settings.write_text(SETTINGS.format(data=self.scratch / "data", host=HOST, port=self.port))
        # Without a node name, Erlang opens no port for a cluster.
        flags.write_text("+Bd -noinput +sbwt none +sbwtdcpu none +sbwtdio none\n")
        self.env.update(COUCHDB_ARGS_FILE=str(flags), COUCHDB_INI_FILES=f"{root}/etc/default.ini {settings}")
        self.serve(self.port, root / "bin/couchdb")
        self.credentials = {"Authorization": "Basic " + b64encode(b"warden:invented-password").decode()}
        self.database = Reseed(self)
        # The port opens before the administrator's password is hashed.
        time.sleep(5)

    def seed(self) -> list[Step]:
        return [
            put("/birds"),
            put("/hides"),
            bulk(*({"_id": row[0], **bird(*row[1:])} for row in BIRDS)),
            put("/hides/east", {"name": "East hide", "seats": 6}),
            put("/hides/tower", {"name": "Tower hide", "seats": 12}),
        ]

    def session(self) -> list[Step]:
        return [
            *map(get, ["/_up", "/_all_dbs", ALL, HIDES, "/birds/coot", "/birds/knot", "/hides/east"]),
            get(ALL, include_docs="true"),
            get(HIDES, include_docs="true"),
            get(ALL, limit=3),
            get(ALL, limit=3, skip=4),
            get(ALL, descending="true"),
            between("c", "f"),
            post(ALL, {"keys": ["tern", "avocet"]}),
            find({"habitat": "marsh"}),
            find({"rare": True}, fields=["_id", "name"]),
            find({"count": {"$gt": 33}}),
            find({"count": {"$lte": 9}, "habitat": "reeds"}),
            find({"habitat": {"$in": ["lake", "shore"]}}, limit=3),
            find({"habitat": {"$ne": "shore"}}, skip=2),
            find({"name": {"$regex": "^Little"}}),
            put("/birds/heron", bird("Héron cendré", "lake", 7, False)),
            get(ALL),
            *revise("/birds/heron", "r1", bird("Grey heron", "lake", 8, False)),
            get("/birds/heron"),
            put("/birds/heron", {"_rev": "${r1}", "count": 1}).fails(),
            post("/birds", {"_id": "plover", **bird("Ringed plover", "shore", 44, False)}),
            get("/birds/plover"),
            post("/hides", {"name": "Pop-up hide", "seats": 2}).save(h="/id"),
            *remove("/hides/${h}", "r2"),
            get(HIDES),
            *revise("/birds/coot", "r3", {"name": "Common coot", "count": 70}),
            get("/birds/coot"),
            find({"habitat": "lake"}),
            bulk({"_id": "ruff", **bird("Ruff", "marsh", 3, True)}, {"_id": "teal", **bird("Teal", "lake", 88, False)}),
            get(ALL, include_docs="true"),
            bulk({"_id": "knot", "count": 0}),
            *remove("/birds/plover", "r4"),
            get("/birds/plover").fails(),
            *remove("/birds/rail", "r5"),
            get("/birds/rail").fails(),
            get(ALL),
            put("/birds/rail", bird("Water rail", "reeds", 1, True)),
            get("/birds/rail"),
            *revise("/hides/tower", "r6", {"name": "Tower hide", "seats": 10}),
            get(HIDES, include_docs="true"),
            put("/walks"),
            *map(get, ["/_all_dbs", "/walks/_all_docs"]),
            put("/walks/dawn", {"name": "Dawn chorus", "seats": 15}),
            *map(get, ["/walks/dawn", "/walks/_all_docs"]),
            delete("/walks"),
            get("/_all_dbs"),
            get("/walks/dawn").fails(),
            get("/walks/_all_docs").fails(),
            get("/birds/dodo").fails(),
            put("/birds/egret", bird("Egret", "marsh", 1, False)).fails(),
            delete("/birds/snipe").fails(),
            put("/birds").fails(),
            put("/Loud").fails(),
            delete("/nests").fails(),
            get(ALL, limit="few").fails(),
            get(ALL, include_docs="true"),
        ]

    def episodes(self) -> Mapping[str, list[list[Step]]]:
        return {
            "read": [
                [*map(get, ["/birds/avocet", "/birds/snipe", "/hides/tower", "/_all_dbs"])],
                [*map(get, ["/birds/dunlin", HIDES, "/birds/grebe"]), post(ALL, {"keys": ["knot", "coot", "rail"]})],
            ],
            "query": [
                [
                    get(ALL, limit=2, skip=7),
                    get(ALL, descending="true", limit=4),
                    get(ALL, include_docs="true", limit=2),
                    between("e", "s"),
                    get(HIDES, descending="true", include_docs="true"),
                ],
                [
                    find({"habitat": "shore"}),
                    find({"rare": False, "habitat": "marsh"}),
                    find({"count": {"$gt": 15, "$lte": 61}}),
                    find({"habitat": "forest"}),
                    find({"rare": False}, limit=2, skip=1),
                ],
                [
                    find({"habitat": {"$in": ["reeds", "marsh"]}}, fields=["name", "count"]),
                    find({"name": {"$regex": "^Common"}}),
                    find({"habitat": {"$ne": "marsh"}, "rare": True}),
                    post("/hides/_find", {"selector": {"seats": {"$gt": 8}}}),
                ],
            ],
            "error": [
                [get(path).fails() for path in ("/birds/moa", "/hides/west", "/ponds/_all_docs")] + [get(HIDES)],
                [
                    put("/birds/tern", bird("Tern", "shore", 2, True)).fails(),
                    delete("/hides/east").fails(),
                    put("/hides").fails(),
                    put("/Shout").fails(),
                    get(HIDES, limit="all").fails(),
                    get("/birds/tern"),
                ],
            ],
            "crud": [
                [
                    put("/birds/owl", bird("Barn owl", "marsh", 1, True)),
                    *revise("/birds/owl", "a", bird("Barn owl", "marsh", 2, True)),
                    find({"habitat": "marsh"}),
                    *remove("/birds/owl", "b"),
                    get("/birds/owl").fails(),
                ],
                [
                    *revise("/birds/knot", "a", {"name": "Knot", "count": 150}),
                    get("/birds/knot"),
                    put("/birds/knot", {"_rev": "${a}", "count": 3}).fails(),
                    find({"habitat": "shore"}, fields=["_id"]),
                ],
                [
                    bulk(
                        {"_id": "crake", **bird("Spotted crake", "reeds", 1, True)},
                        {"_id": "wigeon", **bird("Wigeon", "lake", 310, False)},
                    ),
                    get("/birds/crake"),
                    get(ALL),
                    find({"count": {"$gt": 200}}),
                ],
                [
                    post("/hides", {"name": "Sluice hide", "seats": 4}).save(x="/id"),
                    *revise("/hides/${x}", "a", {"name": "Sluice hide", "seats": 5}),
                    *remove("/hides/${x}", "b"),
                    get(HIDES),
                ],
                [
                    *remove("/birds/bittern", "a"),
                    get(ALL, limit=3),
                    post("/birds", {"_id": "bittern", **bird("Little bittern", "reeds", 1, True)}),
                    get("/birds/bittern"),
                ],
            ],
            "relation": [
                [
                    put("/rings"),
                    put("/rings/blue", {"name": "Blue ring", "count": 40}),
                    get("/rings/_all_docs", include_docs="true"),
                    get("/_all_dbs"),
                    delete("/rings"),
                    get("/rings/blue").fails(),
                ],
                [delete("/hides"), get("/hides/east").fails(), get("/_all_dbs"), put("/hides"), get(HIDES)],
                [
                    put("/hides/coot", {"name": "Coot hide", "seats": 3}),
                    get("/birds/coot"),
                    *remove("/hides/coot", "a"),
                    get("/birds/coot"),
                ],
                [
                    bulk({"_id": "egret", "count": 99}, {"_id": "ibis", **bird("Glossy ibis", "marsh", 1, True)}),
                    *map(get, ["/birds/egret", "/birds/ibis"]),
                    between("g", "l"),
                ],
            ],
        }
