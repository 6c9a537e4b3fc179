"""RabbitMQ's management API for a parcel depot: upserts by name, scoping by virtual host, bindings and cascades."""

import os
from base64 import b64encode
from collections.abc import Mapping

from ..harness.client import HOST
from ..harness.steps import Json, Step, delete, get, post, put
from ..harness.trial import Trial

# Statistics are off: they arrive on a timer, so they would change the shape of a reply between runs.
SETTINGS = """
listeners.tcp = none
distribution.listener.interface = {host}
management.tcp.ip = {host}
management.tcp.port = {port}
management.disable_stats = true
management_agent.disable_metrics_collector = true
default_user = keeper
default_pass = invented-password
cluster_name = depot
log.console = true
log.file = false
"""
VHOSTS, USERS, QUEUES, EXCHANGES = "/api/vhosts", "/api/users", "/api/queues", "/api/exchanges"
BINDINGS, PERMISSIONS, POLICIES = "/api/bindings", "/api/permissions", "/api/policies"


def vhost(name: str, description: str, *tags: str) -> Step:
    return put(f"{VHOSTS}/{name}", {"description": description, "tags": list(tags)})


def user(name: str, *tags: str) -> Step:
    return put(f"{USERS}/{name}", {"password": f"invented-{name}", "tags": list(tags)})


def grant(path: str, configure: str, write: str, read: str) -> Step:
    return put(f"{PERMISSIONS}/{path}", {"configure": configure, "write": write, "read": read})


def queue(path: str, ttl: int | None = None, durable: bool = True) -> Step:
    arguments = {} if ttl is None else {"x-message-ttl": ttl}
    return put(f"{QUEUES}/{path}", {"durable": durable, "auto_delete": False, "arguments": arguments})


def exchange(path: str, kind: str) -> Step:
    return put(f"{EXCHANGES}/{path}", {"type": kind, "durable": True})


def link(host: str, source: str, target: str) -> str:
    return f"{BINDINGS}/{host}/e/{source}/q/{target}"


def bind(host: str, source: str, target: str, key: str) -> Step:
    return post(link(host, source, target), {"routing_key": key})


def policy(path: str, pattern: str, length: int, priority: int = 0) -> Step:
    rule = {"pattern": pattern, "apply-to": "queues", "definition": {"max-length": length}, "priority": priority}
    return put(f"{POLICIES}/{path}", rule)


def publish(path: str, key: str, text: str) -> Step:
    message = {"properties": {}, "routing_key": key, "payload": text, "payload_encoding": "string"}
    return post(f"{EXCHANGES}/{path}/publish", message)


def take(path: str, count: int) -> Step:
    return post(f"{QUEUES}/{path}/get", {"count": count, "ackmode": "ack_requeue_false", "encoding": "auto"})


class Reseed:
    """Drops every virtual host and every other user, and seeds again, which is much quicker than a restart."""

    def __init__(self, trial: Trial) -> None:
        self.trial = trial

    def snapshot(self) -> None:
        """The seed is the snapshot."""

    def names(self, path: str) -> list[str]:
        listing: Json = self.trial.send(get(path)).body
        return [f"{path}/{item['name']}" for item in listing if item["name"] not in ("/", "keeper")]

    def restore(self) -> None:
        for step in [*map(delete, self.names(VHOSTS) + self.names(USERS)), *self.trial.seed()]:
            if self.trial.rejected(reply := self.trial.send(step)):
                raise RuntimeError(f"{step.method} {step.path} failed: {reply.body}")


class App(Trial):
    port = 4338

    def install(self) -> None:
        self.conda("rabbitmq-server=4.2.5")

    def start(self) -> None:
        root, settings, plugins = self.home / "env", self.scratch / "rabbitmq.conf", self.scratch / "plugins"
        settings.write_text(SETTINGS.format(host=HOST, port=self.port))
        plugins.write_text("[rabbitmq_management].")
        self.env.update(
            PATH=f"{root / 'bin'}{os.pathsep}{self.env['PATH']}",
            HOME=str(self.scratch),
            ERL_EPMD_ADDRESS=HOST,
            ERL_EPMD_PORT=str(self.port + 1),
            RABBITMQ_DIST_PORT=str(self.port + 2),
            RABBITMQ_NODENAME="depot@localhost",
            RABBITMQ_CONFIG_FILE=str(settings),
            RABBITMQ_ENABLED_PLUGINS_FILE=str(plugins),
            RABBITMQ_MNESIA_BASE=str(self.scratch / "data"),
            RABBITMQ_LOG_BASE=str(self.scratch / "log"),
            RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS="+sbwt none +sbwtdcpu none +sbwtdio none",
        )
        # Erlang would otherwise start a port mapper of its own, which outlives the trial.
        self.serve(self.port + 1, root / "bin/epmd")
        self.serve(self.port, root / "lib/rabbitmq/sbin/rabbitmq-server")
        self.credentials = {"Authorization": "Basic " + b64encode(b"keeper:invented-password").decode()}
        self.database = Reseed(self)

    def seed(self) -> list[Step]:
        return [
            vhost("parcels", "Parcel tracking", "live"),
            vhost("billing", "Invoices and refunds", "live", "audited"),
            vhost("sandbox", "Experiments"),
            user("scanner"),
            user("clerk", "management"),
            user("auditor", "monitoring"),
            grant("parcels/scanner", "", "^scans$", ""),
            grant("parcels/clerk", ".*", ".*", ".*"),
            grant("billing/clerk", "", "^money$", "^invoices$"),
            grant("billing/auditor", "", "", ".*"),
            exchange("parcels/scans", "topic"),
            exchange("parcels/alerts", "fanout"),
            exchange("billing/money", "direct"),
            *(queue(f"parcels/{name}") for name in ("arrivals", "departures", "damaged")),
            queue("parcels/delays", 86400000),
            *(queue(path) for path in ("billing/invoices", "billing/refunds", "sandbox/scratch")),
            bind("parcels", "scans", "arrivals", "scan.in"),
            bind("parcels", "scans", "departures", "scan.out"),
            bind("parcels", "alerts", "damaged", "damage"),
            bind("parcels", "alerts", "delays", "delay"),
            bind("billing", "money", "invoices", "invoice"),
            bind("billing", "money", "refunds", "refund"),
            policy("parcels/cap-arrivals", "^arrivals$", 5000),
            policy("billing/cap-refunds", "^refunds$", 200, 1),
        ]

    def session(self) -> list[Step]:
        parcels, fleet = f"{QUEUES}/parcels", f"{QUEUES}/fleet"
        return [
            *map(get, ["/api/whoami", VHOSTS, USERS, PERMISSIONS, QUEUES, POLICIES, f"{VHOSTS}/parcels", parcels]),
            *map(get, [f"{parcels}/arrivals", f"{parcels}/delays", f"{parcels}/arrivals/bindings", f"{USERS}/clerk"]),
            *map(get, [f"{EXCHANGES}/parcels", f"{EXCHANGES}/parcels/scans", f"{BINDINGS}/parcels"]),
            *map(get, [f"{EXCHANGES}/parcels/scans/bindings/source", link("parcels", "scans", "arrivals")]),
            *map(get, [f"{USERS}/clerk/permissions", f"{VHOSTS}/parcels/permissions", f"{PERMISSIONS}/parcels/clerk"]),
            *map(get, [f"{POLICIES}/parcels", f"{POLICIES}/parcels/cap-arrivals"]),
            get(QUEUES, columns="name,vhost"),
            get(QUEUES, sort="name", columns="name"),
            get(parcels, sort="name", sort_reverse="true"),
            get(QUEUES, page=1, page_size=3),
            get(QUEUES, page=2, page_size=3),
            get(QUEUES, page=1, page_size=10, name="de"),
            get(f"{EXCHANGES}/parcels", page=1, page_size=10, name="^a.*s$", use_regex="true"),
            get(USERS, columns="name,tags"),
            vhost("fleet", "Vans and vélos", "trial"),
            *map(get, [f"{VHOSTS}/fleet", VHOSTS, fleet, f"{VHOSTS}/fleet/permissions"]),
            vhost("fleet", "Vans and bicycles", "live"),
            get(f"{VHOSTS}/fleet"),
            user("driver", "management"),
            get(f"{USERS}/driver"),
            user("driver", "policymaker", "management"),
            get(USERS),
            grant("fleet/driver", "^van", ".*", ".*"),
            get(f"{PERMISSIONS}/fleet/driver"),
            grant("fleet/driver", "", "^trips$", ".*"),
            grant("sandbox/driver", ".*", ".*", ".*"),
            get(f"{USERS}/driver/permissions"),
            exchange("fleet/trips", "direct"),
            *map(get, [f"{EXCHANGES}/fleet/trips", f"{EXCHANGES}/fleet"]),
            queue("fleet/vans"),
            queue("fleet/bicycles", 600000),
            queue("fleet/vans"),
            *map(get, [f"{fleet}/bicycles", fleet]),
            bind("fleet", "trips", "vans", "heavy"),
            bind("fleet", "trips", "bicycles", "light"),
            bind("fleet", "trips", "vans", "far"),
            *map(get, [f"{BINDINGS}/fleet", f"{fleet}/vans/bindings", link("fleet", "trips", "vans") + "/heavy"]),
            publish("fleet/trips", "heavy", "Piano to the school"),
            publish("fleet/trips", "far", "Crate to the coast"),
            publish("fleet/trips", "airborne", "Kite"),
            take("fleet/vans", 1),
            take("fleet/vans", 5),
            take("fleet/bicycles", 1),
            policy("fleet/cap-vans", "^vans$", 40),
            get(f"{POLICIES}/fleet/cap-vans"),
            policy("fleet/cap-vans", "^van", 60, 2),
            get(POLICIES),
            delete(f"{POLICIES}/fleet/cap-vans"),
            get(f"{POLICIES}/fleet"),
            delete(link("fleet", "trips", "vans") + "/far"),
            get(link("fleet", "trips", "vans")),
            delete(f"{fleet}/bicycles"),
            get(f"{fleet}/bicycles").fails(),
            get(f"{EXCHANGES}/fleet/trips/bindings/source"),
            delete(f"{EXCHANGES}/parcels/alerts"),
            get(f"{BINDINGS}/parcels"),
            delete(f"{PERMISSIONS}/sandbox/driver"),
            get(f"{PERMISSIONS}/sandbox/driver").fails(),
            delete(f"{USERS}/scanner"),
            *map(get, [USERS, f"{VHOSTS}/parcels/permissions"]),
            delete(f"{VHOSTS}/fleet"),
            get(fleet).fails(),
            get(f"{USERS}/driver/permissions"),
            get(f"{VHOSTS}/absent").fails(),
            get(f"{USERS}/nobody").fails(),
            get(f"{EXCHANGES}/parcels/missing").fails(),
            delete(f"{parcels}/missing").fails(),
            queue("absent/post").fails(),
            queue("parcels/arrivals", durable=False).fails(),
            exchange("parcels/scans", "direct").fails(),
            exchange("parcels/odd", "spiral").fails(),
            bind("parcels", "scans", "missing", "lost").fails(),
            grant("parcels/nobody", "", "", "").fails(),
            get(QUEUES, page=9, page_size=3).fails(),
            *map(get, [QUEUES, VHOSTS, PERMISSIONS]),
        ]

    def episodes(self) -> Mapping[str, list[list[Step]]]:
        parcels, billing, money = f"{QUEUES}/parcels", f"{QUEUES}/billing", f"{EXCHANGES}/billing/money"
        return {
            "read": [
                [*map(get, [f"{VHOSTS}/billing", billing, f"{billing}/refunds", money, f"{POLICIES}/billing"])],
                [
                    *map(get, [f"{USERS}/auditor", f"{USERS}/scanner/permissions", f"{PERMISSIONS}/billing/clerk"]),
                    *map(get, [f"{BINDINGS}/billing", f"{parcels}/damaged/bindings", f"{money}/bindings/source"]),
                ],
            ],
            "query": [
                [
                    get(QUEUES, page=2, page_size=2),
                    get(parcels, page=1, page_size=3),
                    get(QUEUES, page=1, page_size=5, name="re"),
                    get(QUEUES, page=1, page_size=5, name="^d.*s$", use_regex="true"),
                    get(QUEUES, page=1, page_size=5, name="zebra"),
                ],
                [
                    get(billing, columns="name,durable"),
                    get(QUEUES, sort="name", sort_reverse="true", columns="name,vhost"),
                    get(billing, sort="name", sort_reverse="true"),
                    get(USERS, columns="name"),
                    get(f"{EXCHANGES}/billing", page=1, page_size=4, name="mon"),
                ],
            ],
            "error": [
                [
                    get(f"{VHOSTS}/lockers").fails(),
                    get(f"{billing}/arrivals").fails(),
                    get(f"{USERS}/ghost").fails(),
                    get(f"{PERMISSIONS}/billing/scanner").fails(),
                    delete(f"{billing}/tips").fails(),
                    get(QUEUES, page=5, page_size=4).fails(),
                ],
                [
                    queue("billing/invoices", durable=False).fails(),
                    exchange("billing/money", "fanout").fails(),
                    exchange("billing/coins", "zigzag").fails(),
                    bind("billing", "money", "tips", "tip").fails(),
                    grant("billing/ghost", ".*", ".*", ".*").fails(),
                    get(money),
                ],
            ],
            "crud": [
                [
                    vhost("lockers", "Pick-up lockers", "trial"),
                    get(f"{VHOSTS}/lockers"),
                    vhost("lockers", "Station lockers", "live", "outdoor"),
                    get(VHOSTS),
                    delete(f"{VHOSTS}/lockers"),
                    get(f"{VHOSTS}/lockers").fails(),
                ],
                [
                    queue("billing/reminders", 3600000),
                    get(f"{billing}/reminders"),
                    queue("billing/reminders", 3600000),
                    delete(f"{billing}/invoices"),
                    get(billing),
                ],
                [
                    user("packer", "monitoring"),
                    get(f"{USERS}/packer"),
                    user("clerk", "policymaker"),
                    delete(f"{USERS}/auditor"),
                    get(USERS),
                ],
                [
                    policy("sandbox/tiny", ".*", 10, 3),
                    policy("billing/cap-refunds", "^ref", 350, 4),
                    *map(get, [f"{POLICIES}/billing/cap-refunds", POLICIES]),
                    delete(f"{POLICIES}/parcels/cap-arrivals"),
                    get(f"{POLICIES}/parcels"),
                ],
                [
                    exchange("sandbox/noise", "fanout"),
                    *map(get, [f"{EXCHANGES}/sandbox/noise", f"{EXCHANGES}/sandbox"]),
                    delete(f"{EXCHANGES}/sandbox/noise"),
                    get(f"{EXCHANGES}/sandbox/noise").fails(),
                ],
            ],
            "relation": [
                [
                    queue("parcels/returns"),
                    bind("parcels", "scans", "returns", "back"),
                    *map(get, [f"{parcels}/returns/bindings", f"{EXCHANGES}/parcels/scans/bindings/source"]),
                    delete(link("parcels", "scans", "returns") + "/back"),
                    get(link("parcels", "scans", "returns")),
                ],
                [
                    grant("sandbox/auditor", "", "", "^scratch$"),
                    *map(get, [f"{USERS}/auditor/permissions", f"{VHOSTS}/sandbox/permissions"]),
                    delete(f"{USERS}/clerk"),
                    delete(f"{PERMISSIONS}/billing/auditor"),
                    get(PERMISSIONS),
                ],
                [
                    delete(f"{VHOSTS}/billing"),
                    *map(get, [QUEUES, POLICIES, f"{USERS}/clerk/permissions"]),
                    get(money).fails(),
                ],
                [
                    publish("billing/money", "refund", "Twelve for a late parcel"),
                    publish("billing/money", "gift", "Flowers"),
                    take("billing/invoices", 2),
                    take("billing/refunds", 2),
                    take("billing/refunds", 1),
                ],
                [
                    delete(f"{parcels}/delays"),
                    get(f"{EXCHANGES}/parcels/alerts/bindings/source"),
                    delete(f"{EXCHANGES}/parcels/scans"),
                    *map(get, [f"{parcels}/departures/bindings", f"{BINDINGS}/parcels"]),
                ],
            ],
        }
