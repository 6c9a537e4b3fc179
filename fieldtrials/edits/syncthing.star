# Syncthing 1.19's configuration API. Every write decodes its body over a base (the defaults for POST and PUT, the stored
# row for PATCH), tidies the result, and stores it under the id in the *result*, whatever the path says.
FOLDERS, DEVICES, OPTIONS = "/rest/config/folders", "/rest/config/devices", "/rest/config/options"
NEW_FOLDER, NEW_DEVICE = "/rest/config/defaults/folder", "/rest/config/defaults/device"
BASE32 = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567"
HOST_NAME = "vm"
WORDS = {  # Words that an enumeration accepts, and their meaning. Any other word means the first.
    "type": {"sendreceive": "sendreceive", "sendonly": "sendonly", "readonly": "sendonly", "receiveonly": "receiveonly",
             "receiveencrypted": "receiveencrypted"},
    "compression": {"metadata": "metadata", "always": "always", "never": "never", "false": "never"}}
GO_TYPES = {"type": "config.FolderType", "compression": "protocol.Compression", "deviceID": "protocol.DeviceID",
            "order": "config.PullOrder", "devices": "[]config.FolderDeviceConfiguration", "minDiskFree": "config.Size",
            "minHomeDiskFree": "config.Size", "value": "float64", "list": "[]string"}
JSON_KINDS = {"int": "number", "float": "number", "list": "array", "dict": "object"}
def error(status, message): return reply(status, text=message + "\n", headers={"Content-Type": "text/plain; charset=utf-8"})
def done(): return reply(200, text="")

# Device ids: 52 base32 digits, with a Luhn check digit after every 13. They sort as the bytes that they encode.
def luhn(digits):
    products = [BASE32.index(c) * (1 + i % 2) for i, c in enumerate(digits.elems())]
    return BASE32[-sum([p // 32 + p % 32 for p in products]) % 32]
def id_order(id): return [BASE32.find(c) for c in id.elems()]
def parse_id(sent):  # Gives (the canonical id, None) or (None, the complaint).
    id = re.sub("[- ]", "", sent.strip("=").upper()).replace("0", "O").replace("1", "I").replace("8", "B")
    if not id: return "", None
    if len(id) not in (52, 56): return None, "%s: device ID invalid: incorrect length" % json.encode(sent)
    checked = ""
    for at in range(0, len(id), len(id) // 4):
        group = id[at:at + 13]
        bad = re.search("[^A-Z2-7]", group)
        if bad and len(id) == 52: return None, "illegal base32 data at input byte %d" % id.index(bad[0])
        if bad: return None, "digit '%s' not valid in alphabet \"%s\"" % (bad[0], BASE32)
        checked += group + luhn(group)
        if len(id) == 56 and not id.startswith(checked): return None, '"%s": check digit incorrect' % id
    return "-".join([checked[at:at + 7] for at in range(0, 56, 7)]), None

# Go's json.Unmarshal: changes `into` in place, skips nulls and unknown members, and returns the first complaint.
def mismatch(value, field, go_type):
    kind = "number %s" % value if (type(value), go_type) == ("float", "int") else JSON_KINDS.get(type(value), type(value))
    return "json: cannot unmarshal %s into Go struct field %s of type %s" % (kind, field, go_type)
def decode(body, into, struct, prefix=""):
    if type(body) != "dict":
        return "json: cannot unmarshal %s into Go value of type config.%s" % (JSON_KINDS.get(type(body), type(body)), struct)
    names = {name.lower(): name for name in into}
    for sent, value in body.items():
        name, problem = names.get(sent.lower()), None
        if not name or value == None and name != "devices": continue
        wanted, field = type(into[name]), struct + "." + prefix + name
        if value != None and type(value) != wanted and not (name == "value" and type(value) in ("int", "float")):
            return mismatch(value, field, GO_TYPES.get(name, GO_TYPES.get(wanted, wanted)))
        if name == "devices":  # Items are decoded over the old items in the same positions.
            old, into[name] = into[name], []
            for i, item in enumerate(value or []):
                if item != None and type(item) != "dict": return mismatch(item, field, "config.FolderDeviceConfiguration")
                into[name].append(dict(old[i]) if i < len(old) else {"deviceID": ""})
                problem = problem or decode(item or {}, into[name][i], "FolderDeviceConfiguration", "devices.")
        elif name == "deviceID": into[name], problem = parse_id(value)
        elif wanted == "dict" and into[name]: problem = decode(value, into[name], "Size", name + ".")
        elif name in WORDS and not prefix: into[name] = WORDS[name].get(value, WORDS[name].keys()[0])
        else: into[name] = value
        if problem: return problem
def flat(value, prefix=""):  # The model names nested fields with dots.
    fields = {}
    for name, member in value.items():
        nested = type(member) == "dict" and name != "params"
        fields.update(flat(member, prefix + name + ".") if nested else {prefix + name: member})
    return fields
def document(db, route):  # A settings document as JSON. The model keeps its fields under a prefix, such as "option.".
    shown = {}
    for name, value in dict(db.get(route)).items():
        parts = name.split(".")[1:]
        if len(parts) == 1: shown[parts[0]] = value
        if len(parts) == 2: shown.setdefault(parts[0], {})[parts[1]] = value
    return shown

# A folder is shared with this device, which is the only one in the starting defaults, and with known devices, once each.
table("myself")
start(lambda db: db.insert("myself", device=document(db, NEW_FOLDER)["devices"][0]["deviceID"]))
def my_id(db): return db.all("myself")[0].device
def shares(db, devices):
    ids = set([my_id(db)] + [d["deviceID"] for d in devices if db.get(DEVICES, d["deviceID"])])
    return [{"deviceID": id, "introducedBy": "", "encryptionPassword": ""} for id in sorted(ids, key=id_order)]
def tidy_folder(db, folder):
    folder.update(devices=shares(db, folder["devices"]), rescanIntervalS=max(0, min(folder["rescanIntervalS"], 365 * 86400)))
    if folder["type"] == "receiveencrypted": folder.update(ignorePerms=True, disableTempIndexes=True)
    return folder
def show_folder(db, row): return dict(db.show(row), devices=shares(db, [{"deviceID": id} for id in row.devices]))
def store(db, collection, id, fields):
    row = db.get(collection, id)
    return db.update(row, fields) if row else db.insert(collection, fields)

def save_folder(call, db, folder):
    problem = decode(call.body, folder, "FolderConfiguration")
    if problem: return error(400, problem)
    if not folder["id"]: return error(500, "folder has empty ID")
    if not folder["path"]: return error(500, "folder %s: folder has empty path" % json.encode(folder["id"]))
    old = db.get(FOLDERS, folder["id"])
    if old and (old.type == "receiveencrypted") != (folder["type"] == "receiveencrypted"):
        return error(500, "folder type must not be changed from/to receive-encrypted")
    folder["devices"] = [d["deviceID"] for d in tidy_folder(db, folder)["devices"]]
    store(db, FOLDERS, folder["id"], flat(folder))
    return done()
def one_folder(call, db):
    row = db.get(FOLDERS, call.path["path"])
    if not row: return error(404, "No folder with given ID")
    return show_folder(db, row) if call.tool.startswith("get") else save_folder(call, db, show_folder(db, row))
operation("GET " + FOLDERS, lambda call, db: [show_folder(db, row) for row in sorted(db.all(FOLDERS), key=lambda f: f.id)])
operation(["GET %s/{id}" % FOLDERS, "PATCH %s/{id}" % FOLDERS], one_folder)
operation(["POST " + FOLDERS, "PUT %s/{id}" % FOLDERS], lambda call, db: save_folder(call, db, document(db, NEW_FOLDER)))

def save_device(call, db, device):
    problem = decode(call.body, device, "DeviceConfiguration")
    if problem: return error(400, problem)
    if device["deviceID"]:  # A device without an id is silently dropped.
        store(db, DEVICES, device["deviceID"], dict(device, addresses=device["addresses"] or ["dynamic"], encryptionPassword=""))
    return done()
def delete_device(db, row):
    defaults = db.get(NEW_FOLDER)
    if row and row.deviceID == my_id(db):  # This device comes straight back, named after its host.
        db.update(row, dict(document(db, NEW_DEVICE), deviceID=row.deviceID, name=HOST_NAME))
    elif row:
        db.delete(row)  # The learned relation takes it out of the folders.
        db.update(defaults, {"folder.devices": shares(db, defaults["folder.devices"])})
    return done()
def one_device(call, db):
    id, problem = parse_id(call.path["device_id"])
    if problem: return error(400, problem)
    row = db.get(DEVICES, id)
    if call.tool.startswith("delete"): return delete_device(db, row)
    if not row: return error(404, "No device with given ID")
    return db.show(row) if call.tool.startswith("get") else save_device(call, db, db.show(row))
def list_devices(call, db): return [db.show(row) for row in sorted(db.all(DEVICES), key=lambda d: id_order(d.deviceID))]
operation("GET " + DEVICES, list_devices)
operation(["%s %s/{id}" % (method, DEVICES) for method in ("GET", "PATCH", "DELETE")], one_device)
operation(["POST " + DEVICES, "PUT %s/{id}" % DEVICES], lambda call, db: save_device(call, db, document(db, NEW_DEVICE)))

# The two settings documents that can be changed.
def settings(route, struct, prefix, tidy):
    def patch(call, db):
        changed = document(db, route)
        problem = decode(call.body, changed, struct)
        if problem: return error(400, problem)
        db.update(db.get(route), flat(tidy(db, changed), prefix))
        return done()
    operation("PATCH " + route, patch)
settings(NEW_FOLDER, "FolderConfiguration", "folder.", lambda db, folder: dict(tidy_folder(db, folder), id=""))
settings(OPTIONS, "OptionsConfiguration", "option.",
         lambda db, options: dict(options, reconnectionIntervalS=max(5, options["reconnectionIntervalS"])))
