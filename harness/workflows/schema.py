"""The JSON Schemas with which editors complete and check configs."""

import json
from typing import Any, Literal

from harness.config.run import RunConfig
from harness.config.task import TaskConfig
from harness.metrics.catalogue import CATALOGUE, all_kinds, built_in
from harness.task_types import TASK_TYPES


def schema_text(kind: Literal["task", "run"]) -> str:
    schema = (TaskConfig if kind == "task" else RunConfig).model_json_schema()
    if kind == "task":
        schema["properties"]["type"]["enum"] = list(TASK_TYPES)
        _describe_metrics(schema)
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema"} | _without_titles(schema)
    return json.dumps(schema, indent=1, ensure_ascii=False) + "\n"


def _describe_metrics(schema: dict[str, Any]) -> None:
    options = {}
    for name, family in all_kinds().items():
        metric = built_in(family)
        schema["$defs"][metric.__name__] = {
            key: value for key, value in metric.model_json_schema().items() if key != "description"
        }
        options[name] = {"$ref": f"#/$defs/{metric.__name__}", "description": CATALOGUE[family][1]}
    own = r"^(human|judge)\.|:"
    schema["$defs"]["Metric"] = {
        "anyOf": [
            {"enum": list(options)},
            {"type": "string", "pattern": own},
            {
                "type": "object",
                "properties": options,
                "patternProperties": {own: {}},
                "additionalProperties": False,
                "maxProperties": 1,
            },
        ]
    }
    one = {"$ref": "#/$defs/Metric"}
    schema["properties"]["metrics"] = {"anyOf": [{"type": "array", "items": one}, one]}


def _without_titles(node: Any) -> Any:
    if isinstance(node, dict):
        return {key: _without_titles(value) for key, value in node.items() if key != "title"}
    return list(map(_without_titles, node)) if isinstance(node, list) else node
