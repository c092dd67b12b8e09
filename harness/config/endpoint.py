"""A model's server, and what of it may be shown or stored."""

import re
from collections.abc import Iterator
from typing import Annotated, Any
from urllib.parse import parse_qsl, unquote, urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints, field_serializer, field_validator

from harness.config.fields import Strict, typed

HIDDEN = "[hidden]"
_HARMLESS_STEP = re.compile(
    r"|v[0-9]{1,2}(?:alpha|beta)?[0-9]?|api|openai|deployments|engines|compatible-mode|inference"
)
_HARMLESS_SETTING = re.compile(
    r"temperature|seed|random_seed|stop|stop_token_ids|(?:top|min|typical)_[pk]|(?:max|min)_\w*tokens|\w+_penalty"
    r"|(?:top_)?logprobs|logit_bias|response_format|guided_\w+|structured_outputs|grammar|verbosity|service_tier"
    r"|(?:reasoning_)?effort|thinking_(?:budget|level)|budget_tokens|num_(?:ctx|predict)|n_predict|type|format"
)


def _harmless(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: each if _HARMLESS_SETTING.fullmatch(key) else _harmless(each) for key, each in value.items()}
    return value if value is None or isinstance(value, bool | float) else HIDDEN


def _hidden(value: Any, shown: Any) -> Iterator[str]:
    if isinstance(value, dict):
        for key, each in value.items():
            yield from _hidden(each, shown if shown == HIDDEN else shown[key])
    elif shown == HIDDEN and isinstance(value, list):
        yield from _hidden(dict(enumerate(value)), shown)
    elif shown == HIDDEN:
        yield from (str(value), str(value).rpartition(" ")[2])  # a server may echo the key without its "Bearer"


def _variable_name(name: str) -> str:
    # Many keys are valid names too, but are longer, and mix cases with digits.
    if not name.isidentifier() or (len(name) >= 24 and re.search("[a-z]", name) and re.search("[0-9].*[0-9]", name)):
        raise ValueError("give the name of an environment variable, such as MY_KEY, not the key itself")
    return name


Variable = Annotated[str, AfterValidator(_variable_name)]
Header = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_-]+$")]


class Endpoint(Strict):
    """A server that speaks OpenAI's chat completions API."""

    base_url: str
    model: str
    api_key_env: Variable | None = Field(None, description="The environment variable that holds the key.")
    headers_env: dict[Header, Variable] = Field({}, description="Headers, and the variables that hold their values.")
    query_env: dict[str, Variable] = Field({}, description="Query parameters, and the variables that hold them.")
    settings: Annotated[dict[str, Any], BeforeValidator(typed)] = Field(
        {}, description="Sent with each request, such as {temperature: 0, max_tokens: 256}."
    )
    concurrency: int = Field(4, ge=1, le=256)
    timeout: float = Field(120, gt=0, description="Seconds for one attempt, from its start to its last byte.")
    retries: int = Field(3, ge=0, le=20)

    @field_validator("base_url")
    @classmethod
    def _plain_url(cls, url: str) -> str:
        try:
            parts = urlsplit(url)
            sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and url.isprintable()
        except ValueError:  # whose words may repeat a part of the URL
            sound = False
        if not sound:
            raise ValueError("give a URL such as http://127.0.0.1:8000/v1")
        if "@" in parts.netloc or dict(parse_qsl(parts.query, keep_blank_values=True)).keys() - {"api-version"}:
            raise ValueError("keep secrets out of the URL; use `api_key_env`, `headers_env` or `query_env`")
        return url

    @field_validator("settings")
    @classmethod
    def _one_whole_answer(cls, settings: dict[str, Any]) -> dict[str, Any]:
        if taken := _flattened(settings).keys() & {"model", "messages", "stream", "n", "api_key"}:
            raise ValueError(f"`{min(taken)}` cannot be set here")
        return settings

    @property
    def body(self) -> dict[str, Any]:
        return _flattened(self.settings)

    @field_serializer("settings", "base_url")
    def _stored(self, value: object) -> Any:
        return self.shown_url() if isinstance(value, str) else self.shown_settings()

    def shown_settings(self) -> dict[str, Any]:
        shown: dict[str, Any] = _harmless(self.settings)
        return shown

    def shown_url(self) -> str:
        parts = urlsplit(self.base_url)
        steps = (step if self._is_harmless(step) else HIDDEN for step in parts.path.split("/"))
        return parts._replace(path="/".join(steps), fragment="").geturl()

    @property
    def hidden(self) -> list[str]:
        """The parts of its address and settings that are not known to be harmless."""
        steps = [step for step in urlsplit(self.base_url).path.split("/") if not self._is_harmless(step)]
        return [*steps, *map(unquote, steps), *_hidden(self.settings, self.shown_settings())]

    def _is_harmless(self, step: str) -> bool:
        return step == self.model or bool(_HARMLESS_STEP.fullmatch(step))


def _flattened(settings: dict[str, Any]) -> dict[str, Any]:
    """Servers' manuals put their own settings under `extra_body`, which their client sends beside the others."""
    if isinstance(extra := settings.get("extra_body"), dict):
        return {key: each for key, each in settings.items() if key != "extra_body"} | extra
    return settings
