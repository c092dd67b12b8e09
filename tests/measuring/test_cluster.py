"""On a real Ray cluster, on loopback."""

import os
import shutil
import socket
from dataclasses import replace
from pathlib import Path

import pytest

import harness
from harness.metrics.learned import Learned
from tests.comet_models import SETTINGS, save_comet
from tests.helpers import sentences, worsened, write

pytestmark = pytest.mark.xdist_group("heavy")
REFERENCES = sentences(60)
OUTPUTS = {model: worsened(REFERENCES, 0.3, ord(model)) for model in "ab"}
FRAGILE = """
import os, signal
from pathlib import Path
from typing import ClassVar
import harness

class Fragile(harness.ItemMetric):
    log: str
    shard_characters: ClassVar[int] = 2000

    def rate(self, output, references):
        first = not Path(self.log).exists()
        with open(self.log, "a") as file:
            print(os.getpid(), file=file)
        if first:
            os.kill(os.getpid(), signal.SIGKILL)
        return len(output)
"""


@pytest.fixture(scope="module")
def addresses():
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RAY_USAGE_STATS_ENABLED", "0")
        patch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # on any system, this keeps Ray to loopback
        from ray._private.node import Node
        from ray.cluster_utils import Cluster

        # Even with usage reporting off, Ray's dashboard process asks cloud metadata services where it runs.
        patch.setattr(Node, "start_api_server", lambda *_, **__: None)
        cluster = Cluster(
            initialize_head=True,
            head_node_args={
                "num_cpus": 1,
                "object_store_memory": 2**27,
                "node_ip_address": "127.0.0.1",
                "ray_client_server_port": port,
            },
        )
        yield cluster.address, f"ray://127.0.0.1:{port}"
        cluster.shutdown()


@pytest.fixture
def address(addresses):
    return addresses[0]


def scores(metrics, **options):
    results = harness.score(
        OUTPUTS,
        REFERENCES,
        inputs=REFERENCES,
        type="translation",
        language="en",
        metrics=metrics,
        cache=False,
        **options,
    )
    return results.tasks["task"]["scores"]


def test_results_equal_the_local_run_s_without_a_shared_disk(address, tiny_bert, monkeypatch):
    shutil.copytree(tiny_bert, "model")
    metrics = ["bleu", "chrf", {"rougeL": {"stem": True}}, "ter", {"bertscore": {"model": "model", "idf": True}}]
    metrics.append({"comet": {"model": save_comet("comet", SETTINGS["sparsemax"])}})  # its weights are in a subfolder
    local, needs = scores(metrics), Learned.worker_needs

    def moved_away(metric):
        elsewhere, own = Path(shutil.copytree(metric.checkpoint.name, f"{metric.name}-elsewhere")), needs.fget(metric)
        for path in own.files.values():
            path.unlink()
        return replace(own, files={name: elsewhere / name for name in own.files})

    monkeypatch.setattr(Learned, "worker_needs", property(moved_away))
    remote = scores(metrics, cluster=address)
    for model, own in local.items():
        for metric, entry in own.items():
            # A worker's number of threads moves the last digits of float32 sums.
            close = {
                key: pytest.approx(entry[key], abs=1e-6)
                for key in ("value", "low", "high")
                if metric.startswith(("bertscore", "comet"))
            }
            assert remote[model][metric] == entry | close


def test_a_killed_worker_s_shard_is_measured_again(address):
    write("fragile.py", FRAGILE)
    metrics = [{"fragile:Fragile": {"log": str(Path("log").resolve())}}]
    remote = scores(metrics, cluster=address)
    workers = set(Path("log").read_text().split())
    assert len(workers) >= 2 and str(os.getpid()) not in workers
    assert remote == scores(metrics)


def test_a_dead_address_is_bad_input():
    with socket.socket() as unused, pytest.raises(harness.InputError, match="no Ray cluster"):
        unused.bind(("127.0.0.1", 0))
        scores(["bleu"], cluster=f"127.0.0.1:{unused.getsockname()[1]}")


def test_fields_samples_raw_outputs_and_a_metric_s_helpers_reach_the_workers(address):
    write("digits.py", "def joined(*parts):\n    return float(''.join(parts))")
    write(
        "seeing.py",
        """import digits, harness, numpy
class Seen(harness.Mean):
    needs_fields = ("n",)
    def measure(self, items):
        own = zip(items.fields["n"][0], items.samples[0], items.raw[0])
        return numpy.array([[[digits.joined(n, sample, raw[7])] for n, sample, raw in own]])
""",
    )
    outputs = [{"output": "<think>3</think>x", "sample": 2}]
    task = {"type": "generation", "language": "en", "metrics": ["seeing:Seen"], "metadata": {"n": [1]}}
    assert harness.score(outputs, ["x"], cluster=address, **task).items["task"].scores["Seen"] == 123


@pytest.mark.parametrize("word", ["local", ""])
def test_no_cluster_is_ever_started(word, monkeypatch):
    monkeypatch.setattr("ray.init", None)
    with pytest.raises(harness.InputError, match="starts none"):
        scores(["bleu"], cluster=word)


def test_from_a_machine_outside_the_cluster(addresses):
    write(
        "sized.py",
        "import harness\nclass Sized(harness.ItemMetric):\n    def rate(self, output, _): return len(output)",
    )
    assert scores(["bleu", "sized:Sized"], cluster=addresses[1]) == scores(["bleu", "sized:Sized"])
