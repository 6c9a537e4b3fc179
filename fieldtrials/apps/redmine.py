"""Redmine: wrapped bodies, operators in query values, field:desc sorts, offsets, empty answers and journals."""

from collections.abc import Mapping

from ..harness.databases import SQLite
from ..harness.steps import Json, Step, delete, get, post, put
from ..harness.trial import Trial

SETUP = """
Redmine::DefaultData::Loader.load('en')
Setting.rest_api_enabled = '1'
Setting.notified_events = []
Setting.default_issue_start_date_to_creation_date = '0'
admin = User.find_by_login('admin')
admin.update!(must_change_passwd: false)
print admin.api_key
"""
ISSUES, PROJECTS, TIME = "/issues.json", "/projects.json", "/time_entries.json"
# Project, tracker, subject, priority, due date, estimate and status. Status 5 is closed.
WORK = [
    (1, 1, "Gangway sensor sticks", 3, "2031-03-10", 4, 1),
    (1, 2, "Online booking for bikes", 2, "2031-06-01", 24, 2),
    (1, 1, "Ticket printer jams", 2, "2031-02-14", 2, 5),
    (1, 3, "Timetable for winter", 1, "2031-10-20", 6, 1),
    (2, 1, "Crane brake squeals", 4, "2031-01-30", 8, 2),
    (2, 2, "Shore power at berth two", 2, "2031-09-15", 40, 1),
    (2, 3, "Berth plan for the regatta", 3, "2031-07-04", 3, 3),
    (3, 2, "Map of the ticket office", 1, "2031-05-05", 5, 1),
    (3, 1, "Broken link on fares page", 2, "2031-01-12", 1, 5),
    (1, 1, "Horn too quiet", 5, "2031-04-18", 2, 1),
]


def issue(number: int | str) -> str:
    return f"/issues/{number}.json"


def new_issue(project: int | str, tracker: int, subject: str, **members: Json) -> Step:
    return post(ISSUES, {"issue": {"project_id": project, "tracker_id": tracker, "subject": subject, **members}})


def edit(number: int | str, **members: Json) -> Step:
    return put(issue(number), {"issue": members})


def new_project(name: str, identifier: str, **members: Json) -> Step:
    return post(PROJECTS, {"project": {"name": name, "identifier": identifier, **members}})


def new_version(project: str, name: str, **members: Json) -> Step:
    return post(f"/projects/{project}/versions.json", {"version": {"name": name, **members}})


def log_time(number: int | str, hours: float, day: str, comments: str) -> Step:
    entry = {"issue_id": number, "hours": hours, "spent_on": f"2025-{day}", "activity_id": 9, "comments": comments}
    return post(TIME, {"time_entry": entry})


class App(Trial):
    port = 4320

    def install(self) -> None:
        self.apt("redmine", "redmine-sqlite", "ruby-webrick")

    def start(self) -> None:
        site, file = self.scratch / "site", self.scratch / "redmine.db"
        self.run("cp", "-r", "/usr/share/redmine", site)
        for link in ("instances", "Gemfile.lock", "config/database.yml"):
            (site / link).unlink()
        for folder in ("config", "log", "tmp"):
            (site / "instances/default" / folder).mkdir(parents=True)
        for folder in ("config", "instances/default/config"):
            (site / folder / "database.yml").write_text(f"production:\n  adapter: sqlite3\n  database: {file}\n")
        (site / "Gemfile.local").write_text("gem 'webrick'\n")
        self.env.update(
            RAILS_ENV="production", SECRET_KEY_BASE="invented-secret", SCHEMA=str(self.scratch / "schema.rb")
        )
        self.run("bundle", "install", "--local", cwd=site)
        self.run("ruby", "bin/rake", "db:migrate", cwd=site)
        self.credentials = {"X-Redmine-API-Key": self.run("ruby", "bin/rails", "runner", SETUP, cwd=site).split()[-1]}
        self.serve(
            self.port, "ruby", "bin/rails", "server", "-u", "webrick", "-b", "127.0.0.1", "-p", str(self.port), cwd=site
        )
        self.database = SQLite(file)

    def seed(self) -> list[Step]:
        return [
            new_project("Ferry", "ferry", description="The island service"),
            new_project("Harbour", "harbour"),
            new_project("Website", "website", is_public=False),
            new_version("ferry", "Spring refit", due_date="2031-04-30"),
            new_version("ferry", "Autumn refit"),
            new_version("harbour", "Dredging"),
            *(
                new_issue(project, tracker, subject, priority_id=priority, due_date=due, estimated_hours=hours)
                for project, tracker, subject, priority, due, hours, _ in WORK
            ),
            *(edit(number, status_id=row[-1]) for number, row in enumerate(WORK, 1) if row[-1] != 1),
            edit(1, fixed_version_id=1),
            edit(2, fixed_version_id=1, done_ratio=30),
            edit(5, notes="Pads ordered"),
            log_time(1, 1.5, "03-02", "Cleaned contacts"),
            log_time(2, 6, "03-05", "Form design"),
            log_time(5, 2, "03-07", "Inspection"),
            log_time(2, 3.25, "03-11", "Payment step"),
        ]

    def session(self) -> list[Step]:
        return [
            get(PROJECTS),
            get("/trackers.json"),
            get("/issue_statuses.json"),
            get("/enumerations/issue_priorities.json"),
            get(ISSUES),
            get(ISSUES, status_id="*"),
            get(TIME),
            get("/projects/ferry.json"),
            get("/projects/2.json"),
            *(get(f"/projects/{key}/versions.json") for key in ("ferry", "harbour", "website")),
            get("/versions/1.json"),
            get(issue(1)),
            get(issue(3)),
            get(issue(6)),
            get(issue(5), include="journals"),
            get(issue(2), include="journals"),
            get("/time_entries/2.json"),
            get(ISSUES, project_id=1),
            get("/projects/harbour/issues.json"),
            get(ISSUES, tracker_id=2),
            get(ISSUES, status_id="closed"),
            get(ISSUES, status_id=2),
            get(ISSUES, priority_id="3|4"),
            get(ISSUES, tracker_id="!1"),
            get(ISSUES, subject="~berth"),
            get(ISSUES, due_date=">=2031-07-04"),
            get(ISSUES, due_date="<=2031-03-10"),
            get(ISSUES, estimated_hours=">=8"),
            get(ISSUES, fixed_version_id=1),
            get(ISSUES, issue_id="2,7"),
            get(ISSUES, sort="due_date"),
            get(ISSUES, sort="subject:desc"),
            get(ISSUES, sort="priority:desc,id"),
            get(ISSUES, limit=3),
            get(ISSUES, limit=3, offset=3),
            get(PROJECTS, limit=2, offset=1),
            get(TIME, issue_id=2),
            get(TIME, project_id=2),
            new_project("Lifeboat Shed", "lifeboat", description="Slipway and stores"),
            get("/projects/lifeboat.json"),
            get(PROJECTS),
            post(PROJECTS, {"project[name]": "Café", "project[identifier]": "cafe"}).form(),
            get(PROJECTS),
            new_issue(4, 1, "Winch cable frayed", priority_id=4, description="Near the drum"),
            get(issue(11)),
            get(ISSUES),
            new_issue(1, 2, "Quiet lounge", due_date="2031-08-08", estimated_hours=12, fixed_version_id=2),
            get(issue(12)),
            post(ISSUES, {"issue[project_id]": 2, "issue[tracker_id]": 3, "issue[subject]": "Mooring fees"}).form(),
            get("/projects/harbour/issues.json"),
            edit(11, subject="Winch cable replaced", done_ratio=80),
            get(issue(11)),
            edit(11, notes="Tested under load"),
            get(issue(11), include="journals"),
            edit(12, status_id=2, priority_id=3),
            get(issue(12), include="journals"),
            edit(4, status_id=5),
            get(issue(4)),
            get(ISSUES),
            get(ISSUES, status_id="closed"),
            put(issue(8), {"issue[due_date]": "2031-05-20"}).form(),
            get(issue(8)),
            new_version("lifeboat", "Open day", due_date="2031-06-21"),
            get("/projects/lifeboat/versions.json"),
            new_version("website", "Relaunch", description="New look"),
            get("/versions/5.json"),
            put("/versions/1.json", {"version": {"name": "Easter refit"}}),
            get("/versions/1.json"),
            get(issue(1)),
            edit(11, fixed_version_id=4),
            get(ISSUES, fixed_version_id=4),
            log_time(11, 2.5, "04-01", "Splicing"),
            get("/time_entries/5.json"),
            get(issue(11)),
            log_time(6, 1, "04-03", "Survey"),
            get(TIME),
            put("/time_entries/1.json", {"time_entry": {"hours": 2, "comments": "Cleaned and greased"}}),
            get("/time_entries/1.json"),
            get(issue(1)),
            delete("/time_entries/6.json"),
            get("/time_entries/6.json").fails(),
            get(TIME),
            put("/projects/harbour.json", {"project": {"name": "Old Harbour", "description": "Inner basin"}}),
            get("/projects/harbour.json"),
            get(issue(6)),
            delete("/versions/5.json"),
            get("/versions/5.json").fails(),
            get("/projects/website/versions.json"),
            delete(issue(12)),
            get(issue(12)).fails(),
            delete(issue(5)),
            get(ISSUES),
            get(TIME),
            delete("/projects/lifeboat.json"),
            get(PROJECTS),
            get(issue(11)).fails(),
            get("/projects/lifeboat.json").fails(),
            get(issue(400)).fails(),
            edit(401, subject="None").fails(),
            new_issue(1, 1, "").fails(),
            edit(1, subject="").fails(),
            new_project("Second ferry", "ferry").fails(),
            new_project("", "blank").fails(),
            new_version("ferry", "Autumn refit").fails(),
            edit(1, due_date="soon").fails(),
            get(ISSUES, status_id="*"),
        ]

    def episodes(self) -> Mapping[str, list[list[Step]]]:
        return {
            "read": [
                [get(issue(7)), get(issue(10)), get(issue(9)), get("/projects/website.json"), get("/versions/3.json")],
                [
                    get("/time_entries/3.json"),
                    get("/projects/1.json"),
                    get(issue(4), include="journals"),
                    get("/projects/ferry/issues.json"),
                    get(issue(2)),
                ],
            ],
            "query": [
                [
                    get(ISSUES, project_id=2),
                    get(ISSUES, tracker_id=1, status_id="*"),
                    get(ISSUES, priority_id="1|5"),
                    get(ISSUES, status_id=3),
                    get(ISSUES, project_id=3, status_id="closed"),
                    get(ISSUES, tracker_id="!2"),
                ],
                [
                    get(ISSUES, subject="~ticket", status_id="*"),
                    get(ISSUES, due_date=">=2031-06-01"),
                    get(ISSUES, estimated_hours="<=4"),
                    get(ISSUES, issue_id="1,5,8"),
                    get(TIME, project_id=1),
                    get(ISSUES, subject="~submarine"),
                ],
                [
                    get(ISSUES, sort="due_date:desc"),
                    get(ISSUES, sort="subject", limit=4),
                    get(ISSUES, limit=2, offset=5),
                    get(ISSUES, sort="id", status_id="*", offset=7),
                    get(PROJECTS, limit=1),
                    get(TIME, limit=2, offset=1),
                ],
            ],
            "error": [
                [
                    get(issue(88)).fails(),
                    get("/projects/airport.json").fails(),
                    get("/versions/31.json").fails(),
                    get("/time_entries/52.json").fails(),
                    edit(89, done_ratio=10).fails(),
                    delete(issue(90)).fails(),
                ],
                [
                    new_issue(2, 2, "").fails(),
                    new_project("Harbour again", "harbour").fails(),
                    new_project("", "nameless").fails(),
                    new_version("harbour", "Dredging").fails(),
                    edit(6, due_date="tomorrow").fails(),
                    get(issue(6)),
                ],
            ],
            "crud": [
                [
                    new_issue(3, 1, "Search finds nothing", priority_id=3, estimated_hours=2).save(x="/issue/id"),
                    get(issue("${x}")),
                    edit("${x}", subject="Search misses accents", done_ratio=50),
                    get(issue("${x}")),
                    delete(issue("${x}")),
                    get(issue("${x}")).fails(),
                    get(ISSUES, project_id=3),
                ],
                [
                    new_project("Boatyard", "boatyard", description="Repairs"),
                    get("/projects/boatyard.json"),
                    put("/projects/boatyard.json", {"project": {"name": "North Boatyard"}}),
                    get(PROJECTS),
                    delete("/projects/boatyard.json"),
                    get("/projects/boatyard.json").fails(),
                ],
                [
                    edit(10, status_id=5),
                    get(ISSUES, project_id=1),
                    get(ISSUES, status_id="closed"),
                    edit(6, priority_id=4, due_date="2031-02-02"),
                    get(ISSUES, sort="due_date", limit=3),
                    get(issue(6)),
                ],
                [
                    new_version("harbour", "New pontoon", due_date="2031-11-11").save(x="/version/id"),
                    put("/versions/${x}.json", {"version": {"description": "Forty berths"}}),
                    get("/versions/${x}.json"),
                    delete("/versions/3.json"),
                    get("/projects/harbour/versions.json"),
                    get("/versions/3.json").fails(),
                ],
                [
                    log_time(7, 0.75, "05-06", "Phone calls").save(x="/time_entry/id"),
                    put("/time_entries/${x}.json", {"time_entry": {"hours": 1.25}}),
                    get("/time_entries/${x}.json"),
                    delete("/time_entries/2.json"),
                    get(TIME),
                    get(TIME, issue_id=2),
                ],
            ],
            "relation": [
                [
                    new_project("Fuel Dock", "fuel").save(x="/project/id"),
                    new_issue("${x}", 1, "Pump meter drifts").save(y="/issue/id"),
                    log_time("${y}", 3, "06-09", "Calibration"),
                    get("/projects/fuel/issues.json"),
                    get(TIME, project_id="${x}"),
                    delete("/projects/fuel.json"),
                    get(issue("${y}")).fails(),
                ],
                [
                    edit(6, notes="Cable route agreed"),
                    edit(6, done_ratio=20),
                    get(issue(6), include="journals"),
                    log_time(6, 4, "06-12", "Trenching"),
                    get(issue(6)),
                    get(TIME, issue_id=6),
                ],
                [
                    put("/projects/ferry.json", {"project": {"name": "Island Ferry"}}),
                    get(issue(10)),
                    edit(10, fixed_version_id=2),
                    put("/versions/2.json", {"version": {"name": "October refit"}}),
                    get(ISSUES, fixed_version_id=2),
                    get("/time_entries/1.json"),
                ],
                [
                    delete(issue(2)),
                    get(TIME),
                    get(ISSUES, fixed_version_id=1),
                    delete("/projects/website.json"),
                    get(ISSUES, status_id="*"),
                    get(PROJECTS),
                ],
            ],
        }
