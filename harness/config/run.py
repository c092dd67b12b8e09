"""The run config."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from harness.config.endpoint import Endpoint
from harness.config.fields import Correction, FilePath, Name, Names, Strict, as_list, as_path_mapping


class Price(Strict):
    """For a million tokens."""

    input: float = Field(ge=0)
    output: float = Field(ge=0)


class ModelFacts(Strict):
    price: Price | None = None
    development_cost: float | None = Field(None, gt=0)
    endpoint: Endpoint | None = None
    prompt: str | None = Field(None, description="In place of the tasks' own.")
    system: str | None = Field(None, description="In place of the tasks' own.")
    generate: bool = Field(True, description="False for a model that only judges.")


class TaskEntry(Strict):
    path: FilePath
    weight: float = Field(1, ge=0, description="Its share of the overall board; 0 leaves it off.")


def is_inline(task: Any) -> bool:
    return isinstance(task, dict) and "path" not in task and bool(task.keys() - {"weight"})


def _as_entry(task: Any) -> Any:
    """An inline task is checked as a task file is."""
    return {"path": "(inline)", "weight": task.get("weight", 1)} if is_inline(task) else as_path_mapping(task)


class RunConfig(Strict):
    """Several tasks, and facts about the models."""

    name: Name | None = Field(None, description="By default, the file's stem.")
    description: str = Field("", description="Shown at the top of the report.")
    tasks: Annotated[
        list[TaskEntry],
        BeforeValidator(
            lambda tasks: [_as_entry(task) for task in as_list(tasks)],
            json_schema_input_type=str | list[str | TaskEntry | dict[str, Any]],
        ),
    ]
    baseline: Name | None = Field(None, description="The model in production.")
    seed: int = Field(0, ge=0)
    correction: Correction = Field("holm", description="For the number of pairs, on every board that sets none.")
    overall: Names = Field([], description="Models to rank overall, on the tasks that they all have.")
    currency: str = ""
    models: dict[Name, ModelFacts] = {}
