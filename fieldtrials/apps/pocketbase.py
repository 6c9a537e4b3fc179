"""PocketBase as a bookshop: expression filters, page numbers, expansion, field selection and cascades."""

from collections.abc import Mapping

from ..harness.databases import SQLite
from ..harness.steps import Json, Step, delete, get, patch, post
from ..harness.trial import Trial

PUBLISHERS, BOOKS, REVIEWS = (f"/api/collections/{name}/records" for name in ("publishers", "books", "reviews"))
HOUSES = [
    ("tide", "Tidewater Press", "IE"),
    ("moth", "Moth and Lamp", "GB"),
    ("nord", "Nordlys Forlag", "NO"),
    ("slate", "Slate Editions", "GB"),
]
TITLES = [
    ("salt", "The Salt Road", "tide", "travel", 312, 14.5, True),
    ("winter", "Winter Ferries", "nord", "travel", 188, 11.0, False),
    ("clock", "A Clock of Moss", "moth", "poetry", 64, 8.25, True),
    ("glass", "Glass Harbour", "tide", "crime", 402, 9.99, True),
    ("ninth", "The Ninth Lock", "moth", "crime", 356, 12.75, False),
    ("bread", "Bread for Winter", "nord", "cookery", 240, 24.0, True),
    ("eel", "Eel Weather", "tide", "poetry", 72, 7.5, False),
    ("small", "Small Harbour Suppers", "moth", "cookery", 198, 19.5, True),
    ("map", "Maps of Nowhere", "nord", "travel", 275, 16.0, True),
    ("last", "Last Tram Home", "moth", "crime", 290, 10.5, True),
]
OPINIONS = [
    ("salt", 5, "Vivid"),
    ("salt", 3, "Slow start"),
    ("glass", 4, "Good twist"),
    ("clock", 5, "Spare and odd"),
    ("bread", 2, "Needs pictures"),
    ("glass", 1, "Guessed it early"),
    ("map", 4, "Charming"),
]


def collection(name: str, fields: list[Json], indexes: list[str]) -> Step:
    clocks = [
        {"name": "created", "type": "autodate", "onCreate": True},
        {"name": "updated", "type": "autodate", "onCreate": True, "onUpdate": True},
    ]
    return post("/api/collections", {"name": name, "type": "base", "fields": fields + clocks, "indexes": indexes})


def book(title: str, publisher: str, genre: str, pages: int, price: float, stocked: bool) -> Step:
    return post(
        BOOKS,
        {
            "title": title,
            "publisher": f"${{{publisher}}}",
            "genre": genre,
            "pages": pages,
            "price": price,
            "stocked": stocked,
        },
    )


def review(of: str, stars: int, text: str) -> Step:
    return post(REVIEWS, {"book": f"${{{of}}}", "stars": stars, "text": text})


class App(Trial):
    port = 4312

    def install(self) -> None:
        self.env.update(GOBIN=str(self.home), CGO_ENABLED="0")
        self.run("go", "install", "github.com/pocketbase/pocketbase/examples/base@v0.36.8")

    def start(self) -> None:
        data = self.scratch / "pb_data"
        command = (str(self.home / "base"), f"--dir={data}", "--automigrate=false")
        login = {"identity": "admin@example.test", "password": "invented-password"}
        self.run(*command, "superuser", "upsert", *login.values())
        self.serve(self.port, *command, "serve", f"--http=127.0.0.1:{self.port}")
        token = self.send(post("/api/collections/_superusers/auth-with-password", login)).body["token"]
        self.credentials = {"Authorization": token}
        self.database = SQLite(data / "data.db")

    def seed(self) -> list[Step]:
        return [
            collection(
                "publishers",
                [{"name": "name", "type": "text", "required": True}, {"name": "country", "type": "text", "max": 2}],
                ["CREATE UNIQUE INDEX publisher_name ON publishers (name)"],
            ).save(publishers="/id"),
            collection(
                "books",
                [
                    {"name": "title", "type": "text", "required": True},
                    {"name": "publisher", "type": "relation", "collectionId": "${publishers}", "maxSelect": 1},
                    {
                        "name": "genre",
                        "type": "select",
                        "values": ["travel", "poetry", "crime", "cookery"],
                        "maxSelect": 1,
                    },
                    {"name": "pages", "type": "number"},
                    {"name": "price", "type": "number"},
                    {"name": "stocked", "type": "bool"},
                ],
                [],
            ).save(books="/id"),
            collection(
                "reviews",
                [
                    {
                        "name": "book",
                        "type": "relation",
                        "collectionId": "${books}",
                        "maxSelect": 1,
                        "required": True,
                        "cascadeDelete": True,
                    },
                    {"name": "stars", "type": "number", "min": 1, "max": 5},
                    {"name": "text", "type": "text"},
                ],
                [],
            ),
            *(
                post(PUBLISHERS, {"name": name, "country": country}).save(**{key: "/id"})
                for key, name, country in HOUSES
            ),
            *(book(*row[1:]).save(**{row[0]: "/id"}) for row in TITLES),
            *(review(*row).save(**{f"review{number}": "/id"}) for number, row in enumerate(OPINIONS, 1)),
        ]

    def session(self) -> list[Step]:
        return [
            get("/api/health"),
            get(PUBLISHERS),
            get(BOOKS),
            get(REVIEWS),
            get(PUBLISHERS + "/${tide}"),
            get(BOOKS + "/${salt}"),
            get(BOOKS + "/${eel}"),
            get(REVIEWS + "/${review1}"),
            get(BOOKS + "/${glass}", expand="publisher"),
            get(REVIEWS + "/${review3}", expand="book"),
            get(BOOKS, expand="publisher"),
            get(REVIEWS, expand="book.publisher", perPage=3),
            get(BOOKS + "/${salt}", expand="reviews_via_book"),
            get(BOOKS, fields="id,title"),
            get(BOOKS + "/${map}", fields="title,price"),
            get(BOOKS, page=1, perPage=4),
            get(BOOKS, page=2, perPage=4),
            get(BOOKS, page=3, perPage=4),
            get(BOOKS, perPage=3, skipTotal=1),
            get(BOOKS, sort="title"),
            get(BOOKS, sort="-price"),
            get(BOOKS, sort="genre,-pages"),
            get(REVIEWS, sort="-created"),
            get(BOOKS, filter='genre="crime"'),
            get(BOOKS, filter="price>14.5"),
            get(BOOKS, filter="pages<=198"),
            get(BOOKS, filter='title~"harbour"'),
            get(BOOKS, filter="stocked=false"),
            get(BOOKS, filter='genre!="travel" && price<10'),
            get(BOOKS, filter='(genre="poetry" || pages>=356)'),
            get(BOOKS, filter='publisher="${moth}"', sort="-title"),
            get(BOOKS, filter='publisher.country="NO"'),
            get(REVIEWS, filter='book="${salt}"'),
            get(REVIEWS, filter="stars>=4", sort="-stars,text"),
            get(PUBLISHERS, filter='country="GB"', sort="name"),
            post(PUBLISHERS, {"name": "Heron House", "country": "CA"}).save(heron="/id"),
            get(PUBLISHERS + "/${heron}"),
            get(PUBLISHERS),
            post(PUBLISHERS, {"name": "Éditions du Quai"}).save(quai="/id"),
            get(PUBLISHERS),
            book("River Ice", "heron", "travel", 221, 13.0, True).save(a="/id"),
            get(BOOKS + "/${a}"),
            get(BOOKS),
            book("Soupe du soir", "quai", "cookery", 130, 18.4, False).save(b="/id"),
            get(BOOKS + "/${b}", expand="publisher"),
            get(BOOKS, filter='genre="cookery"'),
            post(BOOKS, {"title": "Untitled Draft"}).save(c="/id"),
            get(BOOKS + "/${c}"),
            review("a", 4, "Bracing").save(r="/id"),
            get(REVIEWS + "/${r}", expand="book"),
            review("b", 5, "Délicieux").save(s="/id"),
            review("winter", 3, "Cold"),
            get(REVIEWS),
            patch(BOOKS + "/${a}", {"price": 11.5}),
            get(BOOKS + "/${a}"),
            patch(BOOKS + "/${c}", {"title": "Night Shift", "genre": "crime", "publisher": "${slate}", "pages": 301}),
            get(BOOKS + "/${c}", expand="publisher"),
            patch(BOOKS + "/${eel}", {"stocked": True}),
            get(BOOKS, filter="stocked=false"),
            patch(BOOKS + "/${salt}", {"pages+": 8}),
            get(BOOKS + "/${salt}"),
            patch(BOOKS + "/${a}", {"pages+": 20}),
            get(BOOKS, sort="-updated", perPage=3),
            patch(PUBLISHERS + "/${heron}", {"name": "Heron Books"}),
            get(BOOKS + "/${a}", expand="publisher"),
            patch(PUBLISHERS + "/${tide}", {"country": "IS"}),
            get(PUBLISHERS),
            patch(REVIEWS + "/${r}", {"stars": 2, "text": "Worse on rereading"}),
            get(REVIEWS + "/${r}"),
            patch(REVIEWS + "/${review2}", {"stars": 4}),
            get(REVIEWS, filter='book="${salt}"'),
            delete(REVIEWS + "/${s}"),
            get(REVIEWS + "/${s}").fails(),
            get(REVIEWS),
            delete(BOOKS + "/${a}"),
            get(BOOKS + "/${a}").fails(),
            get(REVIEWS),
            delete(BOOKS + "/${glass}"),
            get(BOOKS),
            get(REVIEWS),
            delete(PUBLISHERS + "/${quai}"),
            get(BOOKS + "/${b}"),
            get(PUBLISHERS),
            get(PUBLISHERS + "/${quai}").fails(),
            get(BOOKS + "/nosuchrecord000").fails(),
            patch(BOOKS + "/nosuchrecord000", {"price": 1}).fails(),
            delete(REVIEWS + "/nosuchrecord001").fails(),
            post(BOOKS, {"genre": "crime"}).fails(),
            post(BOOKS, {"title": "Odd", "genre": "opera"}).fails(),
            post(PUBLISHERS, {"name": "Slate Editions"}).fails(),
            post(PUBLISHERS, {"country": "FR"}).fails(),
            review("salt", 9, "Too many").fails(),
            post(REVIEWS, {"book": "nosuchrecord002", "stars": 3}).fails(),
            get(BOOKS, filter="colour=1").fails(),
            get(BOOKS),
            get(PUBLISHERS),
        ]

    def episodes(self) -> Mapping[str, list[list[Step]]]:
        return {
            "read": [
                [
                    get(BOOKS + "/${bread}"),
                    get(BOOKS + "/${ninth}"),
                    get(PUBLISHERS + "/${nord}"),
                    get(REVIEWS + "/${review5}"),
                    get(BOOKS + "/${last}", fields="id,genre,pages"),
                ],
                [
                    get(BOOKS + "/${clock}", expand="publisher"),
                    get(REVIEWS + "/${review7}", expand="book"),
                    get(REVIEWS + "/${review4}", expand="book.publisher"),
                    get(BOOKS + "/${glass}", expand="reviews_via_book"),
                    get(PUBLISHERS, fields="name"),
                ],
            ],
            "query": [
                [
                    get(BOOKS, filter='genre="travel"'),
                    get(BOOKS, filter="price>11"),
                    get(BOOKS, filter='title~"winter"'),
                    get(BOOKS, filter="stocked=true && pages<=240"),
                    get(BOOKS, filter='(genre="cookery" || price<8)'),
                    get(REVIEWS, filter="stars<3"),
                ],
                [
                    get(BOOKS, sort="-pages"),
                    get(BOOKS, sort="price", page=2, perPage=3),
                    get(BOOKS, page=4, perPage=3),
                    get(BOOKS, page=9, perPage=5),
                    get(REVIEWS, sort="stars,-text"),
                    get(PUBLISHERS, sort="-name"),
                    get(BOOKS, perPage=6, skipTotal=1),
                ],
                [
                    get(BOOKS, filter='publisher="${tide}"', sort="price", fields="title,price"),
                    get(BOOKS, filter='publisher.country="GB"', sort="title"),
                    get(REVIEWS, filter='book="${glass}"', expand="book"),
                    get(PUBLISHERS, filter='country!="GB"'),
                    get(BOOKS, filter="pages>=1000"),
                    get(BOOKS, filter='genre="crime"', sort="-created", perPage=2),
                ],
            ],
            "error": [
                [
                    get(BOOKS + "/absentrecord001").fails(),
                    get(PUBLISHERS + "/absentrecord002").fails(),
                    get(REVIEWS + "/${salt}").fails(),
                    patch(BOOKS + "/absentrecord003", {"pages": 3}).fails(),
                    delete(BOOKS + "/absentrecord004").fails(),
                    get(BOOKS, filter="weight>2").fails(),
                ],
                [
                    post(BOOKS, {"pages": 10, "price": 2}).fails(),
                    post(BOOKS, {"title": "Stars", "genre": "space"}).fails(),
                    post(PUBLISHERS, {"name": "Moth and Lamp", "country": "GB"}).fails(),
                    review("map", 7, "Wow").fails(),
                    post(REVIEWS, {"book": "absentrecord005", "stars": 2}).fails(),
                    get(PUBLISHERS),
                ],
            ],
            "crud": [
                [
                    book("Peat Smoke", "tide", "poetry", 58, 6.75, True).save(x="/id"),
                    get(BOOKS + "/${x}"),
                    patch(BOOKS + "/${x}", {"price": 5, "stocked": False}),
                    get(BOOKS, filter='genre="poetry"'),
                    delete(BOOKS + "/${x}"),
                    get(BOOKS + "/${x}").fails(),
                    get(BOOKS, sort="price", perPage=2),
                ],
                [
                    post(PUBLISHERS, {"name": "Kōwhai Books", "country": "NZ"}).save(x="/id"),
                    post(PUBLISHERS, {"name": "Kōwhai Books"}).fails(),
                    patch(PUBLISHERS + "/${x}", {"name": "Fern Books"}),
                    post(PUBLISHERS, {"name": "Kōwhai Books"}).save(y="/id"),
                    get(PUBLISHERS),
                    delete(PUBLISHERS + "/${slate}"),
                    get(PUBLISHERS, sort="name"),
                ],
                [
                    patch(BOOKS + "/${ninth}", {"pages+": 44}),
                    patch(BOOKS + "/${map}", {"title": "Maps of Elsewhere"}),
                    get(BOOKS + "/${ninth}"),
                    get(BOOKS, filter='title~"where"'),
                    get(BOOKS, sort="-updated", perPage=2),
                    get(BOOKS, filter="pages>=400"),
                ],
                [
                    review("last", 4, "Tense").save(x="/id"),
                    patch(REVIEWS + "/${x}", {"stars": 5}),
                    get(REVIEWS, filter="stars>=5"),
                    delete(REVIEWS + "/${review1}"),
                    delete(REVIEWS + "/${review1}").fails(),
                    get(REVIEWS),
                ],
                [
                    post(BOOKS, {"title": "Fog Index"}).save(x="/id"),
                    post(BOOKS, {"title": "Dry Dock", "pages": 99}).save(y="/id"),
                    get(BOOKS, page=3, perPage=5),
                    patch(BOOKS + "/${x}", {"genre": "crime", "price": 3.5}),
                    get(BOOKS + "/${y}"),
                    get(BOOKS, filter="price<8", sort="title"),
                ],
            ],
            "relation": [
                [
                    post(PUBLISHERS, {"name": "Larch Press", "country": "NO"}).save(x="/id"),
                    book("Timberline", "x", "travel", 150, 12.0, True).save(y="/id"),
                    review("y", 3, "Fine").save(z="/id"),
                    get(REVIEWS + "/${z}", expand="book.publisher"),
                    get(BOOKS, filter='publisher.country="NO"', sort="title"),
                    delete(BOOKS + "/${y}"),
                    get(REVIEWS + "/${z}").fails(),
                ],
                [
                    delete(BOOKS + "/${salt}"),
                    get(REVIEWS),
                    get(REVIEWS + "/${review2}").fails(),
                    get(BOOKS, filter='publisher="${tide}"'),
                    review("salt", 4, "Too late").fails(),
                    get(PUBLISHERS + "/${tide}"),
                ],
                [
                    patch(PUBLISHERS + "/${moth}", {"name": "Lamp Books"}),
                    get(BOOKS + "/${small}", expand="publisher"),
                    patch(BOOKS + "/${small}", {"publisher": "${slate}"}),
                    get(BOOKS + "/${small}", expand="publisher"),
                    get(BOOKS, filter='publisher="${moth}"'),
                    get(BOOKS, filter='publisher="${slate}"'),
                ],
                [
                    review("bread", 5, "Works every time").save(x="/id"),
                    get(BOOKS + "/${bread}", expand="reviews_via_book"),
                    delete(PUBLISHERS + "/${nord}"),
                    get(BOOKS + "/${bread}"),
                    get(BOOKS, filter='genre="travel"', expand="publisher"),
                    get(REVIEWS, filter='book="${bread}"'),
                ],
            ],
        }
