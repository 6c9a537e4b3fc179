"""Meilisearch as a tea shop's catalogue: writes that answer with a task, batch upserts, searches by POST."""

import time
from collections.abc import Mapping

from ..harness.client import HOST, Reply
from ..harness.databases import Folder
from ..harness.steps import Json, Step, delete, get, patch, post, put
from ..harness.trial import Trial

TEAS, SHOPS = "/indexes/teas", "/indexes/shops"
DOCS, BRANCHES = f"{TEAS}/documents", f"{SHOPS}/documents"
STOCK = [
    (1, "Morning Smoke", "black", 12, True),
    (2, "River Mist", "green", 18, True),
    (3, "Amber Peak", "oolong", 27, False),
    (4, "Silver Dawn", "white", 34, True),
    (5, "Harbour Smoke", "black", 9, False),
    (6, "Jade Valley", "green", 15, False),
    (7, "Copper Kettle", "black", 7, True),
    (8, "Valley Orchid", "oolong", 41, True),
    (9, "Winter Mist", "white", 22, False),
    (10, "Garden Pearl", "green", 29, True),
]


def tea(key: int, name: str, kind: str, price: int, organic: bool) -> Json:
    return {"id": key, "name": name, "kind": kind, "price": price, "organic": organic}


def shop(code: str, town: str, seats: int) -> Json:
    return {"code": code, "town": town, "seats": seats}


def search(**members: Json) -> Step:
    return post(f"{TEAS}/search", members)


def index(uid: str, key: str) -> Step:
    return post("/indexes", {"uid": uid, "primaryKey": key})


class App(Trial):
    port = 4328
    # A search takes a few whole milliseconds, so three runs can agree by chance.
    always_volatile = ("processingTimeMs",)

    def install(self) -> None:
        self.conda("meilisearch=1.5.1")

    def start(self) -> None:
        data = self.scratch / "data"
        options = ("--no-analytics", f"--http-addr={HOST}:{self.port}", "--max-indexing-memory=200MB")
        self.database = Folder(self, data, self.home / "env/bin/meilisearch", "--db-path", data, *options)

    def send(self, step: Step) -> Reply:
        """Lets a write's task finish, so that the next step sees its effect."""
        reply = super().send(step)
        while reply.status == 202 and super().send(get("/tasks", statuses="enqueued,processing")).body["results"]:
            time.sleep(0.03)
        return reply

    def seed(self) -> list[Step]:
        return [
            index("teas", "id"),
            index("shops", "code"),
            patch(f"{TEAS}/settings", {"filterableAttributes": ["kind", "price", "organic"]}),
            patch(f"{TEAS}/settings", {"sortableAttributes": ["name", "price"]}),
            post(DOCS, [tea(*row) for row in STOCK]),
            post(BRANCHES, [shop("quay", "Saltby", 14), shop("mill", "Fenwick", 30), shop("lane", "Ambleton", 8)]),
        ]

    def session(self) -> list[Step]:
        pots, words = "/indexes/pots", f"{TEAS}/settings/stop-words"
        return [
            *map(get, ["/health", "/indexes", TEAS, SHOPS, DOCS, BRANCHES, f"{DOCS}/1", f"{DOCS}/6", "/tasks"]),
            *map(
                get, [f"{BRANCHES}/quay", f"{TEAS}/settings", f"{SHOPS}/settings", words, f"{TEAS}/stats", "/tasks/4"]
            ),
            get(DOCS, limit=3),
            get(DOCS, limit=4, offset=4),
            get(DOCS, fields="id,price"),
            get(DOCS, filter="kind = green"),
            get(f"{DOCS}/3", fields="name"),
            get("/indexes", limit=1),
            get("/tasks", indexUids="shops"),
            search(q=""),
            search(q="smoke"),
            search(q="pearl"),
            search(filter="kind = black"),
            search(filter="price > 25"),
            search(filter="price <= 15 AND organic = true"),
            search(sort=["price:asc"]),
            search(sort=["name:desc"], limit=4),
            search(limit=3, offset=3),
            search(page=2, hitsPerPage=4),
            search(q="mist", attributesToRetrieve=["id", "name"]),
            search(facets=["kind"], limit=0),
            post(DOCS, [tea(11, "Thé Lumière", "white", 38, True)]).save(a="/taskUid"),
            get("/tasks/${a}"),
            get(f"{DOCS}/11"),
            post(DOCS, [tea(12, "Brick Road", "dark", 20, False), tea(13, "Cedar Cave", "dark", 45, True)]),
            get(DOCS),
            search(filter="kind = dark"),
            put(DOCS, [{"id": 2, "price": 19}]).save(b="/taskUid"),
            get("/tasks/${b}"),
            get(f"{DOCS}/2"),
            put(DOCS, [{"id": 11, "name": "Thé Doré", "organic": False}]),
            get(f"{DOCS}/11"),
            post(DOCS, [{"id": 5, "name": "Harbour Fog", "kind": "black"}]),
            get(f"{DOCS}/5"),
            delete(f"{DOCS}/12").save(c="/taskUid"),
            get("/tasks/${c}"),
            get(f"{DOCS}/12").fails(),
            delete(f"{DOCS}/7"),
            get(DOCS),
            post(f"{DOCS}/delete-batch", [3, 13]),
            get(DOCS),
            get(f"{TEAS}/stats"),
            search(facets=["kind"], limit=0),
            post(BRANCHES, [shop("dock", "Saltby", 22)]),
            put(BRANCHES, [{"code": "mill", "seats": 26}]),
            get(BRANCHES),
            delete(f"{BRANCHES}/lane"),
            get(BRANCHES),
            put(words, ["of", "the"]),
            get(words),
            get(f"{TEAS}/settings"),
            delete(words),
            get(words),
            index("pots", "id").save(d="/taskUid"),
            get("/tasks/${d}"),
            *map(get, [pots, "/indexes", f"{pots}/documents"]),
            post(f"{pots}/documents", [{"id": 1, "name": "Iron pot"}]),
            get(f"{pots}/documents"),
            delete(pots),
            get(pots).fails(),
            get(f"{pots}/documents").fails(),
            get("/indexes"),
            index("teas", "id").save(e="/taskUid"),
            get("/tasks/${e}"),
            get("/tasks", limit=3),
            get("/tasks", statuses="failed"),
            get(f"{DOCS}/90").fails(),
            get("/tasks/900").fails(),
            index("no good", "id").fails(),
            post("/indexes", {"primaryKey": "id"}).fails(),
            search(sort=["kind:asc"]).fails(),
            get(DOCS, limit="few").fails(),
        ]

    def episodes(self) -> Mapping[str, list[list[Step]]]:
        cups, words = "/indexes/cups", f"{TEAS}/settings/stop-words"
        return {
            "read": [
                [*map(get, [f"{DOCS}/4", f"{DOCS}/9", f"{BRANCHES}/mill", SHOPS, "/tasks/1"])],
                [get(f"{DOCS}/8", fields="kind,price"), *map(get, [f"{BRANCHES}/lane", "/tasks/5", BRANCHES, words])],
            ],
            "query": [
                [
                    get(DOCS, limit=2, offset=7),
                    get(DOCS, fields="name", limit=5),
                    get(DOCS, filter="kind = oolong"),
                    get(BRANCHES, offset=1),
                    get("/tasks", indexUids="teas", limit=2),
                ],
                [
                    search(filter="kind = white"),
                    search(filter="price > 17 AND organic = false"),
                    search(sort=["price:desc"], limit=3),
                    search(filter="kind = green", sort=["name:asc"]),
                    search(page=3, hitsPerPage=3),
                ],
                [
                    search(q="kettle"),
                    search(q="valley"),
                    search(q="coffee"),
                    search(limit=2, offset=6, attributesToRetrieve=["name", "price"]),
                    search(facets=["kind"], filter="organic = true", limit=0),
                ],
            ],
            "error": [
                [get(path).fails() for path in (f"{DOCS}/55", f"{BRANCHES}/roof", cups, "/tasks/700")],
                [
                    index("also bad", "code").fails(),
                    post("/indexes", {"primaryKey": "code"}).fails(),
                    search(sort=["organic:desc"]).fails(),
                    get(BRANCHES, limit="all").fails(),
                    get("/indexes"),
                ],
            ],
            "crud": [
                [
                    post(DOCS, [tea(20, "Meadow Song", "herbal", 6, True)]),
                    get(f"{DOCS}/20"),
                    put(DOCS, [{"id": 20, "price": 8}]),
                    search(filter="kind = herbal"),
                    delete(f"{DOCS}/20"),
                    get(f"{DOCS}/20").fails(),
                ],
                [
                    post(DOCS, [{"id": 1, "name": "Evening Smoke", "price": 13}]),
                    get(f"{DOCS}/1"),
                    put(DOCS, [{"id": 4, "price": 50}, {"id": 6, "organic": True}]),
                    get(DOCS, limit=6),
                    search(filter="price > 40"),
                ],
                [
                    post(f"{DOCS}/delete-batch", [2, 9]),
                    get(f"{DOCS}/9").fails(),
                    search(q="mist"),
                    get(DOCS, fields="id"),
                    get(f"{TEAS}/stats"),
                ],
                [
                    post(BRANCHES, [shop("park", "Fenwick", 40), shop("pier", "Saltby", 6)]),
                    put(BRANCHES, [{"code": "quay", "town": "Old Saltby"}]),
                    get(f"{BRANCHES}/quay"),
                    delete(f"{BRANCHES}/mill"),
                    get(BRANCHES),
                ],
                [put(words, ["a", "with"]), get(words), get(f"{TEAS}/settings"), delete(words), get(words)],
            ],
            "relation": [
                [
                    index("cups", "id"),
                    get(cups),
                    post(f"{cups}/documents", [{"id": 1, "name": "Clay cup"}, {"id": 2, "name": "Glass cup"}]),
                    get(f"{cups}/documents"),
                    get(f"{DOCS}/2"),
                    delete(cups),
                    get(f"{cups}/documents").fails(),
                ],
                [
                    post(DOCS, [tea(21, "Stone Bridge", "oolong", 31, False)]).save(x="/taskUid"),
                    get("/tasks/${x}"),
                    delete(f"{DOCS}/10").save(y="/taskUid"),
                    get("/tasks/${y}"),
                    get("/tasks", limit=2),
                    search(facets=["kind"], limit=0),
                ],
                [index("shops", "code").save(x="/taskUid"), get("/tasks/${x}"), get("/indexes"), get(BRANCHES)],
                [delete(SHOPS), get("/indexes"), get(SHOPS).fails(), index("shops", "code"), get(BRANCHES)],
            ],
        }
