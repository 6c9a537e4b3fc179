"""Kinto as a seed library: operators in query names, -field sorts, PUT upserts and tombstones."""

from base64 import b64encode
from collections.abc import Mapping

from ..harness.databases import PostgreSQL
from ..harness.steps import Json, Step, delete, get, patch, post, put
from ..harness.trial import Trial

SETTINGS = """
[app:main]
use = egg:kinto
kinto.storage_backend = kinto.core.storage.postgresql
kinto.storage_url = {url}
kinto.permission_backend = kinto.core.permission.postgresql
kinto.permission_url = {url}
kinto.cache_backend = kinto.core.cache.memory
kinto.userid_hmac_secret = invented-secret
kinto.experimental_collection_schema_validation = true
multiauth.policies = basicauth

[server:main]
use = egg:waitress#main
host = 127.0.0.1
port = {port}
"""
BUCKET = "/v1/buckets/garden"
COLLECTIONS, GROUPS = f"{BUCKET}/collections", f"{BUCKET}/groups"
SEEDS, BEDS = f"{COLLECTIONS}/seeds/records", f"{COLLECTIONS}/beds/records"
SCHEMA = {
    "type": "object",
    "required": ["name", "family"],
    "properties": {"name": {"type": "string"}, "family": {"type": "string"}, "stock": {"type": "integer"}},
}
PACKETS = [
    ("kale", "Curly kale", "brassica", 40, 2.5, True, ["leaf", "winter"]),
    ("pea", "Sugar pea", "legume", 12, 3.1, False, ["pod", "spring"]),
    ("leek", "Autumn leek", "allium", 0, 1.8, True, ["winter"]),
    ("tomato", "Plum tomato", "nightshade", 75, 4.2, True, ["fruit", "summer"]),
    ("bean", "Runner bean", "legume", 31, 2.9, False, ["pod", "summer"]),
    ("radish", "Black radish", "brassica", 8, 1.2, False, ["root", "winter"]),
    ("onion", "Red onion", "allium", 54, 2.2, True, ["root"]),
    ("pepper", "Piment doux", "nightshade", 19, 5.5, False, ["fruit", "summer"]),
    ("lentil", "Green lentil", "legume", 66, 3.6, True, ["pod"]),
    ("turnip", "Golden turnip", "brassica", 23, 1.5, True, ["root", "spring"]),
    ("chive", "Garlic chive", "allium", 5, 2.7, False, ["leaf", "spring"]),
]
PLOTS = [
    ("north", 12, "clay", "shade"),
    ("south", 30, "loam", "full"),
    ("east", 8, "sand", "half"),
    ("west", 21, "loam", "half"),
    ("terrace", 4, "sand", "full"),
]


def data(**members: Json) -> Json:
    return {"data": members}


def packet(name: str, family: str, stock: int, price: float, organic: bool, tags: list[str]) -> Json:
    return data(name=name, family=family, stock=stock, price=price, organic=organic, tags=tags)


def bed(area: int, soil: str, sun: str) -> Json:
    return data(area=area, site={"soil": soil, "sun": sun})


class App(Trial):
    port = 4310
    openapi = "/v1/__api__"

    def install(self) -> None:
        self.pip("kinto[postgresql]==26.5.0")

    def start(self) -> None:
        self.database = database = PostgreSQL(self)
        settings = self.scratch / "kinto.ini"
        settings.write_text(SETTINGS.format(url=database.url.replace("://", "+psycopg2://"), port=self.port))
        self.run(self.home / "bin/kinto", "migrate", "--ini", settings)
        self.serve(self.port, self.home / "bin/kinto", "start", "--ini", settings)
        self.credentials = {"Authorization": "Basic " + b64encode(b"keeper:invented-password").decode()}

    def seed(self) -> list[Step]:
        return [
            put(BUCKET, data(title="Community garden")),
            put("/v1/buckets/orchard", data(title="Old orchard")),
            put(f"{COLLECTIONS}/seeds", data(title="Seed packets", schema=SCHEMA)),
            put(f"{COLLECTIONS}/beds", data(title="Beds")),
            put("/v1/buckets/orchard/collections/trees", data(title="Trees")),
            *(put(f"{SEEDS}/{row[0]}", packet(*row[1:])) for row in PACKETS),
            *(put(f"{BEDS}/{key}", bed(area, soil, sun)) for key, area, soil, sun in PLOTS),
            *(post("/v1/buckets/orchard/collections/trees/records", data(name=name)) for name in ("Quince", "Medlar")),
            put(f"{GROUPS}/waterers", data(members=["account:early", "account:late"])),
            put(f"{GROUPS}/weeders", data(members=["account:weekend"])),
        ]

    def session(self) -> list[Step]:
        tools = f"{COLLECTIONS}/tools"
        return [
            get("/v1/"),
            get("/v1/buckets"),
            get(BUCKET),
            get(COLLECTIONS),
            get(GROUPS),
            get(SEEDS),
            get(BEDS),
            get("/v1/buckets/orchard/collections"),
            get("/v1/buckets/orchard/groups"),
            get("/v1/buckets/orchard/collections/trees/records"),
            get(f"{COLLECTIONS}/seeds"),
            get(f"{GROUPS}/waterers"),
            get(f"{SEEDS}/kale"),
            get(f"{SEEDS}/bean"),
            get(f"{SEEDS}/pepper"),
            get(f"{BEDS}/north"),
            get(SEEDS, family="legume"),
            get(SEEDS, organic="true"),
            get(SEEDS, min_stock=40),
            get(SEEDS, max_stock=12),
            get(SEEDS, gt_price=3.1),
            get(SEEDS, lt_price=2.2),
            get(SEEDS, in_family="allium,nightshade"),
            get(SEEDS, not_family="brassica"),
            get(SEEDS, exclude_id="kale,pea,onion"),
            get(SEEDS, like_name="*red*"),
            get(SEEDS, like_name="en"),
            get(SEEDS, contains_tags='["winter"]'),
            get(SEEDS, _sort="name"),
            get(SEEDS, _sort="-stock"),
            get(SEEDS, _sort="family,-price"),
            get(SEEDS, _fields="name,stock"),
            get(SEEDS, family="brassica", _sort="price", _fields="price"),
            get(SEEDS, _sort="stock", _limit=4).save(page2="Next-Page"),
            get("${page2}").save(page3="Next-Page"),
            get("${page3}"),
            get(SEEDS, _limit=3),
            get(f"{BEDS}?site.soil=loam"),
            get(BEDS, _sort="-area", min_area=8),
            get(f"{SEEDS}/leek", _fields="name"),
            post(SEEDS, packet("White cabbage", "brassica", 17, 2.0, False, ["leaf"])).save(a="/data/id"),
            get(SEEDS + "/${a}"),
            get(SEEDS),
            post(SEEDS, packet("Échalote", "allium", 44, 3.9, True, [])).save(b="/data/id"),
            get(SEEDS + "/${b}"),
            get(SEEDS, family="allium"),
            put(f"{SEEDS}/potato", packet("Early potato", "nightshade", 90, 6.0, True, ["root"])),
            get(f"{SEEDS}/potato"),
            put(f"{SEEDS}/potato", data(name="Late potato", family="nightshade", stock=85)),
            get(f"{SEEDS}/potato"),
            patch(SEEDS + "/${a}", data(stock=16)),
            get(SEEDS + "/${a}"),
            patch(f"{SEEDS}/kale", data(price=2.75, tags=["leaf"])),
            get(f"{SEEDS}/kale"),
            get(SEEDS),
            patch(f"{SEEDS}/bean", data(organic=True, name="Scarlet runner")),
            get(SEEDS, organic="false"),
            post(SEEDS, data(id="pepper", name="Ignored", family="none")),
            get(f"{SEEDS}/pepper"),
            delete(SEEDS + "/${b}"),
            get(SEEDS + "/${b}").fails(),
            delete(f"{SEEDS}/radish"),
            get(SEEDS),
            get(SEEDS, _since=1),
            put(f"{BEDS}/pond", bed(6, "silt", "shade")),
            get(BEDS),
            patch(f"{BEDS}/east", data(area=9)),
            get(f"{BEDS}/east"),
            put(f"{BEDS}/north", bed(14, "loam", "shade")),
            get(f"{BEDS}?site.soil=loam"),
            delete(f"{BEDS}?site.soil=sand"),
            get(BEDS),
            delete(f"{BEDS}/pond"),
            get(f"{BEDS}/pond").fails(),
            put(tools, data(title="Tools")),
            get(COLLECTIONS),
            get(f"{tools}/records"),
            post(f"{tools}/records", data(name="Dibber", stock=3)).save(c="/data/id"),
            put(f"{tools}/records/hoe", data(name="Hoe", stock=2)),
            get(f"{tools}/records"),
            patch(tools, data(title="Tool shed")),
            get(tools),
            post(COLLECTIONS, data(id="pests", title="Pests")),
            get(COLLECTIONS, _sort="id"),
            delete(tools),
            get(COLLECTIONS),
            get(tools).fails(),
            get(f"{tools}/records").fails(),
            put(f"{GROUPS}/pickers", data(members=["account:autumn"])),
            get(GROUPS),
            patch(f"{GROUPS}/waterers", data(members=["account:early"])),
            get(f"{GROUPS}/waterers"),
            delete(f"{GROUPS}/weeders"),
            get(GROUPS),
            get(f"{GROUPS}/weeders").fails(),
            put("/v1/buckets/meadow", data(title="Meadow")),
            get("/v1/buckets"),
            get("/v1/buckets/meadow/collections"),
            patch("/v1/buckets/orchard", data(title="Pear orchard")),
            get("/v1/buckets/orchard"),
            delete("/v1/buckets/meadow"),
            get("/v1/buckets"),
            get("/v1/buckets/meadow").fails(),
            get(f"{SEEDS}/mango").fails(),
            patch(f"{SEEDS}/mango", data(stock=1)).fails(),
            delete(f"{SEEDS}/papaya").fails(),
            post(SEEDS, data(name="Nameless root")).fails(),
            post(SEEDS, data(name="Okra", family="mallow", stock="many")).fails(),
            get(SEEDS, _limit="few").fails(),
            put(f"{SEEDS}/okra", data(id="other", name="Okra", family="mallow")).fails(),
            get(SEEDS),
        ]

    def episodes(self) -> Mapping[str, list[list[Step]]]:
        notes, vineyard = f"{COLLECTIONS}/notes", "/v1/buckets/vineyard"
        return {
            "read": [
                [
                    get(f"{SEEDS}/tomato"),
                    get(f"{SEEDS}/chive"),
                    get(f"{BEDS}/west"),
                    get(f"{GROUPS}/weeders"),
                    get(f"{COLLECTIONS}/beds"),
                    get("/v1/buckets/orchard"),
                ],
                [
                    get(f"{SEEDS}/onion", _fields="price,tags"),
                    get(BEDS),
                    get(f"{SEEDS}/radish"),
                    get("/v1/buckets/orchard/collections/trees"),
                    get(f"{BEDS}/terrace"),
                ],
            ],
            "query": [
                [
                    get(SEEDS, family="nightshade"),
                    get(SEEDS, min_stock=23),
                    get(SEEDS, max_stock=8),
                    get(SEEDS, gt_price=2.7, organic="true"),
                    get(SEEDS, lt_price=2.6, not_family="allium"),
                    get(SEEDS, in_family="legume,brassica", min_stock=30),
                ],
                [
                    get(SEEDS, _sort="-name"),
                    get(SEEDS, _sort="price", _limit=5),
                    get(SEEDS, _sort="-family,stock"),
                    get(SEEDS, _fields="family", _sort="id"),
                    get(BEDS, _sort="area", _limit=2),
                    get(SEEDS, _limit=6),
                ],
                [
                    get(SEEDS, like_name="*gar*"),
                    get(SEEDS, contains_tags='["summer"]'),
                    get(f"{BEDS}?site.soil=sand"),
                    get(SEEDS, exclude_id="leek,chive", family="allium"),
                    get(BEDS, min_area=20, _fields="area"),
                    get(SEEDS, family="gourd"),
                ],
            ],
            "error": [
                [
                    get(f"{SEEDS}/kiwi").fails(),
                    get(f"{BEDS}/roof").fails(),
                    get(f"{GROUPS}/diggers").fails(),
                    get(f"{COLLECTIONS}/birds").fails(),
                    delete(f"{SEEDS}/fig").fails(),
                    patch(f"{SEEDS}/lime", data(price=1.0)).fails(),
                ],
                [
                    post(SEEDS, data(family="gourd")).fails(),
                    post(SEEDS, data(name="Squash", stock=4)).fails(),
                    post(SEEDS, data(name="Squash", family="gourd", stock="some")).fails(),
                    get(BEDS, _limit="all").fails(),
                    get(f"{COLLECTIONS}/birds/records").fails(),
                    get(SEEDS),
                ],
            ],
            "crud": [
                [
                    post(SEEDS, packet("Field bean", "legume", 28, 1.9, True, ["pod"])).save(x="/data/id"),
                    get(SEEDS + "/${x}"),
                    patch(SEEDS + "/${x}", data(stock=27, price=2.1)),
                    get(SEEDS, family="legume"),
                    delete(SEEDS + "/${x}"),
                    get(SEEDS + "/${x}").fails(),
                    get(SEEDS, family="legume"),
                ],
                [
                    put(f"{SEEDS}/swede", packet("Swede", "brassica", 14, 1.4, False, ["root"])),
                    get(SEEDS, _limit=2),
                    put(f"{SEEDS}/swede", data(name="Rutabaga", family="brassica")),
                    get(f"{SEEDS}/swede"),
                    post(SEEDS, data(id="swede", name="Again", family="none")),
                    get(SEEDS, _sort="name", _fields="name"),
                ],
                [
                    patch(f"{SEEDS}/leek", data(stock=60)),
                    get(SEEDS, min_stock=55),
                    delete(f"{SEEDS}/tomato"),
                    get(SEEDS, _sort="-stock", _limit=3),
                    get(SEEDS, _since=1),
                    delete(f"{SEEDS}/tomato").fails(),
                ],
                [
                    put(f"{BEDS}/roof", bed(3, "peat", "full")),
                    patch(f"{BEDS}/roof", data(area=5)),
                    put(f"{BEDS}/west", bed(22, "peat", "half")),
                    get(f"{BEDS}?site.soil=peat"),
                    delete(f"{BEDS}/south"),
                    get(BEDS),
                ],
                [
                    put(f"{GROUPS}/pruners", data(members=["account:winter", "account:early"])),
                    get(f"{GROUPS}/pruners"),
                    patch(f"{GROUPS}/pruners", data(members=[])),
                    delete(f"{GROUPS}/waterers"),
                    get(GROUPS),
                    get(f"{GROUPS}/waterers").fails(),
                ],
            ],
            "relation": [
                [
                    put(notes, data(title="Notes")),
                    post(f"{notes}/records", data(name="Frost due")).save(x="/data/id"),
                    get(f"{notes}/records"),
                    get(notes + "/records/${x}"),
                    delete(notes),
                    get(f"{notes}/records").fails(),
                    put(notes, data(title="Notes again")),
                    get(f"{notes}/records"),
                ],
                [
                    put(vineyard, data(title="Vineyard")),
                    put(f"{vineyard}/collections/vines", data(title="Vines")),
                    put(f"{vineyard}/collections/vines/records/row1", data(name="First row", stock=40)),
                    get(f"{vineyard}/collections"),
                    get(f"{vineyard}/collections/vines/records"),
                    get(COLLECTIONS),
                    delete(vineyard),
                    get("/v1/buckets"),
                ],
                [
                    put(f"{BEDS}/kale", bed(2, "clay", "half")),
                    get(f"{SEEDS}/kale"),
                    get(f"{BEDS}/kale"),
                    delete(f"{BEDS}?site.soil=clay"),
                    get(BEDS),
                    get(f"{SEEDS}/kale"),
                ],
                [
                    post(COLLECTIONS, data(id="harvests", title="Harvests")),
                    patch(f"{COLLECTIONS}/beds", data(title="Plots")),
                    get(COLLECTIONS, _sort="-id"),
                    delete(f"{COLLECTIONS}/beds"),
                    get(BEDS).fails(),
                    get(COLLECTIONS),
                ],
            ],
        }
