"""Whether an output is JSON, and meets a schema."""

import json
from collections.abc import Callable
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import BeforeValidator, Field

from harness.config.fields import typed
from harness.core.arrays import Array
from harness.core.cache import key_of
from harness.core.errors import bad, listing, quote
from harness.core.items import Items
from harness.data.sources.content import decode, read_bytes
from harness.data.sources.records import parse_json
from harness.metrics.base import Context, signature
from harness.metrics.shapes import Mean, Share
from harness.text.json_fields import INVALID, find_json

# A schema must say one of these. An example of a record would be a valid schema that allows anything.
_KEYWORDS = ("type", "properties", "required", "items", "$ref", "anyOf", "oneOf", "allOf", "enum", "const")


class JsonValid(Share, Mean):
    form: Annotated[dict[str, Any] | str | None, BeforeValidator(typed)] = Field(None, alias="schema")  # or its file

    needs_answers: ClassVar[str | None] = "outputs"
    needs_references: ClassVar[bool] = False

    def bind(self, kind: str, context: Context) -> None:
        super().bind(kind, context)
        if isinstance(self.form, str):
            path = context.folder / self.form
            self.form = parse_json(str(path), decode(read_bytes(path), "utf-8-sig", str(path)), typed=True)
        if self.form is not None and not (isinstance(self.form, dict) and self.form.keys() & _KEYWORDS):
            raise bad("`schema` is no JSON Schema", f"A schema has at least one of {listing(_KEYWORDS)}.")
        self._validator()

    def _validator(self) -> Callable[[Any], bool] | None:
        if not isinstance(self.form, dict):
            return None
        import jsonschema_rs

        try:
            return jsonschema_rs.validator_for(self.form, retriever=_no_other_documents).is_valid
        except (ValueError, jsonschema_rs.ReferencingError) as error:
            where = ".".join(map(str, getattr(error, "instance_path", ())))
            cause = (
                f"`schema` is no JSON Schema{f' at {quote(where)}' * bool(where)}: {str(error).splitlines()[0][:200]}"
            )
            raise bad(cause, "Correct it, and keep all of it in one document.") from None

    @property
    def signature(self) -> str:
        return signature(self.kind, schema=self.form and key_of(json.dumps(self.form, sort_keys=True)).hex()[:8])

    def measure(self, items: Items) -> Array:
        meets = self._validator()

        def is_valid(text: str) -> bool:
            try:
                return (value := find_json(text)) is not INVALID and (meets is None or meets(value))
            except ValueError:  # of a number or a nesting that the validator cannot hold
                return False

        valid = {text: is_valid(text) for own in items.whole_outputs for text in set(own)}
        return np.array([list(map(valid.__getitem__, own)) for own in items.whole_outputs], float)[..., None]


def _no_other_documents(address: str) -> Any:
    raise ValueError("a schema is never fetched")
