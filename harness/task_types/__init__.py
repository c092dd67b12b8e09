"""Every task type by name. A module is imported only when its type is used."""

from importlib import import_module

from harness.task_types.base import TaskType

TASK_TYPES = {
    "summarization": "text:Summarization",
    "translation": "text:Translation",
    "generation": "text:Generation",
    "qa": "qa:Questions",
    "multilabel": "multilabel:Multilabel",
    "extraction": "extraction:Extraction",
    "retrieval": "retrieval:Retrieval",
    "classification": "classification:Classification",
    "regression": "regression:Regression",
    "human": "human:Human",
    "outcomes": "outcomes:Outcomes",
}


def task_type(name: str) -> TaskType:
    module, _, own = TASK_TYPES[name].partition(":")
    return getattr(import_module(f"harness.task_types.{module}"), own)()
