"""PowerDNS as a hosting desk: dotted names as ids, record sets changed in batches, serials and wildcard search."""

import sqlite3
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path

from ..harness.client import HOST
from ..harness.databases import SQLite
from ..harness.steps import Json, Step, delete, get, patch, post, put
from ..harness.trial import Trial

SCHEMA = Path("/usr/share/pdns-backend-sqlite3/schema/schema.sqlite3.sql")
# The server polls for no advisories and transfers no zones. Without caches, it sees a restored database at once.
SETTINGS = """
launch=gsqlite3
gsqlite3-database={scratch}/zones.db
gsqlite3-dnssec=yes
socket-dir={scratch}
local-address={host}
local-port={dns_port}
webserver-address={host}
webserver-port={port}
api=yes
api-key=invented-key
security-poll-suffix=
primary=no
secondary=no
cache-ttl=0
query-cache-ttl=0
negquery-cache-ttl=0
zone-cache-refresh-interval=0
zone-metadata-cache-ttl=0
dnssec-key-cache-ttl=0
"""
SERVER = "/api/v1/servers/localhost"
ZONES, KEYS, SEARCH = f"{SERVER}/zones", f"{SERVER}/tsigkeys", f"{SERVER}/search-data"
BAKERY, FERRY, CHOIR, MILL = (f"{name}.example." for name in ("bakery", "ferry", "choir", "mill"))
TRANSFERS, NOTIFY = "ALLOW-AXFR-FROM", "ALSO-NOTIFY"


def zone(name: str) -> str:
    return f"{ZONES}/{name}"


def meta(name: str, kind: str = "") -> str:
    return f"{zone(name)}/metadata/{kind}".rstrip("/")


def rrset(name: str, kind: str, ttl: int, *contents: str, disabled: bool = False) -> Json:
    records = [{"content": content, "disabled": disabled} for content in contents]
    return {"name": name, "type": kind, "ttl": ttl, "records": records}


def create(name: str, account: str, *rrsets: Json, kind: str = "Native") -> Step:
    """Serials count up, because the default ones hold the date and would tie the probes to one day."""
    soa = rrset(name, "SOA", 3600, f"ns1.desk.example. hostmaster.{name} 1 10800 3600 604800 3600")
    servers = ["ns1.desk.example.", "ns2.desk.example."]
    members = {"kind": kind, "account": account, "soa_edit_api": "INCREASE", "nameservers": servers}
    return post(ZONES, {"name": name, **members, "rrsets": [soa, *rrsets]})


def change(name: str, *rrsets: Json) -> Step:
    return patch(zone(name), {"rrsets": [{"changetype": "REPLACE", **item} for item in rrsets]})


def without(name: str, kind: str) -> Json:
    return {"changetype": "DELETE", "name": name, "type": kind}


def remark(name: str, kind: str, text: str) -> Json:
    return {"name": name, "type": kind, "comments": [{"content": text, "account": "desk"}]}


def values(kind: str, *items: str) -> Json:
    return {"kind": kind, "metadata": list(items)}


def key(name: str, algorithm: str = "hmac-sha256") -> Step:
    return post(KEYS, {"name": name, "algorithm": algorithm})


def search(pattern: str, kind: str = "all", most: int = 50) -> Step:
    return get(SEARCH, q=pattern, object_type=kind, max=most)


class App(Trial):
    port = 4336
    openapi = "/api/docs"

    def install(self) -> None:
        self.apt("pdns-server", "pdns-backend-sqlite3")

    def start(self) -> None:
        file = self.scratch / "zones.db"
        with closing(sqlite3.connect(file)) as connection:
            connection.executescript(SCHEMA.read_text())
        settings = SETTINGS.format(scratch=self.scratch, host=HOST, port=self.port, dns_port=self.port + 1)
        (self.scratch / "pdns.conf").write_text(settings)
        self.serve(self.port, "/usr/sbin/pdns_server", f"--config-dir={self.scratch}", "--disable-syslog")
        self.credentials = {"X-API-Key": "invented-key"}
        self.database = SQLite(file)

    def seed(self) -> list[Step]:
        return [
            create(
                BAKERY,
                "shops",
                rrset(BAKERY, "MX", 3600, f"10 mail.{BAKERY}"),
                rrset(f"www.{BAKERY}", "A", 300, "192.0.2.10", "192.0.2.11"),
                rrset(f"mail.{BAKERY}", "A", 3600, "192.0.2.25"),
                rrset(f"shop.{BAKERY}", "CNAME", 600, f"www.{BAKERY}"),
            ),
            create(
                FERRY,
                "harbour",
                rrset(FERRY, "TXT", 3600, '"v=spf1 -all"'),
                rrset(f"www.{FERRY}", "A", 300, "198.51.100.4"),
                rrset(f"www.{FERRY}", "AAAA", 300, "2001:db8::4"),
                rrset(f"tickets.{FERRY}", "A", 60, "198.51.100.7"),
                kind="Master",
            ),
            create(CHOIR, "clubs", rrset(f"www.{CHOIR}", "A", 900, "203.0.113.30")),
            create(MILL, "shops", rrset(f"mail.{MILL}", "A", 3600, "192.0.2.26", disabled=True)),
            change(FERRY, remark(f"tickets.{FERRY}", "A", "Short TTL for the summer move")),
            post(meta(FERRY), values(TRANSFERS, "198.51.100.0/28")),
            post(meta(BAKERY), values(NOTIFY, "192.0.2.53")),
            key("harbour-transfer"),
            key("shops-update", "hmac-sha512"),
        ]

    def session(self) -> list[Step]:
        garden, kiln = "garden.example.", "kiln.example."
        return [
            *map(get, ["/api/v1/servers", SERVER, ZONES, zone(BAKERY), zone(FERRY), zone(MILL), KEYS]),
            *map(get, [meta(FERRY), meta(BAKERY), meta(FERRY, TRANSFERS), meta(MILL, NOTIFY)]),
            get(f"{KEYS}/harbour-transfer."),
            get(ZONES, zone=CHOIR),
            get(ZONES, zone="absent.example."),
            get(ZONES, dnssec="false"),
            get(zone(CHOIR), rrsets="false"),
            get(zone(FERRY), rrset_name=f"www.{FERRY}"),
            get(zone(BAKERY), rrset_name=BAKERY, rrset_type="MX"),
            search("www*"),
            search("*ferry*", "zone"),
            search("192.0.2.*", "record"),
            search("*bakery*", "record", 3),
            search("*summer*", "comment"),
            search("nothing"),
            create(garden, "clubs", rrset(f"www.{garden}", "A", 300, "203.0.113.40")),
            *map(get, [zone(garden), ZONES]),
            create(kiln, "shops", kind="Master"),
            change(garden, rrset(f"seeds.{garden}", "A", 600, "203.0.113.41", "203.0.113.42")),
            get(zone(garden)),
            change(garden, rrset(f"www.{garden}", "A", 120, "203.0.113.45")),
            get(zone(garden), rrset_name=f"www.{garden}", rrset_type="A"),
            change(kiln, rrset(kiln, "MX", 3600, f"5 mail.{kiln}"), rrset(f"mail.{kiln}", "A", 3600, "192.0.2.80")),
            get(zone(kiln)),
            search("mail*", "record"),
            change(BAKERY, remark(f"www.{BAKERY}", "A", "Two hosts behind the café")),
            get(zone(BAKERY)),
            search("*hosts*", "comment"),
            change(BAKERY, without(f"shop.{BAKERY}", "CNAME"), rrset(f"order.{BAKERY}", "CNAME", 600, f"www.{BAKERY}")),
            get(zone(BAKERY)),
            change(FERRY, rrset(f"www.{FERRY}", "AAAA", 300, "2001:db8::4", disabled=True)),
            change(FERRY, without(FERRY, "TXT")),
            get(zone(FERRY)),
            put(zone(garden), {"account": "allotments"}),
            get(zone(garden), rrsets="false"),
            put(zone(MILL), {"kind": "Master", "account": "heritage"}),
            get(ZONES),
            post(meta(garden), values(TRANSFERS, "203.0.113.0/29")),
            post(meta(garden), values(TRANSFERS, "203.0.113.64/29")),
            get(meta(garden)),
            put(meta(garden, TRANSFERS), values(TRANSFERS, "203.0.113.128/29")),
            get(meta(garden, TRANSFERS)),
            put(meta(kiln, NOTIFY), values(NOTIFY, "192.0.2.54", "192.0.2.55")),
            get(meta(kiln)),
            delete(meta(garden, TRANSFERS)),
            get(meta(garden)),
            key("clubs-transfer"),
            *map(get, [f"{KEYS}/clubs-transfer.", KEYS]),
            put(zone(kiln), {"master_tsig_key_ids": ["clubs-transfer."]}),
            *map(get, [zone(kiln), meta(kiln)]),
            put(f"{KEYS}/shops-update.", {"name": "shops-dynamic"}),
            get(KEYS),
            delete(f"{KEYS}/shops-dynamic."),
            get(f"{KEYS}/shops-dynamic.").fails(),
            delete(zone(kiln)),
            get(zone(kiln)).fails(),
            get(meta(kiln)).fails(),
            search("mail*", "record"),
            delete(zone(CHOIR)),
            create(BAKERY, "shops").fails(),
            post(ZONES, {"name": "nodot.example", "kind": "Native"}).fails(),
            change(garden, rrset(f"www.{FERRY}", "A", 300, "203.0.113.9")).fails(),
            change(garden, rrset(f"bad.{garden}", "A", 300, "not-an-address")).fails(),
            change(garden, rrset(f"www.{garden}", "CNAME", 300, f"seeds.{garden}")).fails(),
            change("absent.example.", without("www.absent.example.", "A")).fails(),
            delete(zone("absent.example.")).fails(),
            post(meta(garden), values("COLOUR", "green")).fails(),
            key("harbour-transfer").fails(),
            key("odd", "rot13").fails(),
            *map(get, [zone(garden), ZONES, KEYS]),
        ]

    def episodes(self) -> Mapping[str, list[list[Step]]]:
        forge, pier, dairy = "forge.example.", "pier.example.", "dairy.example."
        return {
            "read": [
                [*map(get, [zone(CHOIR), meta(CHOIR), f"{KEYS}/shops-update.", meta(BAKERY, NOTIFY), ZONES])],
                [*map(get, [meta(MILL), KEYS, zone(MILL), meta(CHOIR, TRANSFERS), SERVER])],
            ],
            "query": [
                [
                    get(ZONES, zone=FERRY),
                    get(ZONES, zone=MILL, dnssec="false"),
                    get(ZONES, zone=forge),
                    get(zone(BAKERY), rrsets="false"),
                    get(zone(FERRY), rrsets="false"),
                ],
                [
                    get(zone(BAKERY), rrset_name=f"www.{BAKERY}"),
                    get(zone(FERRY), rrset_name=f"www.{FERRY}", rrset_type="AAAA"),
                    get(zone(CHOIR), rrset_name=CHOIR, rrset_type="NS"),
                    get(zone(CHOIR), rrset_name=f"ftp.{CHOIR}"),
                    get(zone(BAKERY), rrset_name=f"shop.{BAKERY}", rrset_type="CNAME"),
                ],
                [
                    search("tickets*"),
                    search("*.example", "zone"),
                    search("198.51.100.*", "record"),
                    search("*choir*", "record", 2),
                    search("*TTL*", "comment"),
                    search("*lighthouse*"),
                ],
            ],
            "error": [
                [
                    get(zone(forge)).fails(),
                    get(meta(pier)).fails(),
                    get(f"{KEYS}/unknown.").fails(),
                    delete(zone(dairy)).fails(),
                    create(FERRY, "harbour").fails(),
                    key("shops-update").fails(),
                ],
                [
                    change(CHOIR, rrset(f"mail.{MILL}", "A", 60, "192.0.2.1")).fails(),
                    change(CHOIR, rrset(f"alto.{CHOIR}", "A", 60, "high")).fails(),
                    change(BAKERY, rrset(f"mail.{BAKERY}", "CNAME", 60, f"www.{BAKERY}")).fails(),
                    post(ZONES, {"name": "loose.example", "kind": "Master"}).fails(),
                    post(meta(CHOIR), values("VOICE", "tenor")).fails(),
                    get(zone(CHOIR)),
                ],
            ],
            "crud": [
                [
                    create(forge, "crafts", rrset(f"www.{forge}", "A", 450, "192.0.2.90")),
                    get(zone(forge)),
                    put(zone(forge), {"account": "smiths"}),
                    get(ZONES),
                    delete(zone(forge)),
                    get(zone(forge)).fails(),
                ],
                [
                    change(CHOIR, rrset(f"scores.{CHOIR}", "A", 240, "203.0.113.31")),
                    get(zone(CHOIR)),
                    change(CHOIR, rrset(f"scores.{CHOIR}", "A", 480, "203.0.113.32", "203.0.113.33")),
                    get(zone(CHOIR), rrset_name=f"scores.{CHOIR}"),
                    change(CHOIR, without(f"scores.{CHOIR}", "A")),
                    get(zone(CHOIR)),
                ],
                [
                    key("mill-transfer", "hmac-sha512"),
                    get(KEYS),
                    put(f"{KEYS}/mill-transfer.", {"name": "mill-backup"}),
                    get(f"{KEYS}/mill-backup."),
                    delete(f"{KEYS}/harbour-transfer."),
                    get(KEYS),
                ],
                [
                    post(meta(FERRY), values(TRANSFERS, "198.51.100.32/28")),
                    put(meta(FERRY, NOTIFY), values(NOTIFY, "198.51.100.53")),
                    get(meta(FERRY)),
                    delete(meta(FERRY, TRANSFERS)),
                    *map(get, [meta(FERRY, TRANSFERS), meta(FERRY)]),
                ],
                [
                    put(zone(CHOIR), {"kind": "Master"}),
                    get(ZONES, zone=CHOIR),
                    change(MILL, rrset(f"mail.{MILL}", "A", 1800, "192.0.2.26"), rrset(MILL, "TXT", 900, '"open"')),
                    *map(get, [zone(MILL), ZONES]),
                ],
            ],
            "relation": [
                [
                    create(pier, "harbour", kind="Master"),
                    change(pier, rrset(f"tickets.{pier}", "A", 60, "198.51.100.20")),
                    search("tickets*", "record"),
                    delete(zone(FERRY)),
                    search("tickets*", "record"),
                    get(meta(FERRY)).fails(),
                ],
                [
                    change(CHOIR, remark(f"www.{CHOIR}", "A", "Moves after the concert")),
                    get(zone(CHOIR)),
                    search("*concert*", "comment"),
                    change(CHOIR, without(f"www.{CHOIR}", "A")),
                    search("*concert*", "comment"),
                ],
                [
                    key("bakery-transfer"),
                    put(zone(BAKERY), {"master_tsig_key_ids": ["bakery-transfer."]}),
                    get(zone(BAKERY), rrsets="false"),
                    get(meta(BAKERY)),
                    get(zone(MILL), rrsets="false"),
                ],
                [
                    delete(zone(BAKERY)),
                    get(ZONES),
                    create(BAKERY, "market"),
                    *map(get, [zone(BAKERY), meta(BAKERY)]),
                    search("www*", "record"),
                ],
            ],
        }
