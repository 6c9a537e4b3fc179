"""Directus as a tool library: bracket filters, filter objects, dotted fields, nested and batch writes."""

import json
import os
from collections.abc import Mapping

from ..harness.databases import PostgreSQL
from ..harness.steps import Json, Step, delete, get, patch, post
from ..harness.trial import Trial

TOKEN = "invented-token"
SHELVES, TOOLS, LOANS = (f"/items/{name}" for name in ("shelves", "tools", "loans"))
PLACES = [("Woodwork", 1), ("Garden", 0), ("Bicycle", 1), ("Decorating", 2)]
STOCK = [
    ("Block plane", 1, "available", 15, False, "Sharpened in May"),
    ("Circular saw", 1, "lent", 60, True, None),
    ("Hedge trimmer", 2, "lent", 45, True, "Long cable"),
    ("Pruning saw", 2, "available", 10, False, None),
    ("Chain whip", 3, "available", 5, False, None),
    ("Truing stand", 3, "repair", 35, False, "Bent gauge"),
    ("Orbital sander", 1, "available", 25, True, None),
    ("Post driver", 2, "available", 20, False, "Heavy"),
    ("Paper steamer", 4, "repair", 30, True, "Leaks"),
    ("Tile cutter", 4, "lent", 40, False, None),
]
BORROWINGS = [
    (2, "M-104", "2025-06-10", False),
    (3, "M-221", "2025-06-03", False),
    (2, "M-221", "2025-04-18", True),
    (10, "M-058", "2025-06-21", False),
    (7, "M-104", "2025-03-02", True),
    (1, "M-310", "2025-05-12", True),
]


def column(name: str, kind: str, *, required: bool = False, **schema: Json) -> Json:
    return {
        "field": name,
        "type": kind,
        "meta": {"required": required},
        "schema": {"is_nullable": not required, **schema},
    }


def collection(name: str, *columns: Json) -> Step:
    key = column("id", "integer", is_nullable=False, is_primary_key=True, has_auto_increment=True)
    return post("/collections", {"collection": name, "meta": {}, "schema": {}, "fields": [key, *columns]})


def one_to_many(parent: str, children: str, key: str, on_delete: str) -> list[Step]:
    return [
        post(f"/fields/{parent}", {"field": children, "type": "alias", "meta": {"special": ["o2m"]}}),
        post(
            "/relations",
            {
                "collection": children,
                "field": key,
                "related_collection": parent,
                "meta": {"one_field": children},
                "schema": {"on_delete": on_delete},
            },
        ),
    ]


def tool(name: str, shelf: Json, status: str, deposit: int, powered: bool, note: str | None = None) -> Json:
    return {"name": name, "shelf": shelf, "status": status, "deposit": deposit, "powered": powered, "note": note}


def loan(of: int | str, card: str, due: str, returned: bool = False) -> Json:
    return {"tool": of, "card": card, "due": due, "returned": returned}


def where(path: str, condition: Json, **query: object) -> Step:
    return get(path, filter=json.dumps(condition, separators=(",", ":")), **query)


class App(Trial):
    port = 4324
    openapi = "/server/specs/oas"

    def use_node(self) -> None:
        self.env["PATH"] = f"{self.home / 'node/bin'}{os.pathsep}{self.env['PATH']}"

    def install(self) -> None:
        node = self.home / "node"
        self.run("micromamba", "create", "-y", "-p", node, "-c", "conda-forge", "nodejs=22")
        self.use_node()
        self.env.update(
            npm_config_nodedir=str(node),
            npm_config_build_from_source="true",
            CPATH=str(node / "include"),
            LIBRARY_PATH=str(node / "lib"),
        )
        self.run("npm", "install", "--prefix", self.home, "--ignore-scripts", "--no-audit", "directus@11.17.4")
        self.run("npm", "rebuild", "--prefix", self.home, "isolated-vm")

    def start(self) -> None:
        self.database = database = PostgreSQL(self)
        self.use_node()
        self.env.update(
            HOST="127.0.0.1",
            PORT=str(self.port),
            DB_CLIENT="pg",
            DB_CONNECTION_STRING=database.url,
            SECRET="invented-secret",
            ADMIN_EMAIL="admin@example.com",
            ADMIN_PASSWORD="invented-password",
            ADMIN_TOKEN=TOKEN,
            TELEMETRY="false",
            SERVE_APP="false",
            PRESSURE_LIMITER_ENABLED="false",
            EMAIL_VERIFY_SETUP="false",
        )
        for folder in ("uploads", "extensions"):
            (self.scratch / folder).mkdir()
        (self.scratch / "package.json").write_text("{}")
        # The directus command looks for updates first. The API package's entry point does not.
        entry = self.home / "node_modules/@directus/api/dist/cli/run.js"
        self.run("node", entry, "bootstrap")
        self.serve(self.port, "node", entry, "start")
        self.credentials = {"Authorization": f"Bearer {TOKEN}"}

    def seed(self) -> list[Step]:
        return [
            collection(
                "shelves",
                column("name", "string", required=True, is_unique=True),
                column("floor", "integer", default_value=0),
            ),
            collection(
                "tools",
                column("name", "string", required=True),
                column("shelf", "integer"),
                column("status", "string", default_value="available"),
                column("deposit", "integer"),
                column("powered", "boolean", default_value=False),
                column("note", "text"),
                {"field": "date_created", "type": "timestamp", "meta": {"special": ["date-created"]}, "schema": {}},
                {"field": "date_updated", "type": "timestamp", "meta": {"special": ["date-updated"]}, "schema": {}},
            ),
            collection(
                "loans",
                column("tool", "integer"),
                column("card", "string", required=True),
                column("due", "date"),
                column("returned", "boolean", default_value=False),
            ),
            *one_to_many("shelves", "tools", "shelf", "SET NULL"),
            *one_to_many("tools", "loans", "tool", "CASCADE"),
            *(post(SHELVES, {"name": name, "floor": floor}) for name, floor in PLACES),
            *(post(TOOLS, tool(*row)) for row in STOCK),
            *(post(LOANS, loan(*row)) for row in BORROWINGS),
        ]

    def session(self) -> list[Step]:
        return [
            get("/server/ping"),
            get(SHELVES),
            get(TOOLS),
            get(LOANS),
            get(f"{SHELVES}/1"),
            get(f"{TOOLS}/2"),
            get(f"{TOOLS}/5"),
            get(f"{LOANS}/1"),
            get(TOOLS, fields="id,name"),
            get(f"{TOOLS}/3", fields="*,shelf.*"),
            get(TOOLS, fields="name,shelf.name"),
            get(f"{SHELVES}/2", fields="name,tools.name,tools.status"),
            get(f"{TOOLS}/2", fields="*,loans.*"),
            get(LOANS, fields="id,tool.name"),
            get(f"{TOOLS}?filter[status][_eq]=lent"),
            get(f"{TOOLS}?filter[status][_neq]=available"),
            get(f"{TOOLS}?filter[deposit][_gt]=35"),
            get(f"{TOOLS}?filter[deposit][_lte]=15"),
            get(f"{TOOLS}?filter[name][_contains]=saw"),
            get(f"{TOOLS}?filter[shelf][_in]=3,4"),
            get(f"{TOOLS}?filter[note][_null]=true"),
            get(f"{TOOLS}?filter[powered][_eq]=true&filter[deposit][_lte]=30"),
            get(f"{TOOLS}?filter[shelf][name][_eq]=Garden"),
            get(f"{LOANS}?filter[tool][_eq]=2"),
            get(f"{LOANS}?filter[due][_lt]=2025-06-01"),
            where(TOOLS, {"deposit": {"_gte": 40}}),
            where(TOOLS, {"_or": [{"status": {"_eq": "repair"}}, {"deposit": {"_lt": 10}}]}),
            where(LOANS, {"_and": [{"card": {"_eq": "M-104"}}, {"returned": {"_eq": False}}]}),
            get(TOOLS, search="cable"),
            get(TOOLS, search="er"),
            get(TOOLS, sort="name"),
            get(TOOLS, sort="-deposit"),
            get(TOOLS, sort="status,-name"),
            get(LOANS, sort="-due"),
            get(TOOLS, limit=4),
            get(TOOLS, limit=4, offset=4),
            get(TOOLS, limit=3, page=3),
            get(TOOLS, limit=2, meta="total_count"),
            get(f"{TOOLS}?filter[status][_eq]=available", limit=2, meta="*"),
            get(f"{LOANS}?aggregate[count]=*"),
            post(SHELVES, {"name": "Plumbing", "floor": 2}),
            get(f"{SHELVES}/5"),
            post(SHELVES, {"name": "Métal"}),
            get(SHELVES),
            post(TOOLS, tool("Pipe bender", 5, "available", 28, False, "Two formers")),
            get(f"{TOOLS}/11"),
            get(f"{SHELVES}/5"),
            post(TOOLS, {"name": "Stud finder"}),
            get(TOOLS),
            post(LOANS, loan(11, "M-412", "2025-07-01")),
            get(f"{LOANS}/7"),
            get(f"{TOOLS}/11"),
            post(LOANS, [loan(4, "M-058", "2025-07-04"), loan(5, "M-310", "2025-07-09")]),
            get(LOANS),
            post(
                SHELVES,
                {
                    "name": "Sewing",
                    "floor": 1,
                    "tools": [{"name": "Overlocker", "deposit": 55}, {"name": "Shears", "deposit": 8}],
                },
            ),
            get(f"{SHELVES}/7", fields="*,tools.*"),
            get(TOOLS),
            post(TOOLS, {"name": "Tent", "deposit": 50, "shelf": {"name": "Camping", "floor": 0}}),
            get(SHELVES),
            patch(f"{TOOLS}/11", {"status": "lent"}),
            get(f"{TOOLS}/11"),
            patch(f"{TOOLS}/6", {"status": "available", "note": None, "deposit": 32}),
            get(f"{TOOLS}/6"),
            patch(f"{TOOLS}/12", {"shelf": 4}),
            get(f"{SHELVES}/4"),
            patch(f"{SHELVES}/2", {"name": "Allotment"}),
            get(f"{TOOLS}/3", fields="*,shelf.*"),
            patch(f"{LOANS}/1", {"returned": True}),
            get(f"{LOANS}?filter[returned][_eq]=false"),
            patch(TOOLS, {"keys": [1, 4], "data": {"status": "repair"}}),
            get(f"{TOOLS}?filter[status][_eq]=repair"),
            delete(f"{LOANS}/8"),
            get(f"{LOANS}/8").fails(),
            get(LOANS),
            delete(f"{TOOLS}/2"),
            get(f"{TOOLS}/2").fails(),
            get(LOANS),
            get(f"{SHELVES}/1"),
            delete(TOOLS, [13, 14]),
            get(TOOLS),
            delete(f"{SHELVES}/5"),
            get(f"{TOOLS}/11"),
            get(SHELVES),
            get(f"{SHELVES}/5").fails(),
            get(f"{LOANS}?aggregate[count]=*"),
            get(f"{TOOLS}/300").fails(),
            post(TOOLS, {"deposit": 3}).fails(),
            post(LOANS, {"tool": 1}).fails(),
            post(SHELVES, {"name": "Bicycle"}).fails(),
            post(LOANS, loan(99, "M-001", "2025-08-01")).fails(),
            get(TOOLS, fields="colour").fails(),
            get(TOOLS),
        ]

    def episodes(self) -> Mapping[str, list[list[Step]]]:
        return {
            "read": [
                [
                    get(f"{TOOLS}/7"),
                    get(f"{TOOLS}/9"),
                    get(f"{SHELVES}/3"),
                    get(f"{LOANS}/4"),
                    get(f"{TOOLS}/8", fields="name,deposit"),
                ],
                [
                    get(f"{TOOLS}/10", fields="*,shelf.*"),
                    get(f"{SHELVES}/4", fields="*,tools.*"),
                    get(f"{TOOLS}/7", fields="*,loans.*"),
                    get(f"{LOANS}/2", fields="card,tool.name"),
                    get(SHELVES, fields="name,tools.name"),
                ],
            ],
            "query": [
                [
                    get(f"{TOOLS}?filter[status][_eq]=repair"),
                    get(f"{TOOLS}?filter[deposit][_gt]=20&filter[status][_neq]=lent"),
                    get(f"{TOOLS}?filter[name][_contains]=ta"),
                    get(f"{TOOLS}?filter[shelf][_in]=1,3"),
                    get(f"{TOOLS}?filter[shelf][name][_eq]=Woodwork"),
                    get(f"{LOANS}?filter[due][_lt]=2025-05-01"),
                    get(f"{TOOLS}?filter[note][_null]=true&filter[powered][_eq]=false"),
                ],
                [
                    get(TOOLS, sort="-name", limit=3),
                    get(TOOLS, sort="deposit", limit=4, page=2),
                    get(TOOLS, offset=8, limit=5),
                    get(LOANS, sort="card,due"),
                    get(f"{TOOLS}?filter[status][_eq]=lent", meta="*", fields="id"),
                    get(LOANS, limit=1, meta="total_count"),
                ],
                [
                    where(TOOLS, {"deposit": {"_lt": 25}}, sort="-deposit"),
                    where(TOOLS, {"_or": [{"status": {"_eq": "lent"}}, {"deposit": {"_gte": 35}}]}),
                    where(LOANS, {"_and": [{"card": {"_eq": "M-221"}}, {"returned": {"_eq": True}}]}),
                    get(TOOLS, search="saw"),
                    get(TOOLS, search="anvil"),
                    get(f"{TOOLS}?aggregate[count]=*"),
                ],
            ],
            "error": [
                [
                    get(f"{TOOLS}/64").fails(),
                    get(f"{SHELVES}/65").fails(),
                    get(f"{LOANS}/66").fails(),
                    get(TOOLS, fields="weight").fails(),
                    get(f"{TOOLS}/6"),
                ],
                [
                    post(TOOLS, {"status": "lent", "shelf": 1}).fails(),
                    post(LOANS, {"tool": 3, "due": "2025-09-09"}).fails(),
                    post(SHELVES, {"name": "Garden"}).fails(),
                    post(LOANS, loan(77, "M-500", "2025-09-10")).fails(),
                    post(SHELVES, {"floor": 3}).fails(),
                    get(LOANS),
                ],
            ],
            "crud": [
                [
                    post(TOOLS, tool("Lawn aerator", 2, "available", 18, False)).save(x="/data/id"),
                    get(TOOLS + "/${x}"),
                    patch(TOOLS + "/${x}", {"deposit": 22, "note": "New tines"}),
                    get(TOOLS, search="tines"),
                    delete(TOOLS + "/${x}"),
                    get(TOOLS + "/${x}").fails(),
                    get(TOOLS, fields="id,name"),
                ],
                [
                    post(SHELVES, {"name": "Kitchen"}).save(x="/data/id"),
                    patch(SHELVES + "/${x}", {"name": "Preserving", "floor": 3}),
                    get(SHELVES, sort="name"),
                    post(SHELVES, {"name": "Preserving"}).fails(),
                    delete(SHELVES + "/${x}"),
                    get(SHELVES),
                ],
                [
                    post(LOANS, [loan(8, "M-777", "2025-08-15"), loan(9, "M-777", "2025-08-16")]).save(x="/data/0/id"),
                    patch(LOANS + "/${x}", {"returned": True}),
                    get(f"{LOANS}?filter[returned][_eq]=true"),
                    delete(f"{LOANS}/3"),
                    get(f"{LOANS}?aggregate[count]=*"),
                    get(LOANS, sort="-due", limit=3),
                ],
                [
                    patch(TOOLS, {"keys": [5, 7, 8], "data": {"status": "lent"}}),
                    get(f"{TOOLS}?filter[status][_eq]=available"),
                    delete(TOOLS, [6, 9]),
                    get(TOOLS, fields="id,status", meta="total_count"),
                    get(f"{TOOLS}/9").fails(),
                    get(f"{TOOLS}/5"),
                ],
                [
                    post(TOOLS, {"name": "Spirit level"}).save(x="/data/id"),
                    post(TOOLS, {"name": "Heat gun", "powered": True, "deposit": 12}),
                    patch(f"{TOOLS}/3", {"note": None}),
                    get(f"{TOOLS}?filter[note][_null]=true", fields="id,name"),
                    get(TOOLS, limit=5, page=3),
                    get(TOOLS + "/${x}"),
                ],
            ],
            "relation": [
                [
                    post(
                        SHELVES,
                        {
                            "name": "Masonry",
                            "tools": [{"name": "Bolster", "deposit": 6}, {"name": "Mixer", "deposit": 70}],
                        },
                    ).save(x="/data/id", y="/data/tools/1"),
                    get(TOOLS + "/${y}", fields="*,shelf.*"),
                    get(TOOLS + "?filter[shelf][_in]=${x}"),
                    post(LOANS, loan("${y}", "M-640", "2025-10-01")),
                    get(TOOLS + "/${y}", fields="*,loans.*"),
                    get(SHELVES + "/${x}"),
                ],
                [
                    delete(f"{TOOLS}/10"),
                    get(LOANS),
                    get(f"{SHELVES}/4"),
                    delete(f"{SHELVES}/3"),
                    get(f"{TOOLS}/5"),
                    get(TOOLS, fields="name,shelf.name"),
                ],
                [
                    patch(f"{TOOLS}/7", {"shelf": 4}),
                    get(f"{SHELVES}/1"),
                    get(f"{SHELVES}/4", fields="name,tools.name"),
                    patch(f"{SHELVES}/4", {"name": "Finishing"}),
                    get(f"{TOOLS}?filter[shelf][name][_eq]=Finishing"),
                    get(f"{TOOLS}/9", fields="*,shelf.*"),
                ],
                [
                    post(TOOLS, {"name": "Projector", "deposit": 80, "shelf": {"name": "Events", "floor": 2}}).save(
                        x="/data/id", y="/data/shelf"
                    ),
                    get(SHELVES + "/${y}"),
                    post(LOANS, loan("${x}", "M-104", "2025-11-11")),
                    get(LOANS, fields="card,tool.name"),
                    delete(TOOLS + "/${x}"),
                    get(LOANS + "?filter[tool][_eq]=${x}"),
                ],
            ],
        }
