"""Writes the fields of an IngressController, for edits: `python -m tests.controller_fields DEFINITION.json`."""

import json
import sys
from pathlib import Path

TARGET = Path(__file__).parents[1] / "plugins/plugin_utils/_core/edits/ingress_controller.json"


def fields_from(definition):
    root = {"apiVersion": "string", "kind": "string", "metadata": "ObjectMeta", "status": "any"}
    types, choices = {}, {}

    def type_of(schema, name):
        if schema["type"] == "array":
            return "[]" + type_of(schema["items"], name)
        if schema["type"] != "object":
            return schema["type"]
        if "additionalProperties" in schema:
            return "{}" + type_of(schema["additionalProperties"], name)
        if not (fields := schema.get("properties")):
            return "any"
        types[name] = {field: type_of(part, f"{name}.{field}") for field, part in fields.items()}
        for field, part in fields.items():
            if "enum" in part:
                choices.setdefault(name, {})[field] = list(filter(None, part["enum"]))
        return name

    spec = definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"]
    types["IngressController"] = root | {"spec": type_of(spec, "spec")}
    return {
        "source": "the IngressController definition of openshift/api (Apache-2.0)",
        "types": types,
        "choices": choices,
    }


if __name__ == "__main__":
    text = json.dumps(fields_from(json.loads(Path(sys.argv[1]).read_text())), separators=(",", ":"), sort_keys=True)
    TARGET.write_text(text.replace('},"', '},\n"') + "\n")
