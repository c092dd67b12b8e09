"""A machine that is short of room, or of a package."""

import json
import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

import harness
from harness.core import limits
from tests.helpers import error_of, run_task, write
from tests.models import save_tiny_model

KERNEL = """
from harness.core.compiled import kernel
@kernel
def double(number): return 2 * number
print(double(21), sum(double.stats.cache_hits.values()))
"""


def run_kernel(before=""):
    if not Path("own.py").exists():
        write("own.py", KERNEL)
    command, place = (
        [sys.executable, "-c", f"{before}\nimport own"],
        {"NUMBA_CACHE_DIR": str(Path("kernels").resolve())},
    )
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | place).stdout.split()


@pytest.mark.parametrize("ending", ["nbi", "nbc"])
def test_a_damaged_kernel_is_compiled_again(ending):
    run_kernel()
    (path,) = Path("kernels").rglob(f"*.{ending}")
    data = path.read_bytes()
    at = data.find(b"\x7fELF") + 200 if b"\x7fELF" in data else len(data) // 3  # in the machine code itself
    path.write_bytes(data[:at] + b"\xcc" * 40 + data[at + 40 :])
    assert [run_kernel(), run_kernel()] == [["42", "0"], ["42", "1"]]


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on the size of files")
def test_a_full_disk_only_costs_time():
    assert run_kernel("import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))") == ["42", "0"]


@pytest.mark.parametrize(
    ("tokenizer", "package"),
    [
        ({"tokenizer_class": "BertJapaneseTokenizer", "word_tokenizer_type": "mecab"}, "fugashi"),
        ({"tokenizer_class": "XLMTokenizer"}, "sacremoses"),
    ],
)
def test_a_tokenizer_s_package_is_named(tokenizer, package):
    if find_spec(package):
        pytest.skip("it is installed")
    Path(save_tiny_model("model", "bert"), "tokenizer.json").unlink()
    write("model/tokenizer_config.json", json.dumps(tokenizer))
    for name in ("vocab.txt", "vocab.json", "merges.txt"):
        write(f"model/{name}", "[UNK]\n")
    with pytest.raises(harness.InputError, match=f"pip install {package}"):
        harness.score(["a"], ["a"], type="generation", language="en", metrics=[{"bertscore": {"model": "model"}}])


@pytest.mark.parametrize(
    ("limit", "most", "words"),
    [("ROWS", 5, "has 6 lines"), ("ROWS", 11, "12 rows"), ("ITEMS", 5, "6 items"), ("TASK_BYTES", 20, "24 bytes")],
)
def test_limits_follow_the_memory(monkeypatch, limit, most, words):
    write("a.txt", list("ababab"))
    yaml = "type: classification\nreferences: a.txt\noutputs: a.txt"
    monkeypatch.setattr(limits, limit, most)
    monkeypatch.setattr(limits, "MEMORY", limits.memory())
    assert f"{words}; with the memory here, the limit is {most}" in error_of(yaml)
    monkeypatch.setattr(limits, "MEMORY", limits.memory() // 3)
    assert run_task(yaml)["items"] == 6
