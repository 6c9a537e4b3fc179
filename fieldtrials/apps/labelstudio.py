"""Label Studio, a Django REST framework application: page numbers, ordering, counters and nested resources."""

from collections.abc import Mapping

from ..harness.databases import SQLite
from ..harness.steps import Json, Step, delete, get, patch, post
from ..harness.trial import Trial

TOKEN = "invented-token"
PROJECTS, TASKS, ANNOTATIONS, PREDICTIONS = (
    f"/api/{name}/" for name in ("projects", "tasks", "annotations", "predictions")
)
LAYOUT = (
    '<View><Text name="text" value="$text"/><Choices name="mood" toName="text">'
    '<Choice value="good"/><Choice value="bad"/></Choices></View>'
)
SETS = [
    ("Hotel reviews", "From the booking form"),
    ("Support mail", "First messages only"),
    ("Bus survey", ""),
    ("App reviews", "Store comments"),
]
TEXTS = [
    (1, "Quiet room, kind staff"),
    (1, "The lift never came"),
    (1, "Breakfast was cold"),
    (1, "Would stay again"),
    (1, "Thin walls"),
    (2, "My parcel is late"),
    (2, "Thanks for the refund"),
    (2, "Cannot log in"),
    (3, "Always on time"),
]


def verdict(mood: str) -> Json:
    return [{"from_name": "mood", "to_name": "text", "type": "choices", "value": {"choices": [mood]}}]


def project(title: str, description: str, **members: Json) -> Step:
    return post(PROJECTS, {"title": title, "description": description, "label_config": LAYOUT, **members})


def task(within: int | str, text: str) -> Step:
    return post(TASKS, {"project": within, "data": {"text": text}})


def annotate(of: int | str, mood: str, seconds: float) -> Step:
    return post(f"{TASKS}{of}/annotations/", {"result": verdict(mood), "lead_time": seconds})


def predict(of: int | str, mood: str, score: float) -> Step:
    return post(PREDICTIONS, {"task": of, "result": verdict(mood), "score": score, "model_version": "v1"})


class App(Trial):
    port = 4322
    openapi = "/docs/api/schema/?format=json"
    always_volatile = ("created_ago",)

    def install(self) -> None:
        self.pip("label-studio==1.23.2")

    def start(self) -> None:
        self.env.update(
            COLLECT_ANALYTICS="false",
            LATEST_VERSION_CHECK="false",
            SENTRY_DSN="",
            FRONTEND_SENTRY_DSN="",
            FEATURE_FLAGS_OFFLINE="true",
            LABEL_STUDIO_ENABLE_LEGACY_API_TOKEN="true",
            LABEL_STUDIO_BASE_DATA_DIR=str(self.scratch),
            XDG_CONFIG_HOME=str(self.scratch),
            XDG_DATA_HOME=str(self.scratch),
        )
        self.serve(
            self.port,
            self.home / "bin/label-studio",
            "start",
            "--no-browser",
            "--internal-host",
            "127.0.0.1",
            "--port",
            str(self.port),
            "--username",
            "admin@example.test",
            "--password",
            "invented-password",
            "--user-token",
            TOKEN,
        )
        self.credentials = {"Authorization": f"Token {TOKEN}"}
        self.database = SQLite(self.scratch / "label_studio.sqlite3")

    def seed(self) -> list[Step]:
        return [
            *(project(*row) for row in SETS),
            *(task(*row) for row in TEXTS),
            annotate(1, "good", 4.5),
            annotate(2, "bad", 7),
            annotate(6, "bad", 3.25),
            annotate(7, "good", 2),
            predict(1, "good", 0.9),
            predict(3, "bad", 0.6),
            predict(8, "bad", 0.75),
        ]

    def session(self) -> list[Step]:
        return [
            get(PROJECTS),
            *(get(TASKS, project=number) for number in (1, 2, 3, 4)),
            get(PREDICTIONS),
            get(f"{PROJECTS}1/"),
            get(f"{PROJECTS}3/"),
            get(f"{TASKS}1/"),
            get(f"{TASKS}4/"),
            get(f"{TASKS}8/"),
            *(get(f"{TASKS}{number}/annotations/") for number in (1, 2, 4, 6, 7)),
            get(f"{ANNOTATIONS}1/"),
            get(f"{ANNOTATIONS}3/"),
            get(f"{PREDICTIONS}2/"),
            get(PROJECTS, ordering="title"),
            get(PROJECTS, ordering="-title"),
            get(PROJECTS, ordering="id"),
            get(PROJECTS, title="reviews"),
            get(PROJECTS, ids="1,3"),
            get(PROJECTS, page=1, page_size=3),
            get(PROJECTS, page=2, page_size=3),
            get(PROJECTS, include="id,title"),
            get(PROJECTS, include="id,task_number", ordering="title"),
            get(TASKS, project=1, page=1, page_size=2),
            get(TASKS, project=1, page=2, page_size=2),
            get(TASKS, project=2, include="id,data"),
            get(PREDICTIONS, task=1),
            get(PREDICTIONS, project=2),
            project("Café feedback", "Paper cards", color="#AA5500"),
            get(f"{PROJECTS}5/"),
            get(PROJECTS),
            post(PROJECTS, {"title": "Gym comments"}).form(),
            get(f"{PROJECTS}6/"),
            get(TASKS, project=5),
            task(5, "Best scones in town"),
            get(f"{TASKS}10/"),
            task(5, "Trop bruyant"),
            get(TASKS, project=5),
            get(f"{PROJECTS}5/"),
            task(3, "Dirty seats"),
            get(TASKS, project=3),
            annotate(10, "good", 5),
            get(f"{ANNOTATIONS}5/"),
            get(f"{TASKS}10/annotations/"),
            get(f"{TASKS}10/"),
            get(f"{PROJECTS}5/"),
            annotate(3, "bad", 6.5),
            get(TASKS, project=1),
            get(f"{PROJECTS}1/"),
            predict(11, "bad", 0.55),
            get(f"{PREDICTIONS}4/"),
            get(f"{TASKS}11/"),
            predict(4, "good", 0.8),
            get(PREDICTIONS),
            patch(f"{PROJECTS}5/", {"title": "Café cards"}),
            get(f"{PROJECTS}5/"),
            patch(f"{PROJECTS}2/", {"description": "Whole threads", "color": "#0055AA"}),
            get(PROJECTS),
            patch(f"{TASKS}11/", {"data": {"text": "Un peu bruyant"}}),
            get(f"{TASKS}11/"),
            patch(f"{TASKS}5/", {"data": {"text": "Very thin walls"}}),
            get(TASKS, project=1),
            patch(f"{ANNOTATIONS}5/", {"result": verdict("bad")}),
            get(f"{ANNOTATIONS}5/"),
            patch(f"{ANNOTATIONS}2/", {"lead_time": 9}),
            get(f"{TASKS}2/annotations/"),
            patch(f"{PREDICTIONS}4/", {"score": 0.35}),
            get(f"{PREDICTIONS}4/"),
            delete(f"{PREDICTIONS}5/"),
            get(f"{PREDICTIONS}5/").fails(),
            get(PREDICTIONS),
            delete(f"{ANNOTATIONS}6/"),
            get(f"{ANNOTATIONS}6/").fails(),
            get(f"{TASKS}3/annotations/"),
            get(f"{TASKS}3/"),
            delete(f"{TASKS}12/"),
            get(f"{TASKS}12/").fails(),
            get(TASKS, project=3),
            delete(f"{TASKS}1/"),
            get(f"{ANNOTATIONS}1/").fails(),
            get(PREDICTIONS),
            get(f"{PROJECTS}1/"),
            delete(f"{PROJECTS}5/"),
            get(f"{PROJECTS}5/").fails(),
            get(f"{TASKS}10/").fails(),
            get(PROJECTS),
            get(f"{PROJECTS}70/").fails(),
            patch(f"{TASKS}71/", {"data": {"text": "None"}}).fails(),
            delete(f"{PREDICTIONS}72/").fails(),
            project("ab", "Too short").fails(),
            patch(f"{PROJECTS}1/", {"title": "x"}).fails(),
            post(TASKS, {"project": 1}).fails(),
            patch(f"{PREDICTIONS}2/", {"score": "high"}).fails(),
            get(PROJECTS, page=8, page_size=3).fails(),
            get(PROJECTS),
        ]

    def episodes(self) -> Mapping[str, list[list[Step]]]:
        return {
            "read": [
                [
                    get(f"{PROJECTS}2/"),
                    get(f"{PROJECTS}4/"),
                    get(f"{TASKS}5/"),
                    get(f"{ANNOTATIONS}4/"),
                    get(f"{PREDICTIONS}3/"),
                ],
                [
                    get(f"{TASKS}9/"),
                    get(f"{TASKS}8/annotations/"),
                    get(f"{ANNOTATIONS}2/"),
                    get(f"{TASKS}6/"),
                    get(f"{PREDICTIONS}1/"),
                ],
            ],
            "query": [
                [
                    get(PROJECTS, title="su"),
                    get(PROJECTS, ids="2,4"),
                    get(PROJECTS, ordering="-id"),
                    get(PROJECTS, title="reviews", ordering="title"),
                    get(PROJECTS, include="id,description"),
                    get(PROJECTS, title="weather"),
                ],
                [
                    get(PROJECTS, page=1, page_size=2),
                    get(PROJECTS, page=2, page_size=2),
                    get(PROJECTS, page=3, page_size=1),
                    get(TASKS, project=1, page=3, page_size=2),
                    get(TASKS, project=2, page=1, page_size=1),
                    get(TASKS, project=1, page=2, page_size=3),
                ],
                [
                    get(PREDICTIONS, task=3),
                    get(PREDICTIONS, project=1),
                    get(PREDICTIONS, task=9),
                    get(TASKS, project=1, include="id,data"),
                    get(PROJECTS, ids="1,2", include="id,title,task_number"),
                    get(PREDICTIONS, project=3),
                ],
            ],
            "error": [
                [
                    get(f"{PROJECTS}41/").fails(),
                    get(f"{TASKS}42/").fails(),
                    get(f"{ANNOTATIONS}43/").fails(),
                    get(f"{PREDICTIONS}44/").fails(),
                    patch(f"{TASKS}45/", {"data": {"text": "Gone"}}).fails(),
                    delete(f"{PREDICTIONS}46/").fails(),
                ],
                [
                    project("Q", "One letter").fails(),
                    patch(f"{PROJECTS}3/", {"title": "no"}).fails(),
                    post(TASKS, {"project": 2}).fails(),
                    patch(f"{PREDICTIONS}1/", {"score": "low"}).fails(),
                    get(PROJECTS, page=5, page_size=2).fails(),
                    get(f"{PROJECTS}3/"),
                ],
            ],
            "crud": [
                [
                    project("Museum guest book", "Scanned pages").save(x="/id"),
                    get(PROJECTS + "${x}/"),
                    patch(PROJECTS + "${x}/", {"title": "Gallery guest book", "color": "#118844"}),
                    get(PROJECTS, title="guest"),
                    delete(PROJECTS + "${x}/"),
                    get(PROJECTS + "${x}/").fails(),
                    get(PROJECTS, include="id,title"),
                ],
                [
                    task(4, "Crashes on launch").save(x="/id"),
                    get(TASKS + "${x}/"),
                    patch(TASKS + "${x}/", {"data": {"text": "Crashes on exit"}}),
                    get(TASKS, project=4),
                    delete(TASKS + "${x}/"),
                    get(TASKS + "${x}/").fails(),
                    get(TASKS, project=4),
                ],
                [
                    annotate(5, "bad", 3.5).save(x="/id"),
                    get(ANNOTATIONS + "${x}/"),
                    patch(ANNOTATIONS + "${x}/", {"result": verdict("good"), "lead_time": 8}),
                    get(f"{TASKS}5/annotations/"),
                    delete(ANNOTATIONS + "${x}/"),
                    get(f"{TASKS}5/annotations/"),
                ],
                [
                    predict(9, "good", 0.95).save(x="/id"),
                    patch(PREDICTIONS + "${x}/", {"score": 0.5}),
                    get(PREDICTIONS, task=9),
                    delete(f"{PREDICTIONS}1/"),
                    get(PREDICTIONS),
                    get(f"{PREDICTIONS}1/").fails(),
                ],
                [
                    patch(f"{PROJECTS}3/", {"title": "Tram survey"}),
                    patch(f"{PROJECTS}4/", {"description": "Both stores"}),
                    get(PROJECTS, ordering="title", include="id,title,description"),
                    delete(f"{TASKS}4/"),
                    get(TASKS, project=1, include="id,data"),
                    delete(f"{TASKS}4/").fails(),
                ],
            ],
            "relation": [
                [
                    project("Park notes", "From the kiosk").save(x="/id"),
                    task("${x}", "Lovely roses").save(y="/id"),
                    task("${x}", "No benches"),
                    annotate("${y}", "good", 1.5),
                    get(PROJECTS + "${x}/"),
                    get(TASKS, project="${x}"),
                    get(TASKS + "${y}/annotations/"),
                ],
                [
                    delete(f"{PROJECTS}2/"),
                    get(f"{TASKS}7/").fails(),
                    get(f"{ANNOTATIONS}3/").fails(),
                    get(PREDICTIONS),
                    get(PROJECTS),
                    get(f"{TASKS}9/"),
                ],
                [
                    delete(f"{TASKS}6/"),
                    get(f"{ANNOTATIONS}3/").fails(),
                    get(f"{PROJECTS}2/"),
                    delete(f"{ANNOTATIONS}4/"),
                    get(f"{TASKS}7/"),
                    get(TASKS, project=2),
                ],
                [
                    predict(2, "bad", 0.7),
                    get(PREDICTIONS, project=1),
                    get(f"{TASKS}2/"),
                    annotate(9, "good", 2.5),
                    get(f"{PROJECTS}3/"),
                    get(TASKS, project=3),
                ],
            ],
        }
