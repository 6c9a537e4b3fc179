"""JSON Server as a bicycle workshop: operator suffixes, embedding, nested routes, reused ids and cascades."""

import json
from collections.abc import Mapping

from ..harness.databases import File
from ..harness.steps import Json, Step, delete, get, patch, post, put
from ..harness.trial import Trial

SERVER = """
const jsonServer = require("json-server");
const router = jsonServer.router("db.json");
const reread = (request, response, next) => { router.db.read(); next(); };
jsonServer.create().use(reread).use(router).listen(Number(process.argv[1]), "127.0.0.1");
"""
CUSTOMERS = [
    ("Odile Marsh", "Fenwick", True),
    ("Bram Tolley", "Harrow Cross", False),
    ("Ines Quill", "Fenwick", False),
    ("Kofi Larch", "Saltby", True),
    ("Maren Voss", "Saltby", False),
    ("Teo Rudd", "Ambleton", True),
]
REPAIRS = [
    (1, "True rear wheel", "open", 35),
    (2, "Replace chain", "done", 28),
    (1, "Bleed brakes", "waiting", 44),
    (3, "Fit mudguards", "open", 19),
    (4, "Rebuild front hub", "done", 72),
    (5, "Patch rear tube", "done", 9),
    (4, "Index gears", "open", 22),
    (2, "Replace brake pads", "waiting", 16),
    (6, "Service fork", "open", 95),
    (3, "Wrap handlebar", "done", 25),
    (1, "Fit dynamo light", "open", 58),
]
NOTES = [(1, "Two spokes loose"), (1, "Rim is sound"), (3, "Fluid ordered"), (5, "Cones pitted"), (9, "Seals worn")]


def customer(name: str, town: str, member: bool) -> Json:
    return {"name": name, "address": {"town": town}, "member": member}


def repair(owner: Json, title: str, status: str, price: int) -> Json:
    return {"customerId": owner, "title": title, "status": status, "price": price}


def note(about: Json, text: str) -> Json:
    return {"repairId": about, "text": text}


class App(Trial):
    port = 4326

    def install(self) -> None:
        self.run("npm", "install", "--prefix", self.home, "--no-audit", "--no-fund", "json-server@0.17.4")

    def start(self) -> None:
        file = self.scratch / "db.json"
        file.write_text(json.dumps({"customers": [], "repairs": [], "notes": [], "shop": {}}))
        self.database = File(file)
        self.env["NODE_PATH"] = str(self.home / "node_modules")
        self.serve(self.port, "node", "-e", SERVER, str(self.port))

    def seed(self) -> list[Step]:
        return [
            *(post("/customers", customer(*row)) for row in CUSTOMERS),
            *(post("/repairs", repair(*row)) for row in REPAIRS),
            *(post("/notes", note(*row)) for row in NOTES),
            put("/shop", {"name": "Spoke and Sprocket", "rate": 40, "open": True}),
        ]

    def session(self) -> list[Step]:
        return [
            *map(get, ["/shop", "/customers", "/repairs", "/notes", "/customers/1", "/customers/4", "/repairs/2"]),
            *map(get, ["/repairs/7", "/notes/3", "/customers/1/repairs", "/customers/4/repairs", "/repairs/1/notes"]),
            get("/repairs/2/notes"),
            get("/repairs", status="open"),
            get("/repairs", customerId=2),
            get("/repairs", status_ne="done"),
            get("/repairs", price_gte=44),
            get("/repairs", price_lte=22),
            get("/repairs", title_like="replace"),
            get("/repairs", q="rear"),
            get("/repairs?id=3&id=8"),
            get("/repairs", _sort="price"),
            get("/repairs", _sort="title", _order="desc"),
            get("/repairs", _sort="status,price", _order="asc,desc"),
            get("/repairs", _page=1, _limit=4),
            get("/repairs", _page=2, _limit=4),
            get("/repairs", _start=2, _end=5),
            get("/repairs", _expand="customer", status="waiting"),
            get("/repairs/1", _embed="notes"),
            get("/repairs/5", _expand="customer"),
            get("/customers", _embed="repairs"),
            get("/customers/2", _embed="repairs"),
            get("/customers", member="true"),
            get("/customers?address.town=Fenwick"),
            get("/customers", q="mar"),
            get("/customers", _sort="name"),
            get("/notes", repairId=1),
            get("/customers/1/repairs", status="open"),
            post("/customers", customer("Zoë Pike", "Ambleton", False)).save(c="/id"),
            get("/customers/${c}"),
            get("/customers"),
            post("/repairs", repair("${c}", "Straighten hanger", "open", 14)).save(r="/id"),
            get("/repairs/${r}"),
            get("/customers/${c}/repairs"),
            post("/repairs", repair(5, "Swap saddle", "waiting", 31)).save(s="/id"),
            get("/repairs"),
            post("/notes", note("${r}", "Bent in a fall")).save(n="/id"),
            get("/notes/${n}"),
            post("/repairs/4/notes", {"text": "Wants silver ones"}),
            get("/repairs/4/notes"),
            get("/notes"),
            patch("/repairs/${r}", {"status": "done"}),
            get("/repairs/${r}", _embed="notes"),
            patch("/repairs/7", {"price": 26, "title": "Index and lube gears"}),
            patch("/repairs/4", {"customerId": 6}),
            get("/customers/6/repairs"),
            put("/repairs/8", {"customerId": 2, "title": "Replace rotors", "status": "open"}),
            get("/repairs/8"),
            put("/repairs/8", repair(2, "Replace rotors", "open", 48)),
            get("/repairs", status="open"),
            patch("/customers/3", {"member": True}),
            get("/customers/3"),
            put("/customers/5", customer("Maren Holt", "Fenwick", True)),
            get("/customers?address.town=Fenwick"),
            patch("/notes/2", {"text": "Rim has a dent"}),
            get("/repairs/1/notes"),
            delete("/notes/4"),
            get("/notes/4").fails(),
            get("/notes"),
            delete("/repairs/${s}"),
            get("/repairs/${s}").fails(),
            post("/repairs", repair(3, "Grease headset", "open", 18)),
            delete("/repairs/3"),
            get("/notes"),
            get("/repairs"),
            delete("/customers/2"),
            get("/customers/2").fails(),
            get("/customers"),
            get("/repairs"),
            patch("/shop", {"rate": 45}),
            get("/shop"),
            put("/shop", {"name": "Spoke House", "open": False}),
            get("/shop"),
            get("/repairs/90").fails(),
            patch("/repairs/91", {"price": 1}).fails(),
            put("/customers/92", customer("Nobody", "Saltby", False)).fails(),
            delete("/notes/93").fails(),
            get("/customers/94/repairs"),
        ]

    def episodes(self) -> Mapping[str, list[list[Step]]]:
        return {
            "read": [
                [*map(get, ["/customers/6", "/repairs/9", "/notes/1", "/customers/3/repairs", "/repairs/9/notes"])],
                [
                    get("/repairs/3", _embed="notes"),
                    get("/repairs/10", _expand="customer"),
                    get("/customers/4", _embed="repairs"),
                    get("/repairs/6/notes"),
                    get("/shop"),
                ],
            ],
            "query": [
                [
                    get("/repairs", status="done"),
                    get("/repairs", price_gte=20, price_lte=40),
                    get("/repairs", status_ne="open", customerId=2),
                    get("/repairs", title_like="fit"),
                    get("/repairs", q="brake"),
                    get("/repairs?id=1&id=6&id=10"),
                ],
                [
                    get("/repairs", _sort="price", _order="desc", _limit=3),
                    get("/repairs", _page=3, _limit=3),
                    get("/repairs", _start=6, _end=9),
                    get("/repairs", _sort="customerId,title", _order="desc,asc"),
                    get("/repairs", _page=9, _limit=5),
                    get("/customers", _sort="name", _order="desc"),
                ],
                [
                    get("/customers?address.town=Saltby"),
                    get("/customers", member="false", _embed="repairs"),
                    get("/customers", q="rudd"),
                    get("/notes", repairId=5),
                    get("/customers/4/repairs", status="done"),
                    get("/repairs", _expand="customer", price_gte=70),
                ],
            ],
            "error": [
                [get(path).fails() for path in ("/customers/40", "/repairs/41", "/notes/42")] + [get("/notes")],
                [
                    patch("/customers/50", {"member": True}).fails(),
                    put("/repairs/51", repair(1, "Ghost", "open", 1)).fails(),
                    delete("/repairs/52").fails(),
                    get("/customers/53/repairs"),
                    get("/repairs"),
                ],
            ],
            "crud": [
                [
                    post("/repairs", repair(6, "Fit rack", "open", 33)).save(x="/id"),
                    get("/repairs/${x}"),
                    patch("/repairs/${x}", {"status": "waiting", "price": 37}),
                    get("/repairs", status="waiting"),
                    delete("/repairs/${x}"),
                    get("/repairs/${x}").fails(),
                ],
                [
                    post("/customers", customer("Una Birch", "Saltby", True)).save(x="/id"),
                    get("/customers", member="true"),
                    put("/customers/${x}", {"name": "Una Ash", "member": False}),
                    get("/customers/${x}"),
                    get("/customers?address.town=Saltby"),
                    get("/customers", _sort="name"),
                ],
                [
                    delete("/notes/5"),
                    post("/notes", note(7, "Cable frayed")).save(x="/id"),
                    patch("/notes/${x}", {"text": "Cable replaced"}),
                    get("/notes/${x}"),
                    get("/notes"),
                ],
                [
                    patch("/shop", {"open": False}),
                    get("/shop"),
                    put("/shop", {"name": "Chain Gang", "rate": 52}),
                    patch("/shop", {"rate": 50}),
                    get("/shop"),
                ],
                [
                    put("/repairs/2", repair(2, "Replace cassette", "open", 120)),
                    get("/repairs", _sort="price", _order="desc", _limit=2),
                    delete("/repairs/6"),
                    get("/repairs", _page=2, _limit=4),
                    get("/repairs", title_like="chain"),
                    delete("/repairs/6").fails(),
                ],
            ],
            "relation": [
                [
                    post("/customers", customer("Ravi Stone", "Fenwick", False)).save(x="/id"),
                    post("/repairs", repair("${x}", "Align fork", "open", 61)).save(y="/id"),
                    post("/notes", note("${y}", "Check for cracks")),
                    get("/customers/${x}", _embed="repairs"),
                    get("/repairs/${y}", _expand="customer"),
                    get("/repairs/${y}/notes"),
                ],
                [
                    patch("/repairs/9", {"customerId": 3}),
                    get("/customers/6/repairs"),
                    get("/customers/3/repairs"),
                    patch("/customers/3", {"name": "Ines Reed"}),
                    get("/repairs/9", _expand="customer"),
                ],
                [
                    post("/repairs/1/notes", {"text": "Ready by noon"}),
                    get("/repairs/1", _embed="notes"),
                    delete("/repairs/1"),
                    get("/notes"),
                    get("/customers/1/repairs"),
                ],
                [
                    delete("/customers/4"),
                    get("/repairs/7").fails(),
                    get("/repairs", status="done"),
                    get("/customers", _embed="repairs"),
                    get("/customers/4").fails(),
                ],
            ],
        }
