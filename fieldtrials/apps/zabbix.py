"""Zabbix's JSON-RPC API: one route, errors under status 200, maps keyed by id, selected members and nested writes."""

import gzip
from collections.abc import Mapping
from pathlib import Path

from ..harness.client import Reply
from ..harness.databases import MariaDB
from ..harness.steps import Json, Step, post
from ..harness.trial import Trial

CONFIG = """<?php
$DB = ['TYPE' => 'MYSQL', 'SERVER' => '127.0.0.1', 'PORT' => '{port}', 'DATABASE' => 'trial', 'USER' => 'trial',
       'PASSWORD' => '', 'DOUBLE_IEEE754' => true];
"""
ENDPOINT = "/api_jsonrpc.php"
HOST_FIELDS = ["hostid", "host", "name", "status", "description"]
ITEM_FIELDS = ["itemid", "hostid", "name", "key_", "value_type", "units", "status"]
MACHINES = [
    ("web1", "web-01", "Shop front A", ["web"], "prod", 0),
    ("web2", "web-02", "Shop front B", ["web"], "prod", 0),
    ("db1", "db-01", "Orders database", ["data"], "prod", 0),
    ("db2", "db-02", "Reports database", ["data", "lab"], "test", 1),
    ("edge1", "edge-01", "Border router", ["net"], "prod", 0),
    ("ci1", "ci-01", "Build runner", ["lab"], "test", 0),
    ("cache1", "cache-01", "Shop cache", ["web", "data"], "prod", 1),
]
METRICS = [
    ("hits", "web1", "Requests", "http.requests", "rps"),
    ("errors", "web1", "Errors", "http.errors", ""),
    ("hits2", "web2", "Requests", "http.requests", "rps"),
    ("disk", "db1", "Disk used", "disk.used", "B"),
    ("locks", "db1", "Waiting locks", "db.locks", ""),
    ("traffic", "edge1", "Traffic in", "net.in", "bps"),
    ("jobs", "ci1", "Queued jobs", "ci.queue", ""),
]
GROUPS = {"web": "Web servers", "data": "Data stores", "net": "Network gear", "lab": "Lab", "spare": "Spare parts"}


def call(method: str, params: Json) -> Step:
    return post(ENDPOINT, {"jsonrpc": "2.0", "method": method, "params": params, "auth": "${token}"})


def numbered(steps: list[Step]) -> list[Step]:
    """Gives the requests the rising ids that a JSON-RPC client would."""
    for number, step in enumerate(steps, 1):
        step.body["id"] = number
    return steps


def ids(*keys: str) -> list[str]:
    return [f"${{{key}}}" for key in keys]


def groups(**params: Json) -> Step:
    return call("hostgroup.get", {"output": "extend", **params})


def hosts(**params: Json) -> Step:
    return call("host.get", {"output": HOST_FIELDS, "sortfield": "hostid", **params})


def items(**params: Json) -> Step:
    return call("item.get", {"output": ITEM_FIELDS, "sortfield": "itemid", **params})


def macros(**params: Json) -> Step:
    return call("usermacro.get", {"output": "extend", "sortfield": "macro", **params})


def members_of(*keys: str) -> list[Json]:
    return [{"groupid": key} for key in ids(*keys)]


def new_group(key: str, name: str) -> Step:
    return call("hostgroup.create", {"name": name}).save(**{key: "/result/groupids/0"})


def new_host(key: str, host: str, name: str, within: list[str], stage: str, status: int, **more: Json) -> Step:
    params = {
        "host": host,
        "name": name,
        "groups": members_of(*within),
        "status": status,
        "tags": [{"tag": "stage", "value": stage}],
        **more,
    }
    return call("host.create", params).save(**{key: "/result/hostids/0"})


def new_item(key: str, on: str, name: str, item_key: str, units: str) -> Step:
    params = {"hostid": f"${{{on}}}", "name": name, "key_": item_key, "type": 2, "value_type": 3, "units": units}
    return call("item.create", params).save(**{key: "/result/itemids/0"})


def new_macro(key: str, on: str, name: str, value: str) -> Step:
    params = {"hostid": f"${{{on}}}", "macro": f"{{${name}}}", "value": value}
    return call("usermacro.create", params).save(**{key: "/result/hostmacroids/0"})


class App(Trial):
    port = 4318

    def install(self) -> None:
        self.apt("zabbix-frontend-php", "zabbix-server-mysql", "php-cli", "php-mysql", "mariadb-server")

    def start(self) -> None:
        self.database = database = MariaDB(self)
        for part in ("schema", "images", "data"):
            database.execute(
                gzip.decompress(Path(f"/usr/share/zabbix-server-mysql/{part}.sql.gz").read_bytes()).decode()
            )
        site, config = self.scratch / "site", self.scratch / "zabbix.conf.php"
        self.run("cp", "-r", "/usr/share/zabbix", site)
        config.write_text(CONFIG.format(port=database.port))
        loader = site / "include/classes/core/CConfigFile.php"
        loader.write_text(loader.read_text().replace("/etc/zabbix/zabbix.conf.php", str(config)))
        self.serve(
            self.port,
            "php",
            "-d",
            "opcache.enable_cli=1",
            "-d",
            "max_execution_time=0",
            "-d",
            "memory_limit=2G",
            "-S",
            f"127.0.0.1:{self.port}",
            cwd=site,
        )
        self.remove_samples()

    def login(self) -> Step:
        return post(
            ENDPOINT,
            {"jsonrpc": "2.0", "method": "user.login", "params": {"username": "Admin", "password": "zabbix"}, "id": 1},
        )

    def remove_samples(self) -> None:
        """Deletes the host, templates and groups that Zabbix ships with."""
        session = {"token": self.send(self.login()).body["result"]}

        def result(method: str, params: Json) -> Json:
            reply = self.send(numbered([call(method, params)])[0].bind(session))
            if self.rejected(reply):
                raise RuntimeError(f"{method}: {reply.body}")
            return reply.body["result"]

        for kind in ("action", "host", "template", "hostgroup"):
            found = result(f"{kind}.get", {"output": "extend", "preservekeys": True})
            result(f"{kind}.delete", [key for key, row in found.items() if row.get("internal") != "1"])

    def rejected(self, reply: Reply) -> bool:
        return reply.status != 200 or "error" in reply.body

    def seed(self) -> list[Step]:
        return numbered(
            [
                self.login().save(token="/result"),
                *(new_group(key, name) for key, name in GROUPS.items()),
                *(new_host(*row) for row in MACHINES),
                *(new_item(*row) for row in METRICS),
                new_macro("port", "web1", "PORT", "8443"),
                new_macro("pool", "db1", "POOL", "40"),
                new_macro("lag", "db2", "MAX_LAG", "90"),
            ]
        )

    def session(self) -> list[Step]:
        return numbered(
            [
                groups(),
                hosts(),
                items(),
                macros(),
                hosts(selectGroups=["groupid", "name"], selectTags="extend"),
                hosts(hostids=ids("web1")),
                hosts(hostids=ids("db1", "edge1")),
                groups(groupids=ids("data")),
                items(itemids=ids("disk")),
                hosts(groupids=ids("web")),
                hosts(groupids=ids("lab", "net")),
                groups(hostids=ids("db2")),
                items(hostids=ids("web1")),
                items(groupids=ids("data")),
                macros(hostids=ids("db1")),
                hosts(filter={"status": "1"}),
                hosts(filter={"host": ["ci-01", "web-02"]}),
                hosts(search={"name": "shop"}),
                items(search={"key_": "http"}),
                items(filter={"units": "B"}),
                groups(search={"name": "ar"}),
                groups(filter={"name": "Lab"}),
                hosts(tags=[{"tag": "stage", "value": "test"}]),
                hosts(sortfield="name"),
                hosts(sortfield="host", sortorder="DESC"),
                hosts(sortfield="name", limit=3),
                groups(sortfield="name", sortorder="DESC"),
                items(sortfield="key_", hostids=ids("db1", "ci1")),
                hosts(output=["hostid", "host"]),
                items(output=["itemid", "name"], limit=2),
                hosts(preservekeys=True),
                groups(preservekeys=True),
                items(preservekeys=True, hostids=ids("db1")),
                call("host.get", {"countOutput": True}),
                call("item.get", {"countOutput": True, "hostids": ids("web1")}),
                groups(selectHosts=["hostid", "host"]),
                hosts(hostids=ids("db1"), selectItems=["itemid", "name"], selectMacros=["macro", "value"]),
                hosts(selectItems="count"),
                items(itemids=ids("traffic"), selectHosts=["hostid", "name"]),
                new_group("g", "Mail relays"),
                groups(),
                new_group("h", "Büro printers"),
                groups(groupids=ids("h")),
                new_host("a", "mail-01", "Outbound mail", ["g"], "prod", 0),
                hosts(hostids=ids("a"), selectGroups=["groupid", "name"], selectTags="extend"),
                hosts(),
                new_host(
                    "b",
                    "print-01",
                    "Hall printer",
                    ["h", "lab"],
                    "test",
                    1,
                    description="Second floor",
                    macros=[{"macro": "{$TRAY}", "value": "A4"}],
                ),
                hosts(groupids=ids("lab")),
                macros(hostids=ids("b")),
                groups(selectHosts=["hostid", "host"]),
                call("host.get", {"countOutput": True}),
                new_item("i", "a", "Queue length", "mail.queue", ""),
                items(itemids=ids("i")),
                new_item("j", "db2", "Replica lag", "db.lag", "s"),
                items(),
                hosts(selectItems="count"),
                new_macro("m", "a", "RELAY", "primary"),
                macros(),
                new_macro("n", "ci1", "WORKERS", "4"),
                macros(hostids=ids("ci1")),
                call("host.update", {"hostid": "${a}", "name": "Mail gateway", "description": "Sends receipts"}),
                hosts(hostids=ids("a")),
                call("host.update", {"hostid": "${web2}", "status": 1}),
                hosts(filter={"status": "1"}),
                call("host.update", {"hostid": "${ci1}", "groups": members_of("spare", "net")}),
                hosts(groupids=ids("net")),
                hosts(hostids=ids("ci1"), selectGroups=["groupid", "name"]),
                call("host.update", {"hostid": "${db2}", "tags": [{"tag": "stage", "value": "prod"}]}),
                hosts(hostids=ids("db2"), selectTags="extend"),
                call("hostgroup.update", {"groupid": "${g}", "name": "Mail"}),
                groups(),
                hosts(hostids=ids("a"), selectGroups=["groupid", "name"]),
                call("item.update", {"itemid": "${i}", "name": "Deferred mail", "units": "msg"}),
                items(hostids=ids("a")),
                call("item.update", {"itemid": "${locks}", "status": 1}),
                items(filter={"status": "1"}),
                call("usermacro.update", {"hostmacroid": "${pool}", "value": "60"}),
                macros(hostids=ids("db1")),
                call("usermacro.delete", ids("n")),
                macros(),
                call("item.delete", ids("j", "errors")),
                items(),
                items(itemids=ids("j")),
                call("host.delete", ids("a")),
                hosts(),
                items(),
                macros(),
                hosts(hostids=ids("a")),
                call("hostgroup.delete", ids("g")),
                groups(),
                call("host.delete", ids("edge1")),
                items(),
                hosts(groupids=ids("net")),
                new_group("x", "Lab").fails(),
                new_host("x", "db-01", "Copy", ["data"], "test", 0).fails(),
                call("host.create", {"host": "lonely-01"}).fails(),
                call("hostgroup.create", {}).fails(),
                new_item("x", "db1", "Disk again", "disk.used", "B").fails(),
                call("host.update", {"hostid": "99999", "status": 1}).fails(),
                call("host.delete", ["99998"]).fails(),
                call("item.delete", ["99997"]).fails(),
                call("hostgroup.delete", ids("web")).fails(),
                hosts(sortfield="colour").fails(),
                hosts(),
                groups(),
            ]
        )

    def episodes(self) -> Mapping[str, list[list[Step]]]:
        kinds = {
            "read": [
                [
                    hosts(hostids=ids("cache1")),
                    groups(groupids=ids("net")),
                    items(itemids=ids("jobs")),
                    macros(hostids=ids("web1")),
                    hosts(hostids=ids("db2"), selectGroups=["groupid", "name"], selectTags="extend"),
                ],
                [
                    hosts(hostids=ids("web1"), selectItems=["itemid", "name"], selectMacros=["macro", "value"]),
                    groups(hostids=ids("cache1")),
                    items(itemids=ids("locks"), selectHosts=["hostid", "name"]),
                    groups(groupids=ids("lab"), selectHosts=["hostid", "host"]),
                    hosts(hostids=["424242"]),
                ],
            ],
            "query": [
                [
                    hosts(groupids=ids("data")),
                    hosts(filter={"status": "0"}),
                    hosts(search={"name": "database"}),
                    hosts(filter={"host": ["edge-01"]}),
                    hosts(tags=[{"tag": "stage", "value": "prod"}]),
                    hosts(groupids=ids("web"), filter={"status": "1"}),
                ],
                [
                    hosts(sortfield="name", sortorder="DESC"),
                    hosts(sortfield="host", limit=4),
                    groups(sortfield="name", limit=2),
                    hosts(output=["hostid", "name", "status"]),
                    hosts(groupids=ids("lab"), preservekeys=True),
                    call("host.get", {"countOutput": True, "groupids": ids("data")}),
                ],
                [
                    items(hostids=ids("web2", "edge1")),
                    items(search={"key_": "db."}),
                    items(filter={"units": "rps"}),
                    items(groupids=ids("web"), preservekeys=True),
                    call("item.get", {"countOutput": True}),
                    groups(search={"name": "st"}),
                ],
            ],
            "error": [
                [
                    call("host.update", {"hostid": "77777", "status": 0}).fails(),
                    call("host.delete", ["77778"]).fails(),
                    call("item.delete", ["77779"]).fails(),
                    hosts(sortfield="weight").fails(),
                    call("hostgroup.delete", ids("net")).fails(),
                    groups(),
                ],
                [
                    new_group("x", "Data stores").fails(),
                    new_host("x", "web-02", "Twin", ["web"], "prod", 0).fails(),
                    call("host.create", {"host": "stray-07"}).fails(),
                    new_item("x", "ci1", "Jobs again", "ci.queue", "").fails(),
                    call("hostgroup.create", {}).fails(),
                    hosts(),
                ],
            ],
            "crud": [
                [
                    new_host("x", "vpn-01", "Remote access", ["net"], "prod", 0),
                    hosts(hostids=ids("x")),
                    call("host.update", {"hostid": "${x}", "status": 1, "description": "Awaiting keys"}),
                    hosts(filter={"status": "1"}),
                    call("host.delete", ids("x")),
                    hosts(hostids=ids("x")),
                    call("host.get", {"countOutput": True}),
                ],
                [
                    new_group("x", "Cameras"),
                    new_group("y", "Door locks"),
                    call("hostgroup.update", {"groupid": "${x}", "name": "Yard cameras"}),
                    groups(sortfield="name"),
                    call("hostgroup.delete", ids("y", "spare")),
                    groups(preservekeys=True),
                ],
                [
                    new_item("x", "cache1", "Evictions", "cache.evicted", "ops"),
                    items(hostids=ids("cache1")),
                    call("item.update", {"itemid": "${x}", "name": "Evicted keys", "status": 1}),
                    items(itemids=ids("x")),
                    call("item.delete", ids("hits")),
                    items(),
                    call("item.delete", ids("hits")).fails(),
                ],
                [
                    new_macro("x", "edge1", "UPLINK", "fibre"),
                    call("usermacro.update", {"hostmacroid": "${x}", "value": "copper"}),
                    macros(hostids=ids("edge1")),
                    call("usermacro.delete", ids("port")),
                    macros(),
                    hosts(hostids=ids("edge1"), selectMacros=["macro", "value"]),
                ],
                [
                    call("host.update", {"hostid": "${db1}", "name": "Shop database"}),
                    hosts(search={"name": "shop"}, sortfield="name"),
                    call("host.update", {"hostid": "${web1}", "tags": [{"tag": "stage", "value": "test"}]}),
                    hosts(tags=[{"tag": "stage", "value": "test"}]),
                    call("host.delete", ids("web2", "cache1")),
                    hosts(),
                ],
            ],
            "relation": [
                [
                    new_group("x", "Sensors"),
                    new_host("y", "probe-01", "Cold room", ["x"], "prod", 0),
                    new_item("z", "y", "Door openings", "door.count", ""),
                    items(groupids=ids("x")),
                    groups(groupids=ids("x"), selectHosts=["hostid", "host"]),
                    call("hostgroup.delete", ids("x")).fails(),
                    hosts(hostids=ids("y"), selectItems="count"),
                ],
                [
                    call("host.delete", ids("db1")),
                    items(),
                    macros(),
                    hosts(groupids=ids("data")),
                    groups(groupids=ids("data"), selectHosts=["hostid", "host"]),
                    call("item.get", {"countOutput": True}),
                ],
                [
                    call("host.update", {"hostid": "${web2}", "groups": members_of("lab")}),
                    hosts(groupids=ids("web")),
                    groups(hostids=ids("web2")),
                    call("hostgroup.update", {"groupid": "${lab}", "name": "Test bench"}),
                    hosts(hostids=ids("web2"), selectGroups=["groupid", "name"]),
                    items(groupids=ids("lab")),
                ],
                [
                    new_host(
                        "x",
                        "nas-01",
                        "File store",
                        ["data", "spare"],
                        "test",
                        0,
                        macros=[{"macro": "{$QUOTA}", "value": "2T"}],
                    ),
                    macros(hostids=ids("x")),
                    hosts(hostids=ids("x"), selectGroups=["groupid", "name"], selectTags="extend"),
                    hosts(groupids=ids("spare")),
                    call("host.delete", ids("x")),
                    macros(),
                ],
            ],
        }
        return {kind: [numbered(steps) for steps in episodes] for kind, episodes in kinds.items()}
