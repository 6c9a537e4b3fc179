"""MLflow's interface: no sign-in, some hundreds of lazy scripts, and both REST and GraphQL."""

from collections.abc import Mapping, Sequence

from ..harness.client import HOST
from ..harness.databases import SQLite
from ..harness.steps import Json, Step, get, post
from ..harness.trial import Trial
from .frontend import Act, FrontEnd, click, fill, goto, reload

API = "/ajax-api/2.0/mlflow"
EXPERIMENTS = ["tide-tables", "moth-counts", "ferry-delays", "bread-prices", "lamp-failures"]
MODELS = {"tide-model": "Predicts high water", "moth-finder": "Counts moths in a trap", "ferry-clock": "Minutes late"}


class Server(Trial):
    port = 4350

    def install(self) -> None:
        self.pip("mlflow==3.10.1")

    def start(self) -> None:
        self.env.update(MLFLOW_DISABLE_TELEMETRY="true", MLFLOW_SERVER_ENABLE_JOB_EXECUTION="false")
        self.serve(
            *(self.port, self.home / "bin/mlflow", "server", "--workers=1", f"--host={HOST}", f"--port={self.port}"),
            f"--backend-store-uri=sqlite:///{self.scratch}/mlflow.db",
        )
        self.send(get(f"{API}/experiments/search", max_results=1))
        self.database = SQLite(self.scratch / "mlflow.db")

    def seed(self) -> list[Step]:
        return [
            *(post(f"{API}/experiments/create", {"name": name}) for name in EXPERIMENTS),
            *(post(f"{API}/registered-models/create", {"name": n, "description": d}) for n, d in MODELS.items()),
        ]

    def session(self) -> list[Step]:
        return []

    def episodes(self) -> Mapping[str, list[list[Step]]]:
        return {}


DIALOG = "[role=dialog]:visible"


def button(text: str) -> Act:
    return click(f"main button:has-text('{text}')")


def confirm(text: str) -> Act:
    return click(f"{DIALOG} button:has-text('{text}')")


def create(opener: str, name: str) -> list[Act]:
    return [button(opener), fill(f"{DIALOG} input", name), confirm("Create")]


def describe(text: str) -> list[Act]:
    return [click("[data-testid=descriptionEditButton]"), fill("textarea", text), button("Save")]


def remove(experiment: str) -> list[Act]:
    return [click(f"[role=row]:has-text('{experiment}') input"), button("Delete"), confirm("Delete")]


def search(text: str) -> Act:
    return fill("main input:not([type=checkbox])", text, "Enter")


EXPERIMENT_LIST, MODEL_LIST = goto("/#/experiments"), goto("/#/models")
REMOVE_MODEL = [
    click("[data-testid=overflow-menu-trigger]"),
    click("[role=menuitem]:has-text('Delete')"),
    confirm("Delete"),
]
BY_NAME = click("[role=columnheader] [role=button]:has-text('Name')")
DISMISS = click(f"{DIALOG} button[aria-label=Close]")


class MLflow(FrontEnd):
    name, home, trial = "mlflow", "/#/experiments", Server
    volatile_members = ("creation_time", "last_update_time", "creation_timestamp", "last_updated_timestamp")

    def tour(self) -> Sequence[Act]:
        return [
            *(search("tide"), search(""), BY_NAME),
            *(*create("Create", "gull-paths"), EXPERIMENT_LIST, *remove("gull-paths")),
            *(MODEL_LIST, DISMISS, search("moth"), search("")),
            *(click("a:has-text('tide-model')"), *describe("Predicts low water too"), MODEL_LIST),
            *(*create("Create Model", "gull-spotter"), *REMOVE_MODEL),
        ]

    def session(self) -> Sequence[Act]:
        return [
            *(search("prices"), search(""), BY_NAME, BY_NAME),
            *(*remove("ferry-delays"), reload, MODEL_LIST, DISMISS, search("clock")),
            *(goto("/#/models/moth-finder"), *describe("Counts beetles too"), reload, MODEL_LIST),
            *(*create("Create Model", "lamp-watcher"), MODEL_LIST),
        ]

    def data(self) -> list[Step]:
        return [
            get(f"{API}/experiments/search", max_results=25, order_by="name ASC"),
            get(f"{API}/registered-models/search", max_results=25, order_by="name ASC"),
        ]

    def create(self, name: str) -> Sequence[Act]:
        return create("Create", name)

    def listing(self) -> Sequence[Act]:
        return [EXPERIMENT_LIST]

    def do(self, tool: str, body: Json, row: Json) -> Sequence[Act]:
        model = [goto(f"/#/models/{row['name']}"), DISMISS]
        if "experiments_delete" in tool and row["name"] != "Default":
            return remove(row["name"])
        if "registered_models_delete" in tool:
            return [*model, *REMOVE_MODEL]
        if "registered_models_update" in tool and "description" in body:
            return [*model, *describe(body["description"])]
        return []
