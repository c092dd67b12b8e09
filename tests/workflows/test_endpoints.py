"""What real servers do."""

import asyncio
import json
import signal
import socket
import ssl
import subprocess
import threading
import time
from contextlib import suppress

import pytest
import trustme

import harness
from harness.config.endpoint import Endpoint
from harness.models import endpoint
from harness.models.batch import work_through
from tests.helpers import COMMAND, write
from tests.stand_in import StandIn, completion
from tests.workflows.test_generate import ANSWERS, KEY, config, saved


def reply(usage=None, **choice):
    return 200, json.dumps({"choices": [{"finish_reason": "stop"} | choice], "usage": usage})


def test_azure_s_header_and_version_and_a_key_in_the_query(cli, server, monkeypatch):
    monkeypatch.setenv("MY_KEY", KEY)
    server.answer = lambda prompt: (403, server.paths[-1])
    url = f"{server.url}/chat/completions?api-version=2024-10-21"
    done = cli("generate", config(url, more="headers_env: {api-key: MY_KEY}, query_env: {code: MY_KEY}"))
    assert server.paths[0] == f"/v1/chat/completions?api-version=2024-10-21&code={KEY}"
    assert server.headers[0]["api-key"] == KEY and "code=[key]" in done.err
    done = cli("generate", config(f"{server.url}?key={KEY}"))
    assert "`query_env`" in done.err and KEY not in done.err
    assert KEY not in cli("generate", config(f"{server.url}/{KEY}"), "--dry-run").out


def test_a_key_that_is_a_word_stays_in_answers(cli, server, monkeypatch):
    monkeypatch.setenv("MY_KEY", "anything")
    server.answer = lambda prompt: completion("Ask anything.")
    cli("generate", config(server.url, more="api_key_env: MY_KEY"))
    assert saved()["q1"]["output"] == "Ask anything."


def test_numbers_as_yaml_spells_them(cli, server):
    cli("generate", config(server.url, more="settings: {a: .7, b: +1., c: 1e-2, d: '.7', extra_body: {e: 1_000}}"))
    assert [server.requests[0][key] for key in "abcde"] == [0.7, 1, 0.01, ".7", 1000]


def test_parts_and_thinking_tokens(cli, server):
    parts = [{"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]}, {"type": "text", "text": "Hi"}]
    usage = {"prompt_tokens": 10, "completion_tokens": 2, "total_tokens": 512}
    server.answer = lambda prompt: reply(usage, message={"content": parts})
    cli("generate", config(server.url))
    assert (saved()["q1"]["output"], saved()["q1"]["output_tokens"]) == ("Hi", 502)


@pytest.mark.parametrize("finish", ["abort", "error", "insufficient_system_resource", None])
def test_a_reply_that_was_broken_off_is_not_kept(cli, server, finish):
    server.answer = lambda prompt: reply({"total_tokens": 0}, message={"content": "Hal"}, finish_reason=finish)
    assert "broke off" in cli("generate", config(server.url)).err and not saved()


def test_one_that_a_file_already_holds_is_asked_for_again(cli, server):
    write(ANSWERS, [{"id": "q1", "output": "Hal", "finish_reason": "abort"}])
    assert cli("generate", config(server.url)).status == 0
    assert harness.run("run.yaml").items["task"].scores["exact_match"].all()


@pytest.mark.parametrize(
    ("status", "body", "most"),
    [
        (429, {"error": {"message": "Pay up.", "code": "insufficient_quota"}}, 4),
        (429, [{"error": {"message": "Pay up.", "details": [{"quotaId": "RequestsPerDay"}]}}], 4),
        (400, {"object": "error", "message": "Pay up."}, 11),
        (422, {"detail": "Pay up."}, 11),
    ],
)
def test_a_futile_run_stops_with_the_server_s_words(cli, server, status, body, most):
    server.answer = lambda prompt: (status, json.dumps(body))
    assert f"(HTTP {status}: Pay up.)" in cli("generate", config(server.url, count=200)).err
    assert len(server.requests) <= most


def test_a_block_of_refused_items_does_not_hide_the_rest(cli, server):
    server.answer = lambda prompt: (400, "too long") if int(prompt.split()[1][1:]) < 20 else completion("fine")
    cli("generate", config(server.url, more="concurrency: 1", count=100))
    assert len(saved()) == 80


def test_a_reply_that_trickles_has_a_deadline_and_is_tried_again(cli, server):
    server.answer = lambda prompt: (200, (time.sleep(0.05) or " " for _ in range(400)))
    assert "no answer within 0.3 s" in cli("generate", config(server.url, more="timeout: 0.3, retries: 1", count=1)).err
    assert len(server.requests) == 2


def test_one_slow_reply_holds_up_no_other(cli, server):
    rest = threading.Event()

    def answer(prompt):
        if "w59 " in prompt:
            rest.set()
        return completion(str("w0 " not in prompt or rest.wait(20)))

    server.answer = answer
    cli("generate", config(server.url, more="concurrency: 2", count=60))
    assert saved()["q1"]["output"] == "True"


def test_ctrl_c_keeps_what_is_in_flight_and_waits_for_no_retry(server):
    asked, pressed = threading.Barrier(3, timeout=60), threading.Event()

    def answer(prompt):
        asked.wait()
        pressed.wait(60)
        return completion("paid for") if "w0" in prompt else (429, "{}", {"retry-after-ms": "50000"})

    server.answer = answer
    with subprocess.Popen([*COMMAND, "generate", config(server.url, more="concurrency: 2", count=2)]) as run:
        asked.wait()
        run.send_signal(signal.SIGINT)
        time.sleep(0.3)
        pressed.set()
        assert run.wait(30) == 130
    assert (list(saved()), len(server.requests)) == (["q1"], 2)


def test_inside_a_notebook_s_own_loop(server):
    client = endpoint.Client(Endpoint(base_url=server.url, model="m"))

    async def request(text):
        await client.ask([{"role": "user", "content": text}])

    async def cell():
        return work_through(client, request, ["a"], lambda _: None)

    assert asyncio.run(cell()) == [] and len(server.requests) == 1


@pytest.mark.parametrize("local", [True, False])
def test_a_company_s_own_certificates(cli, monkeypatch, local):
    monkeypatch.setattr(endpoint, "_THIS_MACHINE", ("127.0.0.1",) * local)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    authority, context, server = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), StandIn()
    authority.issue_cert("127.0.0.1").configure_cert(context)
    server.socket = context.wrap_socket(server.socket, server_side=True)
    with server:
        path = config(server.url.replace("http", "https"), more="retries: 0")
        assert "SSL_CERT_FILE can name" in cli("generate", path).err
        monkeypatch.setenv("SSL_CERT_FILE", str(write("ca.pem", authority.cert_pem.bytes())))
        assert cli("generate", path).status == 0


def test_a_socks_proxy(cli, server, monkeypatch):
    def relay(listener):
        client, _ = listener.accept()
        with client, socket.create_connection(server.server_address) as target, suppress(OSError):
            for answer in (b"\5\0", b"\5\0\0\1" + bytes(6)):
                client.recv(999)
                client.sendall(answer)
            threading.Thread(target=pipe, args=[client, target], daemon=True).start()
            pipe(target, client)
            client.shutdown(socket.SHUT_RDWR)

    def pipe(source, sink):
        with suppress(OSError):
            while data := source.recv(9999):
                sink.sendall(data)

    monkeypatch.setattr(endpoint, "_THIS_MACHINE", ())
    for name in ("no_proxy", "http_proxy"):
        monkeypatch.setenv(name, "")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        (proxy := threading.Thread(target=relay, args=[listener], daemon=True)).start()
        monkeypatch.setenv("all_proxy", f"socks5://127.0.0.1:{listener.getsockname()[1]}")
        assert cli("generate", config(server.url, count=1)).status == 0
        proxy.join(10)
        assert not proxy.is_alive()
    monkeypatch.setenv("all_proxy", "socks4://127.0.0.1:1")
    assert "socks5://" in cli("generate", config(server.url)).err


@pytest.mark.parametrize("status", [200, 400])
def test_a_server_that_echoes_its_request(cli, server, status):
    said = lambda: json.dumps([server.paths[-1], server.requests[-1]])  # noqa: E731
    server.answer = lambda prompt: completion(said()) if status == 200 else (400, json.dumps({"message": said()}))
    done = cli("generate", config(f"{server.url}/hush-0123456789", more="""settings: {pw: 'hush"0123456789'}"""))
    assert "hush" not in (shown := done.err + str(saved())) and "[hidden]" in shown
