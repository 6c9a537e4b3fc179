"""Parse Server as a theatre's box office: JSON filters in the query, pointers, field operations and batches."""

import json
from collections.abc import Mapping

from ..harness.client import HOST
from ..harness.databases import PostgreSQL
from ..harness.steps import Json, Step, delete, get, post, put
from ..harness.trial import Trial

VENUES, SHOWS, REVIEWS = (f"/parse/classes/{name}" for name in ("Venue", "Show", "Review"))
HALLS = [("granary", "The Granary", "Kelmouth", 180), ("lantern", "Lantern Hall", "Orrin", 420)]
HALLS += [("cellar", "Cellar Stage", "Kelmouth", 60), ("barn", "Tithe Barn", "Westlow", 240)]
BILL = [
    ("gulls", "Gulls at Dusk", "drama", 18, "granary", ["new"]),
    ("miller", "The Miller's Goose", "comedy", 12, "barn", ["family", "matinee"]),
    ("salt", "Salt and Cedar", "drama", 24, "lantern", []),
    ("reel", "Reel of the Tides", "dance", 30, "lantern", ["touring"]),
    ("clerks", "Two Clerks", "comedy", 9, "cellar", ["late"]),
    ("frost", "First Frost", "drama", 15, "cellar", ["new", "late"]),
    ("kites", "Paper Kites", "dance", 21, "granary", ["family"]),
    ("ferry", "The Last Ferry", "drama", 27, "lantern", ["touring", "new"]),
    ("bees", "Counting Bees", "comedy", 11, "barn", ["family"]),
]
VERDICTS = [("gulls", 4, "Quiet and sharp"), ("gulls", 2, "Too long"), ("reel", 5, "Go twice"), ("clerks", 3, "Thin")]


def pointer(kind: str, name: str) -> Json:
    return {"__type": "Pointer", "className": kind, "objectId": f"${{{name}}}"}


def show(title: str, genre: str, price: Json, venue: str, tags: list[str]) -> Json:
    return {"title": title, "genre": genre, "price": price, "sold": 0, "venue": pointer("Venue", venue), "tags": tags}


def review(of: str, stars: int, text: str) -> Step:
    return post(REVIEWS, {"show": pointer("Show", of), "stars": stars, "text": text})


def find(path: str, where: Json, order: str = "createdAt", **query: object) -> Step:
    return get(path, where=json.dumps(where, separators=(",", ":")), order=order, **query)


def at(path: str, name: str) -> str:
    return f"{path}/${{{name}}}"


def sell(name: str, seats: int) -> Step:
    return put(at(SHOWS, name), {"sold": {"__op": "Increment", "amount": seats}})


def tag(name: str, operation: str, *tags: str) -> Step:
    return put(at(SHOWS, name), {"tags": {"__op": operation, "objects": list(tags)}})


def batch(*steps: Step) -> Step:
    requests = [{"method": s.method, "path": s.path, **({"body": s.body} if s.body else {})} for s in steps]
    return post("/parse/batch", {"requests": requests})


class App(Trial):
    port = 4344

    def install(self) -> None:
        self.run("npm", "install", "--prefix", self.home, "--no-audit", "--no-fund", "parse-server@9.12.0")

    def start(self) -> None:
        self.database = database = PostgreSQL(self)
        self.credentials = {"X-Parse-Application-Id": "box-office", "X-Parse-Master-Key": "invented-master-key"}
        options = {"appId": "box-office", "masterKey": "invented-master-key", "databaseURI": database.url}
        settings = self.scratch / "settings.json"
        settings.write_text(json.dumps({**options, "host": HOST, "port": self.port}))
        self.serve(self.port, self.home / "node_modules/.bin/parse-server", settings)

    def seed(self) -> list[Step]:
        return [
            *(post(VENUES, {"name": n, "town": t, "seats": s}).save(**{key: "/objectId"}) for key, n, t, s in HALLS),
            *(post(SHOWS, show(t, g, p, v, tags)).save(**{key: "/objectId"}) for key, t, g, p, v, tags in BILL),
            *(review(*verdict).save(**{f"review{n}": "/objectId"}) for n, verdict in enumerate(VERDICTS)),
            sell("reel", 140),
            sell("gulls", 35),
        ]

    def session(self) -> list[Step]:
        moths, pier, note = at(SHOWS, "moths"), at(VENUES, "pier"), at(REVIEWS, "note")
        everything = [get(path, order="createdAt") for path in (VENUES, SHOWS, REVIEWS)]
        return [
            *everything,
            *map(get, [at(VENUES, "granary"), at(SHOWS, "gulls"), at(SHOWS, "bees"), at(REVIEWS, "review0")]),
            get(at(SHOWS, "reel"), include="venue"),
            get(SHOWS, order="title", limit=4),
            get(SHOWS, order="title", limit=4, skip=4),
            get(SHOWS, order="-price", limit=3, count=1),
            get(SHOWS, order="genre,-price", keys="title,price"),
            get(SHOWS, order="price", limit=3, include="venue"),
            get(VENUES, order="-seats"),
            get(REVIEWS, order="stars", include="show"),
            find(SHOWS, {"genre": "drama"}),
            find(SHOWS, {"price": {"$gte": 21}}),
            find(SHOWS, {"price": {"$lt": 15}, "genre": "comedy"}, count=1),
            find(SHOWS, {"genre": {"$in": ["dance", "comedy"]}}, "title"),
            find(SHOWS, {"genre": {"$ne": "drama"}}),
            find(SHOWS, {"tags": {"$all": ["family"]}}),
            find(SHOWS, {"venue": pointer("Venue", "lantern")}),
            find(VENUES, {"town": "Kelmouth"}),
            find(REVIEWS, {"show": pointer("Show", "gulls")}),
            post(VENUES, {"name": "Pier Pavilion", "town": "Orrin", "seats": 300}).save(pier="/objectId"),
            get(pier),
            post(SHOWS, show("Moths", "drama", 16, "pier", ["new"])).save(moths="/objectId"),
            get(moths),
            post(SHOWS, {"title": "Untried", "genre": "comedy", "price": 5}).save(untried="/objectId"),
            get(at(SHOWS, "untried")),
            get(SHOWS, order="createdAt", count=1),
            put(moths, {"price": 19}),
            get(moths),
            put(moths, {"title": "Moths and Lamps", "genre": "dance"}),
            get(moths),
            sell("moths", 12),
            sell("moths", 3),
            get(moths),
            tag("moths", "AddUnique", "late", "new"),
            get(moths),
            tag("moths", "Remove", "new"),
            get(moths),
            put(at(SHOWS, "salt"), {"venue": pointer("Venue", "pier")}),
            find(SHOWS, {"venue": pointer("Venue", "pier")}, include="venue"),
            put(pier, {"name": "Pier Theatre", "seats": 280}),
            get(moths, include="venue"),
            review("moths", 5, "Luminous").save(note="/objectId"),
            get(note),
            put(note, {"stars": 4, "text": "Nearly luminous"}),
            find(REVIEWS, {"show": pointer("Show", "moths")}),
            batch(put(at(SHOWS, "kites"), {"price": 17}), put(at(SHOWS, "bees"), {"price": 8})),
            get(SHOWS, order="price"),
            delete(note),
            get(note).fails(),
            delete(at(SHOWS, "untried")),
            get(at(SHOWS, "untried")).fails(),
            delete(at(SHOWS, "clerks")),
            get(REVIEWS, order="createdAt"),
            delete(pier),
            *(get(pier).fails(), get(moths)),
            put(f"{SHOWS}/aB3dE5gH7j", {"price": 1}).fails(),
            delete(f"{VENUES}/aB3dE5gH7j").fails(),
            put(moths, {"price": "free"}).fails(),
            post(VENUES, {"name": "Tent", "town": "Orrin", "seats": "many"}).fails(),
            *everything,
        ]

    def episodes(self) -> Mapping[str, list[list[Step]]]:
        new, ferry = at(SHOWS, "new"), at(SHOWS, "ferry")
        return {
            "read": [
                [*map(get, [at(VENUES, "barn"), ferry, at(SHOWS, "frost"), at(REVIEWS, "review2")])],
                [
                    get(at(SHOWS, "kites"), include="venue"),
                    get(at(REVIEWS, "review3"), include="show"),
                    get(VENUES, order="name"),
                    get(REVIEWS, order="-stars"),
                ],
            ],
            "query": [
                [
                    get(SHOWS, order="-title", limit=3, skip=2),
                    get(SHOWS, order="price", skip=7, count=1),
                    get(SHOWS, order="title", skip=40),
                    get(SHOWS, order="-sold,title", keys="title,sold", limit=4),
                    get(VENUES, order="seats", limit=2, count=1),
                ],
                [
                    find(SHOWS, {"genre": "dance"}),
                    find(SHOWS, {"price": {"$gte": 12, "$lt": 24}}, "price"),
                    find(SHOWS, {"genre": {"$in": ["drama"]}, "tags": {"$all": ["new"]}}),
                    find(SHOWS, {"genre": {"$ne": "comedy"}}, "-price", limit=2, count=1),
                    find(SHOWS, {"genre": "opera"}),
                ],
                [
                    find(SHOWS, {"venue": pointer("Venue", "cellar")}, include="venue"),
                    find(REVIEWS, {"show": pointer("Show", "reel")}),
                    find(REVIEWS, {"stars": {"$gte": 4}}),
                    find(VENUES, {"town": "Westlow"}),
                    find(VENUES, {"seats": {"$lt": 200}}, "name"),
                ],
            ],
            "error": [
                [*(get(f"{path}/zY9xW7vU5t").fails() for path in (SHOWS, VENUES, REVIEWS))],
                [
                    put(f"{VENUES}/zY9xW7vU5t", {"seats": 5}).fails(),
                    delete(f"{SHOWS}/zY9xW7vU5t").fails(),
                    put(ferry, {"price": "half"}).fails(),
                    post(SHOWS, show("Hoax", "comedy", "none", "barn", [])).fails(),
                    get(ferry),
                ],
            ],
            "crud": [
                [
                    post(SHOWS, show("Ash Wednesday", "drama", 22, "barn", ["touring"])).save(new="/objectId"),
                    get(new),
                    put(new, {"price": 20, "title": "Ash"}),
                    get(new),
                    delete(new),
                    get(new).fails(),
                ],
                [
                    sell("ferry", 48),
                    sell("ferry", 2),
                    sell("reel", -10),
                    get(ferry),
                    get(SHOWS, order="-sold", limit=3),
                ],
                [
                    tag("ferry", "AddUnique", "late"),
                    tag("miller", "Remove", "family"),
                    *(
                        get(ferry),
                        find(SHOWS, {"tags": {"$all": ["family"]}}),
                        find(SHOWS, {"tags": {"$all": ["late"]}}),
                    ),
                ],
                [
                    post(VENUES, {"name": "Boathouse", "town": "Westlow", "seats": 90}).save(boat="/objectId"),
                    put(at(VENUES, "boat"), {"seats": 110}),
                    find(VENUES, {"town": "Westlow"}),
                    delete(at(VENUES, "boat")),
                    get(VENUES, order="name", count=1),
                ],
                [
                    batch(put(ferry, {"price": 10}), put(at(SHOWS, "salt"), {"genre": "dance"})),
                    find(SHOWS, {"genre": "dance"}),
                    find(SHOWS, {"price": {"$lt": 12}}, "price"),
                ],
            ],
            "relation": [
                [
                    review("bees", 3, "Sweet").save(sweet="/objectId"),
                    find(REVIEWS, {"show": pointer("Show", "bees")}),
                    put(at(SHOWS, "bees"), {"title": "Counting Wasps"}),
                    get(at(REVIEWS, "sweet"), include="show"),
                    delete(at(REVIEWS, "review1")),
                    get(REVIEWS, order="createdAt", count=1),
                ],
                [
                    put(ferry, {"venue": pointer("Venue", "cellar")}),
                    *(find(SHOWS, {"venue": pointer("Venue", name)}) for name in ("cellar", "lantern")),
                    get(ferry, include="venue"),
                ],
                [
                    put(at(VENUES, "granary"), {"name": "Old Granary"}),
                    get(at(SHOWS, "gulls"), include="venue"),
                    find(SHOWS, {"genre": "dance"}, include="venue"),
                ],
                [
                    delete(at(SHOWS, "gulls")),
                    get(at(REVIEWS, "review0")),
                    delete(at(VENUES, "barn")),
                    get(at(SHOWS, "miller")),
                    get(SHOWS, order="title", count=1),
                ],
            ],
        }
