"""Prefect server: reads by POST with filter objects, counts, upserts by name and state changes."""

from collections.abc import Mapping

from ..harness.databases import SQLite
from ..harness.steps import Json, Step, delete, get, patch, post
from ..harness.trial import Trial

FLOWS, RUNS, DEPLOYMENTS, VARIABLES = (f"/api/{name}/" for name in ("flows", "flow_runs", "deployments", "variables"))
PIPELINES = [
    ("ingest", "ingest-orders", ["etl", "hourly"]),
    ("report", "weekly-report", ["finance"]),
    ("backup", "backup-ledger", ["ops", "finance"]),
    ("train", "train-ranker", ["ml"]),
    ("clean", "clean-staging", ["etl", "ops"]),
    ("idle", "archive-logs", []),
]
HISTORY = [
    ("amber", "ingest", "COMPLETED", ["prod"]),
    ("birch", "ingest", "FAILED", ["prod", "retry"]),
    ("cedar", "report", "COMPLETED", ["prod"]),
    ("dune", "backup", "PENDING", []),
    ("ember", "train", "CANCELLED", ["dev"]),
    ("fjord", "ingest", "PENDING", ["dev"]),
    ("grove", "clean", "FAILED", ["dev", "retry"]),
    ("heath", "train", "COMPLETED", ["prod"]),
]
SETTINGS: list[tuple[str, Json, list[str]]] = [
    ("region", "north", ["infra"]),
    ("batch_size", 500, ["etl", "tuning"]),
    ("dry_run", False, ["etl"]),
    ("report_title", "Weekly figures", ["finance"]),
    ("retry_limit", 3, ["tuning"]),
]
ABSENT = "00000000-0000-4000-8000-0000000000"


def search(resource: str, **body: Json) -> Step:
    return post(f"{resource}filter", body)


def count(resource: str, **body: Json) -> Step:
    return post(f"{resource}count", body)


def flow(name: str, tags: list[str]) -> Step:
    return post(FLOWS, {"name": name, "tags": tags})


def run(name: str, of: str, state: str, tags: list[str]) -> Step:
    return post(RUNS, {"name": name, "flow_id": f"${{{of}}}", "tags": tags, "state": {"type": state}})


def deployment(name: str, of: str, **members: Json) -> Step:
    return post(DEPLOYMENTS, {"name": name, "flow_id": f"${{{of}}}", **members})


def variable(name: str, value: Json, tags: list[str]) -> Step:
    return post(VARIABLES, {"name": name, "value": value, "tags": tags})


def set_state(of: str, state: str, message: str) -> Step:
    return post(f"{RUNS}${{{of}}}/set_state", {"state": {"type": state, "message": message}, "force": True})


def in_state(*types: str) -> Json:
    return {"state": {"type": {"any_": list(types)}}}


def with_id(key: str) -> Json:
    return {"id": {"any_": [f"${{{key}}}"]}}


def tagged(*tags: str) -> Json:
    return {"tags": {"all_": list(tags)}}


def like(text: str) -> Json:
    return {"name": {"like_": text}}


class App(Trial):
    port = 4314
    openapi = "/api/openapi.json"
    api_root = "/api"
    shows_pages = False

    def install(self) -> None:
        self.pip("prefect==3.9.1")

    def start(self) -> None:
        self.env.update(
            PREFECT_HOME=str(self.scratch),
            PREFECT_SERVER_ANALYTICS_ENABLED="false",
            PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY="false",
            PREFECT_UI_API_URL=f"http://127.0.0.1:{self.port}/api",
            PREFECT_SERVER_UI_ENABLED=str(self.shows_pages),
        )
        self.serve(
            self.port,
            self.home / "bin/prefect",
            "server",
            "start",
            "--no-services",
            "--host",
            "127.0.0.1",
            "--port",
            str(self.port),
        )
        self.send(get("/api/health"))
        self.database = SQLite(self.scratch / "prefect.db")

    def seed(self) -> list[Step]:
        return [
            *(flow(name, tags).save(**{key: "/id"}) for key, name, tags in PIPELINES),
            *(run(*row).save(**{row[0]: "/id"}) for row in HISTORY),
            *(variable(*row).save(**{row[0]: "/id"}) for row in SETTINGS),
            deployment("hourly", "ingest", tags=["prod"], description="Pulls new orders").save(hourly="/id"),
            deployment("backfill", "ingest", tags=["dev"], paused=True).save(backfill="/id"),
            deployment("monday", "report", tags=["prod"], version="2").save(monday="/id"),
            deployment("nightly", "backup", tags=["prod", "ops"]).save(nightly="/id"),
        ]

    def session(self) -> list[Step]:
        return [
            get("/api/health"),
            search(FLOWS),
            count(FLOWS),
            search(RUNS, sort="NAME_ASC"),
            count(RUNS),
            search(DEPLOYMENTS),
            count(DEPLOYMENTS),
            search(VARIABLES),
            count(VARIABLES),
            get(FLOWS + "${ingest}"),
            get(FLOWS + "${train}"),
            get(FLOWS + "name/weekly-report"),
            get(RUNS + "${amber}"),
            get(RUNS + "${dune}"),
            get(DEPLOYMENTS + "${hourly}"),
            get(DEPLOYMENTS + "name/weekly-report/monday"),
            get(VARIABLES + "${region}"),
            get(VARIABLES + "name/batch_size"),
            search(FLOWS, sort="NAME_DESC"),
            search(FLOWS, sort="CREATED_DESC", limit=3),
            search(FLOWS, sort="NAME_ASC", limit=2, offset=2),
            search(FLOWS, flows=tagged("etl")),
            search(FLOWS, flows=like("re")),
            search(FLOWS, flows={"name": {"any_": ["train-ranker", "archive-logs"]}}),
            count(FLOWS, flows=tagged("finance")),
            post(f"{FLOWS}paginate", {"page": 1, "limit": 4}),
            post(f"{FLOWS}paginate", {"page": 2, "limit": 4}),
            search(RUNS, flow_runs=in_state("FAILED"), sort="NAME_ASC"),
            search(RUNS, flow_runs=in_state("PENDING", "CANCELLED"), sort="NAME_DESC"),
            search(RUNS, flows=with_id("ingest"), sort="NAME_ASC"),
            search(RUNS, flow_runs=tagged("dev", "retry"), sort="NAME_ASC"),
            search(RUNS, sort="NAME_DESC", limit=3, offset=1),
            count(RUNS, flow_runs=in_state("COMPLETED")),
            count(RUNS, flows=with_id("train")),
            search(DEPLOYMENTS, flows=with_id("ingest")),
            search(DEPLOYMENTS, deployments=tagged("prod"), sort="NAME_DESC"),
            search(VARIABLES, variables=like("re")),
            search(VARIABLES, variables=tagged("tuning"), sort="NAME_DESC"),
            flow("sync-stock", ["etl"]).save(f="/id"),
            get(FLOWS + "${f}"),
            search(FLOWS),
            flow("résumé-mailer", []).save(g="/id"),
            count(FLOWS),
            flow("sync-stock", ["other"]),
            count(FLOWS),
            patch(FLOWS + "${f}", {"tags": ["etl", "daily"]}),
            get(FLOWS + "${f}"),
            patch(FLOWS + "${idle}", {"tags": ["ops"]}),
            search(FLOWS, flows=tagged("ops")),
            run("islet", "f", "PENDING", ["dev"]).save(r="/id"),
            get(RUNS + "${r}"),
            run("juniper", "report", "PENDING", []).save(s="/id"),
            search(RUNS, sort="NAME_ASC"),
            patch(RUNS + "${r}", {"name": "islet-2", "tags": ["prod"]}),
            get(RUNS + "${r}"),
            set_state("r", "COMPLETED", "All rows copied"),
            get(RUNS + "${r}"),
            set_state("dune", "FAILED", "Disk full"),
            get(RUNS + "${dune}"),
            count(RUNS, flow_runs=in_state("FAILED")),
            patch(RUNS + "${cedar}", {"name": "cedar-final"}),
            get(RUNS + "${cedar}"),
            delete(RUNS + "${s}"),
            get(RUNS + "${s}").fails(),
            count(RUNS),
            deployment("daily", "f", tags=["prod"], description="Stock levels").save(d="/id"),
            get(DEPLOYMENTS + "${d}"),
            deployment("trial", "g", version="1", paused=True).save(e="/id"),
            search(DEPLOYMENTS),
            deployment("daily", "f", tags=["dev"], description="Stock levels, again"),
            count(DEPLOYMENTS),
            patch(DEPLOYMENTS + "${d}", {"description": "Warehouse stock", "version": "3"}),
            get(DEPLOYMENTS + "${d}"),
            patch(DEPLOYMENTS + "${monday}", {"paused": True}),
            get(DEPLOYMENTS + "${monday}"),
            delete(DEPLOYMENTS + "${backfill}"),
            get(DEPLOYMENTS + "${backfill}").fails(),
            search(DEPLOYMENTS),
            variable("timeout", 30, ["tuning"]).save(v="/id"),
            get(VARIABLES + "${v}"),
            variable("greeting", "Grüß Gott", []).save(w="/id"),
            search(VARIABLES),
            patch(VARIABLES + "${v}", {"value": 45}),
            get(VARIABLES + "name/timeout"),
            patch(VARIABLES + "name/region", {"name": "zone", "tags": ["infra", "ops"]}),
            get(VARIABLES + "name/zone"),
            get(VARIABLES + "name/region").fails(),
            delete(VARIABLES + "${w}"),
            delete(VARIABLES + "name/dry_run"),
            search(VARIABLES),
            count(VARIABLES),
            delete(FLOWS + "${f}"),
            get(FLOWS + "${f}").fails(),
            search(FLOWS),
            search(RUNS, sort="NAME_ASC"),
            search(DEPLOYMENTS),
            get(f"{RUNS}{ABSENT}01").fails(),
            get(FLOWS + "name/unknown").fails(),
            delete(f"{FLOWS}{ABSENT}02").fails(),
            get(f"{VARIABLES}{ABSENT}03").fails(),
            post(FLOWS, {"tags": ["x"]}).fails(),
            post(RUNS, {"name": "orphan"}).fails(),
            variable("batch_size", 1, []).fails(),
            search(FLOWS, sort="SIZE_ASC").fails(),
            search(FLOWS, limit=900).fails(),
        ]

    def episodes(self) -> Mapping[str, list[list[Step]]]:
        return {
            "read": [
                [
                    get(FLOWS + "${backup}"),
                    get(FLOWS + "name/clean-staging"),
                    get(RUNS + "${birch}"),
                    get(RUNS + "${heath}"),
                    get(VARIABLES + "${retry_limit}"),
                ],
                [
                    get(DEPLOYMENTS + "${nightly}"),
                    get(DEPLOYMENTS + "name/ingest-orders/backfill"),
                    get(VARIABLES + "name/report_title"),
                    count(RUNS),
                    get(FLOWS + "${idle}"),
                ],
            ],
            "query": [
                [
                    search(FLOWS, flows=tagged("ops")),
                    search(FLOWS, flows=like("ing"), sort="NAME_DESC"),
                    search(FLOWS, flows={"name": {"any_": ["backup-ledger"]}}),
                    search(FLOWS, sort="NAME_DESC", limit=3, offset=1),
                    count(FLOWS, flows=tagged("etl", "ops")),
                    post(f"{FLOWS}paginate", {"page": 3, "limit": 2}),
                ],
                [
                    search(RUNS, flow_runs=in_state("COMPLETED"), sort="NAME_DESC"),
                    count(RUNS, flow_runs=in_state("FAILED", "PENDING")),
                    search(RUNS, flows=with_id("train"), sort="NAME_ASC"),
                    search(RUNS, flow_runs=tagged("prod"), sort="NAME_ASC", limit=2),
                    search(RUNS, flows=with_id("ingest"), flow_runs=in_state("FAILED"), sort="NAME_ASC"),
                    count(RUNS, flows=with_id("idle")),
                ],
                [
                    search(VARIABLES, variables=like("size")),
                    search(VARIABLES, variables=tagged("etl")),
                    search(VARIABLES, sort="NAME_DESC", limit=2),
                    search(DEPLOYMENTS, flows=with_id("backup")),
                    search(DEPLOYMENTS, deployments=tagged("dev")),
                    search(DEPLOYMENTS, sort="NAME_DESC", offset=1, limit=2),
                ],
            ],
            "error": [
                [
                    get(f"{FLOWS}{ABSENT}11").fails(),
                    get(f"{RUNS}{ABSENT}12").fails(),
                    get(f"{DEPLOYMENTS}{ABSENT}13").fails(),
                    get(FLOWS + "name/export-all").fails(),
                    get(VARIABLES + "name/colour").fails(),
                    delete(f"{FLOWS}{ABSENT}14").fails(),
                ],
                [
                    post(FLOWS, {"tags": ["etl", "new"]}).fails(),
                    post(RUNS, {"name": "stray"}).fails(),
                    variable("region", "south", []).fails(),
                    search(FLOWS, sort="AGE_DESC").fails(),
                    search(FLOWS, limit=500).fails(),
                    count(VARIABLES),
                ],
            ],
            "crud": [
                [
                    flow("export-invoices", ["finance"]).save(x="/id"),
                    get(FLOWS + "name/export-invoices"),
                    patch(FLOWS + "${x}", {"tags": ["finance", "monthly"]}),
                    search(FLOWS, flows=tagged("finance")),
                    delete(FLOWS + "${x}"),
                    get(FLOWS + "${x}").fails(),
                    count(FLOWS),
                ],
                [
                    variable("currency", "EUR", ["finance"]).save(x="/id"),
                    variable("currency", "NOK", []).fails(),
                    patch(VARIABLES + "${x}", {"value": "SEK"}),
                    get(VARIABLES + "name/currency"),
                    delete(VARIABLES + "name/currency"),
                    get(VARIABLES + "${x}").fails(),
                    search(VARIABLES),
                ],
                [
                    run("kelp", "clean", "PENDING", ["dev"]).save(x="/id"),
                    patch(RUNS + "${x}", {"name": "kelp-b"}),
                    get(RUNS + "${x}"),
                    set_state("x", "FAILED", "Timed out"),
                    count(RUNS, flow_runs=in_state("FAILED")),
                    delete(RUNS + "${x}"),
                    count(RUNS),
                ],
                [
                    flow("train-ranker", ["gpu"]),
                    count(FLOWS),
                    patch(VARIABLES + "name/retry_limit", {"name": "max_retries"}),
                    get(VARIABLES + "${retry_limit}"),
                    get(VARIABLES + "name/retry_limit").fails(),
                    search(VARIABLES, variables=tagged("tuning")),
                ],
                [
                    deployment("weekend", "train", tags=["dev"], description="Long job").save(x="/id"),
                    patch(DEPLOYMENTS + "${x}", {"version": "7"}),
                    get(DEPLOYMENTS + "name/train-ranker/weekend"),
                    deployment("weekend", "train", tags=["prod"], description="Longer job"),
                    delete(DEPLOYMENTS + "${hourly}"),
                    search(DEPLOYMENTS),
                ],
            ],
            "relation": [
                [
                    flow("resize-images", ["media"]).save(x="/id"),
                    run("lagoon", "x", "PENDING", []).save(y="/id"),
                    run("marsh", "x", "PENDING", ["prod"]).save(z="/id"),
                    count(RUNS, flows=with_id("x")),
                    search(RUNS, flows=with_id("x"), sort="NAME_DESC"),
                    delete(FLOWS + "${x}"),
                    get(RUNS + "${y}").fails(),
                ],
                [
                    delete(FLOWS + "${ingest}"),
                    count(RUNS),
                    search(DEPLOYMENTS),
                    get(RUNS + "${amber}").fails(),
                    search(RUNS, flow_runs=in_state("FAILED"), sort="NAME_ASC"),
                    search(FLOWS, flows=tagged("etl")),
                ],
                [
                    set_state("fjord", "COMPLETED", "Caught up"),
                    get(RUNS + "${fjord}"),
                    count(RUNS, flows=with_id("ingest"), flow_runs=in_state("COMPLETED")),
                    delete(RUNS + "${birch}"),
                    count(RUNS, flows=with_id("ingest")),
                    search(RUNS, flow_runs=in_state("PENDING"), sort="NAME_ASC"),
                ],
                [
                    deployment("hourly", "clean", tags=["ops"]).save(x="/id"),
                    search(DEPLOYMENTS, flows=with_id("clean")),
                    get(DEPLOYMENTS + "name/ingest-orders/hourly"),
                    patch(DEPLOYMENTS + "${nightly}", {"paused": True}),
                    search(DEPLOYMENTS, deployments=tagged("ops")),
                    count(DEPLOYMENTS),
                ],
            ],
        }
