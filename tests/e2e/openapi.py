"""Holds requests and answers against an OpenAPI 3.0 description. It needs the package jsonschema."""

import json
import re
from pathlib import Path


class Description:
    def __init__(self, file):
        self.root = json.loads(Path(file).read_text())
        self.checked = set()
        self.unknown = set()

    def resolved(self, node):
        while "$ref" in node:
            parts = node["$ref"].split("/")[1:]
            node = self.root
            for part in parts:
                node = node[part]
        return node

    def errors(self, value, schema):
        import jsonschema

        validator = jsonschema.Draft4Validator({**schema, "components": self.root["components"]})
        return [error.message for error in validator.iter_errors(value)]

    def operation(self, method, path):
        """Returns the matching operation with the fewest variables. A file's path may be empty, or hold slashes."""
        for template, operations in sorted(self.root["paths"].items(), key=lambda candidate: candidate[0].count("{")):
            pattern = re.sub(r"\{\w+\}", "[^/]+", template.replace("/{path}", "(/.*)?"))
            if method.lower() in operations and re.fullmatch(pattern, path):
                self.checked.add(f"{method} {template}")
                return operations[method.lower()]
        self.unknown.add(f"{method} {re.sub('[0-9a-f]{40}|[0-9]+', '#', path)}")

    def faults(self, method, path, query, body):
        if not (operation := self.operation(method, path)):
            return []
        known = {
            parameter["name"]: parameter["schema"]
            for parameter in map(self.resolved, operation.get("parameters", []))
            if parameter["in"] == "query"
        }
        faults = [f"no parameter {name}" for name in query.keys() - known.keys()]
        for name in query.keys() & known.keys():
            faults += self.errors(
                int(query[name]) if known[name].get("type") == "integer" else query[name], known[name]
            )
        if body is not None:
            schema = operation["requestBody"]["content"]["application/json"]["schema"]
            faults += self.errors(body, schema) + [
                f"no field {name}" for name in body.keys() - schema["properties"].keys()
            ]
        return [f"{method} {path}: {fault}" for fault in faults]

    def answer_faults(self, method, path, body):
        """Names an answer's fields that are not described, or have another type. It may leave fields out."""
        if not (operation := self.operation(method, path)):
            return []
        success = next(answer for status, answer in operation["responses"].items() if status.startswith("2"))
        schema = self.resolved(success)["content"]["application/json"]["schema"]
        return [f"the answer to {method} {path}: {fault}" for fault in self.shape_faults(body, schema, "")]

    def shape_faults(self, value, schema, name):
        schema = self.resolved(schema)
        if choices := schema.get("oneOf", schema.get("anyOf", schema.get("allOf"))):
            return min((self.shape_faults(value, choice, name) for choice in choices), key=len)
        if value is None:
            return [] if schema.get("nullable") else [f"{name} is null"]
        if isinstance(value, list) and "items" in schema:
            return [fault for item in value for fault in self.shape_faults(item, schema["items"], f"{name}[]")]
        if not isinstance(value, dict) or "properties" not in schema:
            return self.errors(value, {key: schema[key] for key in ("type", "enum") if key in schema})
        faults = []
        for key, part in value.items():
            described = schema["properties"].get(key, schema.get("additionalProperties"))
            faults += self.shape_faults(part, described, f"{name}.{key}") if described else [f"no field {name}.{key}"]
        return faults
