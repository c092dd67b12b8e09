"""What all judges share: their options, what they are shown, and asking each thing once."""

import json
import tomllib
from abc import abstractmethod
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np
from pydantic import PrivateAttr

from harness.config.endpoint import Endpoint
from harness.config.fields import FilePath, Name
from harness.core.arrays import Array
from harness.core.cache import Cache, key_of
from harness.core.errors import bad, listing, quote, suggest
from harness.core.items import Items
from harness.core.messages import note
from harness.data.sources.content import decode, read_bytes
from harness.metrics.base import Context, Needs, Review, signature
from harness.metrics.judges.slots import Slot, slots_of, value_of
from harness.metrics.shapes import Mean, Remote
from harness.models.batch import work_through
from harness.models.endpoint import Client, Failure
from harness.text.chat import as_prose
from harness.text.templates import fill, placeholders

Ruling = tuple[float, str | None]  # a score and its reason; NaN and the reply; or NaN and None for no reply
_COLD = {"temperature": 0}
_SHOWN = {"input": "input", "context": "context", "references": "reference"}


@cache
def _wording() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("wording.toml").read_text("utf-8"))


class Question(NamedTuple):
    system: str
    user: str


class Judging(Remote, Mean):
    model: Name
    rubric: Name | None = None
    prompt: str | None = None  # in place of the rubric and all around it
    prompt_file: FilePath | None = None
    system: str | None = None
    fields: dict[str, str] = {}
    language: Literal["en", "ja"] | None = None

    needs_answers: ClassVar[str | None] = "outputs"
    needs_references: ClassVar[bool] = False
    wrapper: ClassVar[str]
    sides: ClassVar[tuple[str, ...]]  # the endings of the outputs that it is shown

    _slots: dict[str, Slot] = PrivateAttr(default_factory=dict)
    _has_context: bool = PrivateAttr(False)
    _failures: list[str] = PrivateAttr(default_factory=list)
    _own_temperature: bool = PrivateAttr(False)  # the server takes no other
    _asked: Array = PrivateAttr()  # [models, items]

    @abstractmethod
    def questions(self, items: Items) -> Iterable[Question | None]: ...

    @abstractmethod
    def read(self, reply: str, shown: str, *, cut_off: bool) -> Ruling: ...

    @property
    @abstractmethod
    def verdict_schema(self) -> dict[str, Any]: ...

    @property
    def terms(self) -> dict[str, Any]:
        """Its further options, for its wrapper and its signature."""
        return {}

    def bind(self, kind: str, context: Context) -> None:
        super().bind(kind, context)
        served = [name for name, facts in context.models.items() if facts.endpoint]
        if self.model not in served:
            remedy = f"Give it an `endpoint` under `models` in the run config. {suggest(self.model, served)}"
            raise bad(f"the judge {quote(self.model)} has no endpoint", remedy.strip())
        if [self.rubric, self.prompt, self.prompt_file].count(None) != 2 or (self.rubric and self.system):
            remedy = "Give a `rubric`; or a whole `prompt` or `prompt_file`, with a `system` if you like."
            raise bad("a judge needs one thing to go by", remedy)
        if self.prompt_file:
            path = context.folder / self.prompt_file
            self.prompt, self.prompt_file = decode(read_bytes(path), "utf-8-sig", str(path)).replace("\r\n", "\n"), None
        rubrics = _wording()["rubrics"]
        if self.rubric and self.rubric not in rubrics and self.rubric.isascii() and " " not in self.rubric:
            remedy = f"{suggest(self.rubric, rubrics)} Or write your own rubric in a sentence."
            raise bad(f"there is no ready-made rubric {quote(self.rubric)}", remedy)
        self.language = self.language or ("ja" if context.language.code == "ja" else "en")
        self._bind_slots(placeholders(self.rubric, self.system, self.prompt))

    def _bind_slots(self, names: list[str]) -> None:
        for name in self.fields.keys() - names:
            raise bad(f"`fields` names {quote(name)}, which is no placeholder here", suggest(name, names))
        self._slots = slots_of(names, self.fields, pairs=len(self.sides) > 1, whole=bool(self.prompt))
        shown = {slot.side for slot in self._slots.values() if slot.field == "output"}
        if self.prompt and shown != ({0, 1} if len(self.sides) > 1 else {None}):
            wanted = " and ".join(f"{{output{side}}}" for side in self.sides)
            raise bad(
                "the `prompt` does not show what is to be judged",
                f"Put {wanted} in it, or map its names under `fields`.",
            )

    @property
    def run_needs(self) -> Needs:
        fields = {} if self.prompt else {"context": False} | Slot("input").needs
        for slot in self._slots.values():
            fields |= {name: needed or fields.get(name, False) for name, needed in slot.needs.items()}
        return Needs(endpoints=(self.model,), fields=fields)

    def prepare(self, items: Items) -> None:
        def given(slot: Slot) -> bool:
            return any(
                value_of(slot, items, model, item) for model in range(len(items.models)) for item in range(len(items))
            )

        if empty := [name for name, slot in self._slots.items() if slot.field != "output" and not given(slot)]:
            raise bad(
                f"no item has anything for {listing(empty)}", "Add it to the task, or name its column under `fields`."
            )
        self._has_context = not self.prompt and given(Slot("context"))
        if self.rubric == "faithfulness" and not self._has_context and not given(Slot("input")):
            raise bad(
                "there is nothing for the outputs to be faithful to", "Give them a `context` column, or an `input`."
            )
        if self._last_turn and not any(id.endswith(f"/{self._last_turn}") for id in items.ids):
            raise bad(f"the `prompt` is for turn {self._last_turn} of a conversation, which no item is", "Use another.")

    @property
    def _last_turn(self) -> int:
        return max((slot.turn for slot in self._slots.values()), default=0)

    @property
    def endpoint(self) -> Endpoint:
        endpoint = self._context.models[self.model].endpoint
        assert endpoint is not None
        return endpoint

    def _wrapped(self, rubric: str) -> str:
        words, language = _wording(), self.language
        rubric = words["rubrics"][rubric][language] if rubric in words["rubrics"] else rubric
        context = words["context"][language] * self._has_context
        wrapped: str = words[self.wrapper][language].format(rubric=rubric, context=context, **self.terms)
        return wrapped

    def question(self, items: Items, models: Sequence[int], item: int) -> Question | None:
        """About these models' answers, in this order. None for a turn that the prompt is not for."""
        if self._last_turn and not items.ids[item].endswith(f"/{self._last_turn}"):
            return None

        def filled(template: str) -> str:
            def value(name: str) -> list[str]:
                slot = self._slots[name]
                about = models if slot.side is None else [models[slot.side]]
                return list(dict.fromkeys(as_prose(value_of(slot, items, model, item)) for model in about))

            return fill(template, value)

        if self.prompt:
            return Question(filled(self.system or ""), filled(self.prompt))
        case: dict[str, Any] = {}
        for name, field in _SHOWN.items():
            values = [value_of(Slot(field), items, model, item) for model in models]
            if not any(values) or (self.rubric, field) == ("faithfulness", "reference"):
                continue
            alike = values.count(values[0]) == len(values)
            case |= (
                {name: values[0]} if alike else {name + side: own for side, own in zip(self.sides, values, strict=True)}
            )
        case |= {
            f"output{side}": items.whole_outputs[model][item] for side, model in zip(self.sides, models, strict=True)
        }
        rubric = filled(str(self.rubric)) if self._slots else str(self.rubric)
        return Question(self._wrapped(rubric), json.dumps(case, ensure_ascii=False))

    @property
    def signature(self) -> str:
        return self._signed(({} if self._own_temperature else _COLD) | self.endpoint.shown_settings())

    @property
    def measuring_key(self) -> str:
        return f"{self.endpoint.base_url}|{self._signed(_COLD | self.endpoint.settings)}"

    def _signed(self, settings: dict[str, Any]) -> str:
        told = [self._wrapped(self.rubric)] if self.rubric else [self.system or "", self.prompt or ""]
        return signature(
            self.kind,
            model=self.endpoint.model,
            settings=json.dumps(settings, sort_keys=True),
            scale="{low:g}-{high:g}".format(**self.terms) if self.terms else None,
            prompt=key_of(*told, *map(repr, sorted(self.fields.items()))).hex()[:8],
            rubric=self.rubric,
        )

    def _known(self, items: Items, cache: Cache) -> tuple[dict[Question, bytes], dict[Question, Ruling]]:
        """Each distinct question's key, and the verdicts that the cache holds."""
        prefix, varies = self.measuring_key, bool(self._slots)
        keys = {each: key_of(prefix, *each[not varies :]) for each in self.questions(items) if each}
        stored = cache.get(keys.values())
        verdicts = {
            each: self.read(stored[key].decode(), each.user, cut_off=False)
            for each, key in keys.items()
            if key in stored
        }
        return keys, verdicts

    def requests_to_send(self, items: Items, cache: Cache) -> int:
        keys, verdicts = self._known(items, cache)
        return len(keys) - sum(not np.isnan(score) for score, _ in verdicts.values())

    def verdicts(self, items: Items, cache: Cache, advance: Callable[[int], None]) -> dict[Question, Ruling]:
        keys, verdicts = self._known(items, cache)
        wanted = [each for each in keys if each not in verdicts or np.isnan(verdicts[each][0])]
        self._own_temperature = bool(cache.get([refusal := key_of(self.measuring_key, "temperature")]))
        advance(max(0, len(items.models) * len(items) - len(wanted)))
        if not wanted:
            return verdicts
        client, wishes = Client(self.endpoint), _COLD | ({} if self.prompt else _structured(self.verdict_schema))

        async def ask(question: Question) -> Failure | None:
            messages = [{"role": role, "content": text} for role, text in question._asdict().items() if text]
            if isinstance(reply := await client.ask(messages, **wishes), Failure):
                return reply
            cut_off = reply.finish_reason in ("length", "model_length")
            verdicts[question] = self.read(reply.text, question.user, cut_off=cut_off)
            if not np.isnan(verdicts[question][0]):
                cache.put(
                    {keys[question]: reply.text.encode()} | ({refusal: b""} if "temperature" in client.refused else {})
                )
            return None

        self._failures = work_through(client, ask, wanted, advance)
        self._own_temperature |= "temperature" in client.refused
        if not verdicts:
            cause = f"the judge {quote(self.model)} gave no answer ({self._failures[0]})"
            raise bad(cause, "Check its `endpoint`, and that the server is running.")
        return verdicts

    def review(self, items: Items, rows: Array) -> Review:
        ungraded = np.isnan(rows[..., 0]) & self._asked
        unanswered = int((ungraded & np.array([[each is None for each in own] for own in self._reasons])).sum())
        review = Review({"unjudged": ungraded.sum(1)})
        if self.rubric == "faithfulness" and not self._has_context:
            review.notices.append(note("judged_by_input", metric=self.name))
        if unanswered:
            review.notices.append(note("judge_failed", metric=self.name, count=unanswered, why=self._failures[0]))
        if unread := int(ungraded.sum() - unanswered):
            review.notices.append(note("judge_unread", metric=self.name, count=unread))
        return review


def _structured(verdict: dict[str, Any]) -> dict[str, Any]:
    properties = {"reason": {"type": "string"}} | verdict
    schema = {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}
    return {
        "response_format": {"type": "json_schema", "json_schema": {"name": "verdict", "strict": True, "schema": schema}}
    }
