"""Syncthing's configuration: keys chosen by the client, empty answers to writes, defaults and plain-text errors."""

import base64
import hashlib
from collections.abc import Mapping

from ..harness.client import HOST
from ..harness.steps import Json, Step, delete, get, patch, post, put
from ..harness.trial import Trial

# Every feature that would reach another host is off, and no device has an address to dial.
SETTINGS = """<configuration version="36">
<gui enabled="true" tls="false"><address>{host}:{port}</address><apikey>invented-key</apikey></gui>
<options>
<listenAddress></listenAddress><globalAnnounceEnabled>false</globalAnnounceEnabled>
<localAnnounceEnabled>false</localAnnounceEnabled><relaysEnabled>false</relaysEnabled><natEnabled>false</natEnabled>
<urAccepted>-1</urAccepted><crashReportingEnabled>false</crashReportingEnabled><startBrowser>false</startBrowser>
<autoUpgradeIntervalH>0</autoUpgradeIntervalH><stunKeepaliveStartS>0</stunKeepaliveStartS>
</options>
</configuration>"""
CONFIG = "/rest/config"
FOLDERS, DEVICES, OPTIONS = f"{CONFIG}/folders", f"{CONFIG}/devices", f"{CONFIG}/options"
TEMPLATE = f"{CONFIG}/defaults/folder"
ALPHABET = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567"


def device_id(name: str) -> str:
    """An invented id, with the check letter that Syncthing wants after each 13 letters."""
    letters, checked = base64.b32encode(hashlib.sha256(name.encode()).digest()).decode(), ""
    for start in range(0, 52, 13):
        group = letters[start : start + 13]
        total = sum(sum(divmod(ALPHABET.index(letter) * (1 + at % 2), 32)) for at, letter in enumerate(group))
        checked += group + ALPHABET[-total % 32]
    return "-".join(checked[start : start + 7] for start in range(0, 56, 7))


def peer(name: str) -> str:
    return f"{DEVICES}/{device_id(name)}"


def device(name: str, compression: str = "metadata") -> Json:
    return {"deviceID": device_id(name), "name": name, "compression": compression, "paused": True}


def shared(*names: str) -> Json:
    return {"devices": [{"deviceID": device_id(name)} for name in names]}


def folder(key: str, label: str, kind: str, *names: str) -> Json:
    return {"id": key, "label": label, "path": f"data/{key}", "type": kind, "paused": True, **shared(*names)}


class Configuration:
    def __init__(self, trial: Trial) -> None:
        self.trial = trial
        self.content: Json = None

    def snapshot(self) -> None:
        self.content = self.trial.send(get(CONFIG)).body

    def restore(self) -> None:
        reply = self.trial.send(put(CONFIG, self.content))
        if reply.status != 200:
            raise RuntimeError(f"the configuration was not restored: {reply.body}")


class App(Trial):
    port = 4332

    def install(self) -> None:
        self.apt("syncthing")

    def start(self) -> None:
        (self.scratch / "config.xml").write_text(SETTINGS.format(host=HOST, port=self.port))
        self.env["HOME"] = str(self.scratch)
        self.serve(self.port, "syncthing", "serve", f"--home={self.scratch}", "--no-browser", "--no-upgrade")
        self.credentials = {"X-API-Key": "invented-key"}
        self.database = Configuration(self)

    def seed(self) -> list[Step]:
        return [
            get("/rest/system/status").save(me="/myID"),
            patch(DEVICES + "/${me}", {"name": "studio"}),
            *(post(DEVICES, device(name)) for name in ("laptop", "phone", "attic")),
            post(DEVICES, device("tablet", "never")),
            post(FOLDERS, folder("photos", "Photos", "sendreceive", "laptop", "phone")),
            post(FOLDERS, folder("scores", "Sheet music", "sendonly", "tablet")),
            post(FOLDERS, folder("ledger", "Ledger", "sendreceive", "laptop", "attic")),
            post(FOLDERS, folder("vault", "Old projects", "receiveonly", "attic")),
            post(FOLDERS, folder("drafts", "Drafts", "sendreceive")),
        ]

    def session(self) -> list[Step]:
        maps, loops, photos = f"{FOLDERS}/maps", f"{FOLDERS}/loops", f"{FOLDERS}/photos"
        return [
            *map(get, ["/rest/system/ping", FOLDERS, DEVICES, OPTIONS, TEMPLATE, f"{CONFIG}/defaults/device"]),
            *map(get, [photos, f"{FOLDERS}/vault", peer("laptop"), peer("tablet"), f"{CONFIG}/restart-required"]),
            post(DEVICES, device("kiosk")),
            *map(get, [peer("kiosk"), DEVICES]),
            post(DEVICES, device("garage", "always")),
            get(peer("garage")),
            post(FOLDERS, folder("maps", "Cartes postées", "sendonly", "kiosk", "phone")),
            *map(get, [maps, FOLDERS]),
            put(loops, folder("loops", "Drum loops", "sendreceive", "garage")),
            get(loops),
            patch(maps, {"label": "Maps"}),
            get(maps),
            patch(photos, {"rescanIntervalS": 600, "ignorePerms": True}),
            get(photos),
            patch(loops, {"minDiskFree": {"value": 5, "unit": "GB"}}),
            get(loops),
            patch(f"{FOLDERS}/drafts", shared("laptop", "garage")),
            get(f"{FOLDERS}/drafts"),
            put(photos, folder("photos", "Family photos", "sendonly", "phone")),
            get(photos),
            post(FOLDERS, folder("vault", "Vault", "receiveonly")),
            get(FOLDERS),
            patch(peer("kiosk"), {"name": "front kiosk"}),
            get(peer("kiosk")),
            patch(peer("laptop"), {"maxSendKbps": 800, "autoAcceptFolders": True}),
            get(peer("laptop")),
            put(peer("phone"), device("phone", "never")),
            get(DEVICES),
            delete(peer("garage")),
            get(peer("garage")).fails(),
            *map(get, [DEVICES, loops]),
            delete(peer("tablet")),
            get(FOLDERS),
            delete(loops),
            get(loops).fails(),
            delete(f"{FOLDERS}/ledger"),
            get(FOLDERS),
            patch(OPTIONS, {"maxSendKbps": 2000}),
            get(OPTIONS),
            patch(OPTIONS, {"maxRecvKbps": 500, "keepTemporariesH": 12}),
            get(OPTIONS),
            patch(TEMPLATE, {"rescanIntervalS": 900}),
            get(TEMPLATE),
            post(FOLDERS, folder("inbox", "Inbox", "sendreceive", "attic")),
            get(f"{FOLDERS}/inbox"),
            get(f"{FOLDERS}/missing").fails(),
            patch(f"{FOLDERS}/absent", {"label": "None"}).fails(),
            delete(f"{FOLDERS}/gone"),
            patch(peer("stranger"), {"name": "None"}).fails(),
            get(f"{DEVICES}/short").fails(),
            patch(maps, {"rescanIntervalS": "often"}).fails(),
            *map(get, [FOLDERS, DEVICES]),
        ]

    def episodes(self) -> Mapping[str, list[list[Step]]]:
        films, scores, ledger, drafts = (f"{FOLDERS}/{key}" for key in ("films", "scores", "ledger", "drafts"))
        return {
            "read": [
                [*map(get, [scores, ledger, peer("attic"), OPTIONS])],
                [*map(get, [peer("phone"), drafts, DEVICES, TEMPLATE])],
            ],
            "error": [
                [get(path).fails() for path in (films, peer("nobody"), f"{DEVICES}/tiny")] + [get(FOLDERS)],
                [
                    patch(films, {"label": "Films"}).fails(),
                    patch(peer("ghost"), {"maxSendKbps": 1}).fails(),
                    patch(scores, {"rescanIntervalS": "never"}).fails(),
                    delete(films),
                    get(scores),
                ],
            ],
            "crud": [
                [
                    post(FOLDERS, folder("films", "Films", "receiveonly", "attic")),
                    get(films),
                    patch(films, {"label": "Home films", "ignorePerms": True}),
                    get(FOLDERS),
                    delete(films),
                    get(films).fails(),
                ],
                [
                    post(DEVICES, device("shed", "always")),
                    get(peer("shed")),
                    patch(peer("shed"), {"name": "potting shed", "maxSendKbps": 64}),
                    get(DEVICES),
                    delete(peer("shed")),
                    get(peer("shed")).fails(),
                ],
                [
                    patch(scores, {"rescanIntervalS": 120}),
                    get(scores),
                    put(scores, folder("scores", "Parts", "sendreceive", "tablet")),
                    get(scores),
                ],
                [
                    patch(OPTIONS, {"keepTemporariesH": 48}),
                    get(OPTIONS),
                    patch(OPTIONS, {"maxSendKbps": 300, "maxRecvKbps": 900}),
                    get(OPTIONS),
                ],
                [
                    put(f"{FOLDERS}/atlas", folder("atlas", "Atlas", "sendonly")),
                    post(FOLDERS, folder("atlas", "World atlas", "sendreceive", "phone")),
                    get(f"{FOLDERS}/atlas"),
                    delete(f"{FOLDERS}/vault"),
                    get(FOLDERS),
                ],
                [
                    patch(peer("attic"), {"autoAcceptFolders": True}),
                    get(peer("attic")),
                    put(peer("attic"), device("attic", "always")),
                    get(peer("attic")),
                ],
                [
                    patch(ledger, {"minDiskFree": {"value": 20, "unit": "MB"}}),
                    patch(drafts, {"label": "Sketches", "type": "sendonly"}),
                    *map(get, [ledger, drafts, FOLDERS]),
                ],
            ],
            "relation": [
                [
                    post(DEVICES, device("cabin")),
                    post(FOLDERS, folder("logs", "Logs", "sendonly", "cabin", "laptop")),
                    get(f"{FOLDERS}/logs"),
                    delete(peer("cabin")),
                    get(f"{FOLDERS}/logs"),
                ],
                [patch(drafts, shared("phone", "attic")), get(drafts), patch(drafts, shared()), get(drafts)],
                [
                    patch(TEMPLATE, {"rescanIntervalS": 45}),
                    get(TEMPLATE),
                    post(FOLDERS, folder("notes", "Notes", "sendreceive", "phone")),
                    *map(get, [f"{FOLDERS}/notes", ledger]),
                ],
                [delete(peer("laptop")), *map(get, [ledger, f"{FOLDERS}/photos", DEVICES])],
                [delete(scores), get(peer("tablet")), get(scores).fails(), get(FOLDERS)],
            ],
        }
