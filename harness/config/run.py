"""The run config."""

from typing import Annotated

from pydantic import BeforeValidator, Field

from harness.config.endpoint import Endpoint
from harness.config.fields import Correction, FilePath, Name, Strict, as_list, as_path_mapping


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


class RunConfig(Strict):
    """Several tasks, and facts about the models."""

    name: Name | None = Field(None, description="By default, the file's stem.")
    description: str = Field("", description="Shown at the top of the report.")
    tasks: Annotated[
        list[TaskEntry],
        BeforeValidator(
            lambda tasks: [as_path_mapping(task) for task in as_list(tasks)],
            json_schema_input_type=str | list[str | TaskEntry],
        ),
    ]
    baseline: Name | None = Field(None, description="The model in production.")
    seed: int = Field(0, ge=0)
    correction: Correction = Field("holm", description="For the number of pairs, on every board that sets none.")
    currency: str = ""
    models: dict[Name, ModelFacts] = {}
