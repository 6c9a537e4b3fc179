"""Creates, reads, updates, lists and deletes through an application's Python client: scripts.py NAME URL."""

import importlib
import sys
from collections.abc import Callable


def refuses(error: type[Exception], call: Callable[[], object]) -> bool:
    try:
        call()
    except error:
        return True
    return False


def mlflow(url: str) -> None:
    sdk = importlib.import_module("mlflow")
    client = sdk.MlflowClient(url, url)
    experiment = client.create_experiment("tide-tables", tags={"team": "harbour"})
    client.rename_experiment(experiment, "tide-forecasts")
    assert client.get_experiment(experiment).name == "tide-forecasts"
    assert "tide-forecasts" in [found.name for found in client.search_experiments()]

    run = client.create_run(experiment).info.run_id
    client.log_param(run, "window", "12")
    client.log_metric(run, "error", 0.25)
    client.set_tag(run, "buoy", "north")
    client.set_terminated(run)
    read = client.get_run(run)
    assert (read.info.status, read.data.params, read.data.metrics) == ("FINISHED", {"window": "12"}, {"error": 0.25})
    assert read.data.tags["buoy"] == "north"
    assert [found.info.run_id for found in client.search_runs([experiment])] == [run]
    client.delete_run(run)
    assert not client.search_runs([experiment])
    client.delete_experiment(experiment)
    assert "tide-forecasts" not in [found.name for found in client.search_experiments()]


def miniflux(url: str) -> None:
    sdk = importlib.import_module("miniflux")
    client = sdk.Client(url, api_key="any")
    category = client.create_category("Sailing")["id"]
    client.update_category(category, "Rowing")
    assert {found["id"]: found["title"] for found in client.get_categories()}[category] == "Rowing"
    client.update_feed(1, title="River news", category_id=category)
    assert client.get_feed(1)["title"] == "River news"
    assert [feed["id"] for feed in client.get_category_feeds(category)] == [1]
    client.delete_feed(1)
    assert refuses(sdk.ResourceNotFound, lambda: client.get_feed(1))
    client.delete_category(category)
    assert category not in [found["id"] for found in client.get_categories()]


def redmine(url: str) -> None:
    sdk = importlib.import_module("redminelib")
    client = sdk.Redmine(url, key="any")
    projects, issues = client.project, client.issue
    project = projects.create(name="Lighthouse", identifier="lighthouse")
    projects.update(project.id, name="Old lighthouse")
    assert projects.get(project.id).name == "Old lighthouse"
    projects.delete(project.id)
    assert refuses(sdk.exceptions.ResourceNotFoundError, lambda: projects.get(project.id))

    issue = issues.all()[0]
    issues.update(issue.id, subject="Lamp is out", done_ratio=30)
    fetched = issues.get(issue.id)
    fetched.description = "Since the storm"
    fetched.save()
    read = issues.get(issue.id)
    assert (read.subject, read.done_ratio, read.description) == ("Lamp is out", 30, "Since the storm")
    assert issue.id in [found.id for found in issues.filter(project_id=issue.project.id)]
    issues.delete(issue.id)
    assert issue.id not in [found.id for found in issues.all()]


if __name__ == "__main__":
    {"mlflow": mlflow, "miniflux": miniflux, "redmine": redmine}[sys.argv[1]](sys.argv[2])
