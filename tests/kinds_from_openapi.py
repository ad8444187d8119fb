"""Derives the edit engine's kinds.json from a real API server: `python -m tests.kinds_from_openapi`."""

import json
from pathlib import Path

from tests.lab import Lab

KINDS_FILE = Path(__file__).parent.parent / "plugins/plugin_utils/_core/edits/kinds.json"
KINDS = {
    "v1": ("ConfigMap", "Namespace", "Pod", "ReplicationController", "Service", "ServiceAccount"),
    "apps/v1": ("DaemonSet", "Deployment", "ReplicaSet", "StatefulSet"),
    "batch/v1": ("CronJob", "Job"),
    "rbac.authorization.k8s.io/v1": ("ClusterRole", "ClusterRoleBinding", "Role", "RoleBinding"),
}
_SPECIAL = {"IntOrString": "int-or-string", "Quantity": "quantity"}


def derive(lab):
    definitions = json.loads(lab.kubectl("get", "--raw", "/openapi/v2"))["definitions"]
    full_names, types = {}, {}

    def named(full_name):
        name, schema = full_name.rpartition(".")[2], definitions[full_name]
        if "properties" not in schema:
            return _SPECIAL.get(name) or type_of(schema)
        if name not in full_names:
            full_names[name] = full_name
            # The server writes `status`, so its fields are of no use to an edit.
            types[name] = {key: "any" if key == "status" else type_of(of) for key, of in schema["properties"].items()}
        assert full_names[name] == full_name, f"two types are called {name}"
        return name

    def type_of(schema):
        if "$ref" in schema:
            return named(schema["$ref"].rpartition("/")[2])
        if schema["type"] == "array":
            return "[]" + type_of(schema["items"])
        if "additionalProperties" in schema:
            return "{}" + type_of(schema["additionalProperties"])
        return schema["type"] if schema["type"] in ("string", "integer", "boolean") else "any"

    kinds = {}
    for full_name, schema in definitions.items():
        for served in schema.get("x-kubernetes-group-version-kind", ()):
            version = f"{served['group']}/{served['version']}".lstrip("/")
            if served["kind"] in KINDS.get(version, ()):
                kinds[named(full_name)] = version
    return {"kinds": kinds, "types": types}


def as_text(data):
    """One type on each line, so that a new Kubernetes release gives a readable diff."""

    def compact(value):
        return json.dumps(value, sort_keys=True, separators=(",", ":"))

    lines = ",\n".join(f'"{name}":{compact(fields)}' for name, fields in sorted(data["types"].items()))
    return f'{{"kinds":{compact(data["kinds"])},\n"types":{{\n{lines}\n}}}}\n'


if __name__ == "__main__":
    with Lab.start(nodes=0) as started:
        KINDS_FILE.write_text(as_text(derive(started)))
