"""The one client for model endpoints."""

import asyncio
import json
import os
import re
import ssl
import sys
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qsl, quote_plus, urlsplit

from harness.config.endpoint import HIDDEN, Endpoint
from harness.core.errors import bad
from harness.text.chat import Messages
from harness.text.cleaning import repair
from harness.text.replies import ABORTED, choice_text, tokens_used

_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")  # never reached through a proxy
_HOPELESS_STATUSES = (401, 402, 403, 404, 405, 407)
_REFUSALS, _STRUCTURED = (400, 415, 422, 500, 501), "response_format"
_SEEDS = ("seed", "random_seed")
_NO_QUOTA = re.compile(r"insufficient_quota|per ?day|limit: 0\b|billing_(?:hard_limit|not_active)", re.I)
_SHORTEST_SECRET = 8  # local servers take keys such as "x", which ordinary text is full of
_LIKE_A_KEY = re.compile(r"(?=.*[0-9])[!-~]{12,}")
_LONGEST_ERROR = 500


@dataclass(frozen=True)
class Reply:
    text: str
    input_tokens: int | None
    output_tokens: int | None
    latency: float
    finish_reason: str | None


@dataclass(frozen=True)
class Failure:
    reason: str
    hopeless: bool = False  # the next request would fail the same way
    unreachable: bool = False


class Client:
    """Sends the named keys, and only those, to the named endpoint, and only there."""

    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        self.refused: set[str] = set()  # wishes that the server would not have
        self._structured = False  # it has taken that wish
        self.stopping = False  # no further attempt begins
        key = self._variable(endpoint.api_key_env, "api_key_env") if endpoint.api_key_env else ""
        headers = {name.lower(): self._variable(each, "headers_env") for name, each in endpoint.headers_env.items()}
        self._query = {name: self._variable(each, "query_env") for name, each in endpoint.query_env.items()}
        self._headers = ({"authorization": f"Bearer {key}"} if key else {}) | headers
        self._keys = [each.rpartition(" ")[2] for each in (key, *headers.values(), *self._query.values())]
        self._latencies: dict[Any, float] = {}

    def _variable(self, name: str, key: str) -> str:
        value = os.environ.get(name, "").strip()
        if not (value and value.isascii() and value.isprintable()):
            cause = f"a variable that `{key}` names for {self.endpoint.shown_url()} holds no key"
            raise bad(cause, "Set that environment variable to the endpoint's key.")
        return value

    async def __aenter__(self) -> "Client":
        import openai

        parts = urlsplit(self.endpoint.base_url)
        try:
            own: dict[str, Any] = {"trust_env": False, "verify": ssl.create_default_context()}
            http = openai.DefaultAsyncHttpxClient(
                follow_redirects=False, **(own if parts.hostname in _THIS_MACHINE else {})
            )
        except (ValueError, OSError) as error:
            what = "SSL_CERT_FILE or SSL_CERT_DIR" if isinstance(error, OSError) else "HTTPS_PROXY or ALL_PROXY"
            remedy = "Name a PEM file of certificates, or a proxy that starts with http://, https:// or socks5://."
            raise bad(f"what {what} names cannot be used", remedy) from None
        self._send, http.send = http.send, self._attempt  # type: ignore[method-assign]
        self._client = openai.AsyncOpenAI(
            base_url=parts._replace(path=parts.path.removesuffix("/chat/completions"), query="", fragment="").geturl(),
            api_key="unused",  # or the package would take OPENAI_API_KEY
            timeout=None,
            max_retries=self.endpoint.retries,
            default_query=dict(parse_qsl(parts.query)) | self._query,
            http_client=http,
        )
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._client.close()

    async def _attempt(self, request: Any, **options: Any) -> Any:
        """One of the package's tries, with a deadline and the headers that are meant for this endpoint."""
        if self.stopping:
            raise asyncio.CancelledError
        for header in set(request.headers) - {"host", "accept", "content-type", "content-length", "user-agent"}:
            del request.headers[header]
        request.headers.update(self._headers)
        start = time.perf_counter()
        try:
            async with asyncio.timeout(self.endpoint.timeout):
                response = await self._send(request, **options)
        except Exception as error:  # of a kind that the package tries again
            raise _connection_error(request) from error
        self._latencies[asyncio.current_task()] = time.perf_counter() - start
        if _is_hopeless(response):
            response.headers["x-should-retry"] = "false"
        return response

    async def ask(self, messages: Messages, repeat: int = 0, **wishes: Any) -> Reply | Failure:
        """`wishes` are settings to do without if the server refuses them. Each `repeat` has its own seed."""
        import openai

        settings = self.endpoint.body
        settings = settings | {
            name: seed + repeat for name in _SEEDS if type(seed := settings.get(name)) is int and seed >= 0
        }
        wishes = {name: wish for name, wish in wishes.items() if name not in self.refused and name not in settings}
        try:
            body = {"messages": messages, "model": self.endpoint.model} | wishes | settings
            text = await self._client.post("/chat/completions", cast_to=str, body=body)
        except openai.APIStatusError as error:
            said = error.response.text
            if error.status_code in _REFUSALS and (named := _named(wishes, said)):
                self.refused |= named
                return await self.ask(messages, repeat, **wishes)
            # Servers have many ways to say that they lack structured output, and one way to show it.
            if error.status_code in _REFUSALS and wishes.pop(_STRUCTURED, None) and not self._structured:
                if isinstance(reply := await self.ask(messages, repeat, **wishes), Reply) and not self._structured:
                    self.refused.add(_STRUCTURED)
                return reply
            return Failure(f"HTTP {error.status_code}: {self._words(said)}", _is_hopeless(error.response))
        except openai.APIConnectionError as error:
            return self._no_reply(error)
        self._structured |= _STRUCTURED in wishes
        try:
            return self._reply(json.loads(text), self._latencies[asyncio.current_task()])
        except (ValueError, TypeError, AttributeError, LookupError, RecursionError, OverflowError):
            return Failure(f"the reply is not a chat completion: {self._words(text)}")

    def _no_reply(self, error: BaseException) -> Failure:
        causes = [error]
        while len(causes) < 12 and (cause := causes[-1].__cause__ or causes[-1].__context__):
            causes.append(cause)
        if any(type(each) is TimeoutError and not each.args for each in causes):
            return Failure(f"no answer within {self.endpoint.timeout:g} s", unreachable=True)
        words = self._words(next(filter(None, map(str, reversed(causes)))))
        if untrusted := any(isinstance(each, ssl.SSLCertVerificationError) for each in causes):
            words += "; SSL_CERT_FILE can name the certificates to trust"
        return Failure(f"no connection to {self.endpoint.shown_url()}: {words}", untrusted, unreachable=True)

    def _reply(self, body: dict[str, Any], latency: float) -> Reply | Failure:
        choice, usage = body["choices"][0], body.get("usage") or {}
        text, finish = choice_text(choice), choice.get("finish_reason")
        # Ollama sends what it has, without a reason or any tokens, when its runner stops.
        if finish in ABORTED or choice.get("error") or (finish is None and usage.get("total_tokens") == 0 and text):
            said = f": {self._words(json.dumps(choice))}" if choice.get("error") else ""
            return Failure(f"the server broke off its reply{said}")
        if not isinstance(text, str):
            return Failure("the reply holds no text")
        given = made = None
        with suppress(ValueError, TypeError, AttributeError):
            given, made = (count if count is not None and count >= 0 else None for count in tokens_used(usage))
        return Reply(
            self._answer(text), given, made, latency, self._answer(finish) if isinstance(finish, str) else None
        )

    def _answer(self, text: str) -> str:
        """A key such as "anything" is a word that an answer may hold."""
        text = _without([key for key in self._keys if not key.isalpha() or len(key) >= 20], text, "[key]")
        return _without(list(filter(_LIKE_A_KEY.fullmatch, self.endpoint.hidden)), text, HIDDEN)

    def _words(self, said: str) -> str:
        """What a server says of an error, where it may echo any part of the request."""
        text = _without(self.endpoint.hidden, _without(self._keys, _message(said), "[key]"), HIDDEN)
        return " ".join(text.split())[:_LONGEST_ERROR]


def _named(wishes: Iterable[str], said: str) -> set[str]:
    """Those that an error complains of. One that echoes the whole request names them all, and so none."""
    return set() if '"messages"' in said.replace("\\", "") else {name for name in wishes if name in said.lower()}


def _message(body: str) -> str:
    """Servers nest it in several ways, and Gemini puts a list around that."""
    try:
        found = json.loads(body)
    except (ValueError, RecursionError):
        return body
    found = found[0] if isinstance(found, list) and found else found
    while isinstance(found, dict) and (inner := found.get("error") or found.get("message") or found.get("detail")):
        found = found.get("message") or inner
    return found if isinstance(found, str) else json.dumps(found, ensure_ascii=False)


def _connection_error(request: Any) -> Exception:
    """Of whichever HTTP library made the request."""
    library = sys.modules[type(request).__module__.partition(".")[0]]
    error: Exception = library.TransportError("", request=request)
    return error


def _is_hopeless(response: Any) -> bool:
    status = response.status_code
    return status in _HOPELESS_STATUSES or (status in (400, 429) and bool(_NO_QUOTA.search(response.text)))


def _without(secrets: list[str], text: str, mark: str) -> str:
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= _SHORTEST_SECRET:
            escaped = (json.dumps(secret, ensure_ascii=plain)[1:-1] for plain in (True, False))
            for spelling in (secret, quote_plus(secret), repr(secret)[1:-1], *escaped):
                text = text.replace(spelling, mark)
    return repair(text)
