"""Airflow for a dairy's nightly jobs: names as ids, update masks, pattern searches, and runs under their DAG."""

from collections.abc import Mapping

from ..harness.client import HOST
from ..harness.databases import SQLite
from ..harness.steps import Json, Step, delete, get, patch, post
from ..harness.trial import Trial

DEFINITIONS = """
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG

for name, tag in [("milk_intake", "farm"), ("cheese_stock", "cellar"), ("van_routes", "sales"), ("invoices", "sales")]:
    with DAG(name, description=name.replace("_", " ").capitalize(), tags=[tag], schedule=None):
        EmptyOperator(task_id="collect") >> EmptyOperator(task_id="report")
"""
API = "/api/v2"
VARIABLES, POOLS, CONNECTIONS, DAGS = (f"{API}/{name}" for name in ("variables", "pools", "connections", "dags"))
SETTINGS = [("tank_limit", "9000"), ("van_count", "6"), ("cellar_heat", "11"), ("van_depot", "Orrin")]
SETTINGS += [("herd_size", "214"), ("tank_rinse", "daily"), ("currency", "EUR")]
LINKS = [("ledger_db", "postgres", 5432), ("scales", "http", 8081), ("depot_ftp", "ftp", 21), ("lab_db", "mysql", 3306)]


def variable(key: str, value: str, **more: Json) -> Json:
    return {"key": key, "value": value, **more}


def pool(name: str, slots: Json, description: str) -> Json:
    return {"name": name, "slots": slots, "description": description, "include_deferred": False}


def link(name: str, kind: str, port: Json) -> Json:
    return {"connection_id": name, "conn_type": kind, "host": f"{name.replace('_', '-')}.example", "port": port}


def runs(dag: str) -> str:
    return f"{DAGS}/{dag}/dagRuns"


def trigger(dag: str, name: str, day: int, **conf: Json) -> Step:
    return post(runs(dag), {"dag_run_id": name, "logical_date": f"2024-05-{day:02}T00:00:00Z", "conf": conf})


def pause(dag: str, paused: bool) -> Step:
    return patch(f"{DAGS}/{dag}", {"is_paused": paused})


class App(Trial):
    port = 4346
    openapi = "/openapi.json"
    always_volatile = ("file_token",)

    def install(self) -> None:
        self.pip("apache-airflow==3.3.1")

    def start(self) -> None:
        (self.scratch / "dags").mkdir()
        (self.scratch / "dags/dairy.py").write_text(DEFINITIONS)
        self.env.update(
            AIRFLOW_HOME=str(self.scratch),
            AIRFLOW__CORE__LOAD_EXAMPLES="false",
            AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_ALL_ADMINS="true",
            AIRFLOW__API__WORKERS="1",
        )
        airflow = self.home / "bin/airflow"
        self.run(airflow, "db", "migrate")
        self.run(airflow, "dags", "reserialize")
        self.serve(self.port, airflow, "api-server", "--apps", "core", "--host", HOST, "--port", str(self.port))
        self.credentials = {"Authorization": "Bearer " + self.send(get("/auth/token")).body["access_token"]}
        self.database = SQLite(self.scratch / "airflow.db")

    def seed(self) -> list[Step]:
        return [
            *(post(VARIABLES, variable(*setting)) for setting in SETTINGS),
            *(post(CONNECTIONS, link(*target)) for target in LINKS),
            *(post(POOLS, pool(*p)) for p in [("vats", 4, "Vats"), ("vans", 6, "Deliveries"), ("lab", 1, "Samples")]),
            *(pause(dag, False) for dag in ("milk_intake", "invoices")),
            trigger("milk_intake", "monday", 6, litres=8100),
            trigger("milk_intake", "tuesday", 7, litres=7900),
            trigger("invoices", "may", 1),
            patch(f"{runs('milk_intake')}/monday", {"state": "success"}),
        ]

    def session(self) -> list[Step]:
        brine, press, meter = f"{VARIABLES}/brine", f"{POOLS}/press", f"{CONNECTIONS}/meter"
        friday = f"{runs('van_routes')}/friday"
        return [
            *map(get, [VARIABLES, POOLS, CONNECTIONS, DAGS, runs("milk_intake"), runs("invoices"), runs("van_routes")]),
            *map(get, [f"{VARIABLES}/van_count", f"{POOLS}/vats", f"{CONNECTIONS}/scales", f"{DAGS}/milk_intake"]),
            get(f"{runs('milk_intake')}/monday"),
            get(VARIABLES, limit=3),
            get(VARIABLES, limit=3, offset=3),
            get(VARIABLES, order_by="key"),
            get(VARIABLES, variable_key_pattern="van", order_by="-key"),
            get(POOLS, order_by="-name"),
            get(POOLS, pool_name_pattern="va"),
            get(CONNECTIONS, order_by="port", limit=3),
            get(CONNECTIONS, connection_id_pattern="db"),
            get(DAGS, paused="true"),
            get(DAGS, tags="sales"),
            get(DAGS, dag_id_pattern="in", order_by="-dag_id"),
            get(runs("milk_intake"), state="queued"),
            post(VARIABLES, variable("brine", "18", description="Percent of salt")),
            get(brine),
            post(VARIABLES, variable("rennet", "calf")),
            patch(brine, variable("brine", "20", description="Salt in percent")),
            get(brine),
            patch(f"{VARIABLES}/herd_size", variable("herd_size", "220")),
            get(VARIABLES),
            delete(brine),
            get(brine).fails(),
            post(POOLS, pool("press", 2, "Cheese presses")),
            get(press),
            patch(f"{press}?update_mask=slots", pool("press", 5, "Ignored")),
            get(press),
            patch(f"{POOLS}/lab", pool("lab", 3, "Samples and cultures")),
            get(POOLS),
            delete(press),
            get(press).fails(),
            post(CONNECTIONS, {**link("meter", "http", 8443), "login": "dairy", "description": "Flow meter"}),
            get(meter),
            post(CONNECTIONS, {"connection_id": "spare", "conn_type": "generic"}),
            patch(meter, link("meter", "https", 443)),
            get(CONNECTIONS),
            delete(meter),
            get(meter).fails(),
            pause("van_routes", False),
            pause("invoices", True),
            get(DAGS),
            trigger("van_routes", "friday", 10, vans=4),
            get(friday),
            trigger("van_routes", "saturday", 11, litres=600),
            patch(friday, {"note": "One van is in repair"}),
            patch(friday, {"state": "failed"}),
            get(runs("van_routes")),
            delete(friday),
            get(friday).fails(),
            get(runs("van_routes")),
            post(VARIABLES, variable("currency", "GBP")).fails(),
            post(VARIABLES, {"key": "empty"}).fails(),
            post(POOLS, pool("vats", 1, "Again")).fails(),
            post(POOLS, pool("odd", "few", "Not a number")).fails(),
            delete(f"{POOLS}/default_pool").fails(),
            post(CONNECTIONS, link("scales", "http", 1)).fails(),
            delete(f"{VARIABLES}/absent").fails(),
            get(f"{DAGS}/absent").fails(),
            trigger("absent", "never", 2).fails(),
            get(VARIABLES, order_by="colour").fails(),
            *map(get, [VARIABLES, POOLS, CONNECTIONS]),
        ]

    def episodes(self) -> Mapping[str, list[list[Step]]]:
        whey, vans, lab = f"{VARIABLES}/whey", f"{POOLS}/vans", f"{CONNECTIONS}/lab_db"
        intake, tuesday = runs("milk_intake"), f"{runs('milk_intake')}/tuesday"
        return {
            "read": [
                [*map(get, [f"{VARIABLES}/tank_limit", vans, lab, f"{POOLS}/default_pool", f"{VARIABLES}/currency"])],
                [*map(get, [f"{DAGS}/invoices", f"{DAGS}/cheese_stock", tuesday, f"{runs('invoices')}/may"])],
            ],
            "query": [
                [
                    get(VARIABLES, limit=2, offset=5),
                    get(VARIABLES, offset=20),
                    get(VARIABLES, order_by="-key", limit=4),
                    get(POOLS, order_by="name", limit=2, offset=1),
                    get(CONNECTIONS, order_by="-port"),
                ],
                [
                    get(VARIABLES, variable_key_pattern="tank"),
                    get(VARIABLES, variable_key_pattern="RR", order_by="key"),
                    get(POOLS, pool_name_pattern="la"),
                    get(CONNECTIONS, connection_id_pattern="de", order_by="port"),
                    get(CONNECTIONS, connection_id_pattern="zz"),
                ],
                [
                    get(DAGS, paused="false"),
                    get(DAGS, tags="farm"),
                    get(DAGS, tags="sales", paused="true"),
                    get(DAGS, dag_id_pattern="es", limit=2),
                    get(intake, state="success"),
                ],
            ],
            "error": [
                [
                    *(get(f"{path}/ghost").fails() for path in (VARIABLES, POOLS, CONNECTIONS, DAGS, intake)),
                    get(VARIABLES, order_by="weight").fails(),
                ],
                [
                    post(VARIABLES, variable("van_count", "7")).fails(),
                    post(POOLS, pool("lab", 2, "Twice")).fails(),
                    post(POOLS, pool("churns", "lots", "Churns")).fails(),
                    post(VARIABLES, {"key": "blank"}).fails(),
                    trigger("butter", "first", 3).fails(),
                    get(POOLS),
                ],
            ],
            "crud": [
                [
                    post(VARIABLES, variable("whey", "sold", description="What becomes of it")),
                    get(whey),
                    patch(whey, variable("whey", "fed to pigs", description="Its fate")),
                    get(VARIABLES, variable_key_pattern="he"),
                    delete(whey),
                    get(whey).fails(),
                ],
                [
                    post(POOLS, pool("churns", 3, "Butter churns")),
                    patch(f"{POOLS}/churns", pool("churns", 7, "All churns")),
                    get(f"{POOLS}/churns"),
                    delete(f"{POOLS}/lab"),
                    get(POOLS),
                ],
                [
                    patch(f"{vans}?update_mask=slots", pool("vans", 9, "Not this")),
                    get(vans),
                    get(POOLS, order_by="name"),
                ],
                [
                    post(CONNECTIONS, {**link("shop", "http", 8000), "login": "till"}),
                    patch(lab, link("lab_db", "postgres", 5433)),
                    get(lab),
                    delete(f"{CONNECTIONS}/depot_ftp"),
                    get(CONNECTIONS, order_by="port"),
                ],
                [pause("cheese_stock", False), pause("milk_intake", True), get(DAGS, paused="true"), get(DAGS)],
            ],
            "relation": [
                [
                    trigger("milk_intake", "wednesday", 8, litres=8300),
                    get(f"{intake}/wednesday"),
                    *(get(intake), get(intake, state="queued"), get(runs("invoices"))),
                ],
                [
                    patch(tuesday, {"note": "Tank two was late"}),
                    patch(tuesday, {"state": "failed"}),
                    *(get(tuesday), get(intake, state="failed"), get(intake, state="queued")),
                ],
                [delete(tuesday), get(tuesday).fails(), get(intake), get(f"{runs('invoices')}/monday").fails()],
                [
                    trigger("invoices", "tuesday", 7),
                    patch(f"{runs('invoices')}/tuesday", {"note": "Sent early"}),
                    *(get(tuesday), get(runs("invoices"))),
                ],
            ],
        }
