"""Which weights a model's name stands for."""

import hashlib
import json
import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

from xxhash import xxh3_128

from harness.core.errors import InputError, bad, quote

_MODEL_FILES = (".json", ".safetensors", ".bin", ".txt", ".model", ".codes")
_TOKENIZER_PACKAGES = {
    "fugashi": "fugashi unidic-lite",
    **{name: name for name in ("unidic-lite", "ipadic", "protobuf", "sudachipy", "rhoknp", "sacremoses", "tiktoken")},
}


@dataclass(frozen=True)
class Checkpoint:
    name: str  # on the hub, or a folder's path
    revision: str  # the hub's commit, or the hash of the folder's files
    local: bool
    files: tuple[str, ...] = ()  # within the folder: what another machine could not download

    @property
    def loading(self) -> dict[str, Any]:
        """Options for `from_pretrained`. Code that comes with a model is never run."""
        return {"revision": None if self.local else self.revision, "trust_remote_code": False}

    def file(self, path: str) -> Path:
        """It need not exist."""
        from huggingface_hub.errors import EntryNotFoundError

        if self.local:
            return Path(self.name, path)
        try:
            return _download(self.name, path, self.revision)
        except EntryNotFoundError:
            return Path(os.devnull, path)

    def settings(self, path: str) -> Any:
        """What a JSON file of it holds, if it has that file."""
        with loading(self.name):
            return json.loads(file.read_text("utf-8")) if (file := self.file(path)).is_file() else {}

    @property
    def depth(self) -> int:
        settings = self.settings("config.json")
        keys = ("encoder_layers", "num_hidden_layers", "n_layers", "n_layer", "num_layers")
        with loading(self.name):
            return next(settings[key] for key in keys if key in settings)


def _download(model: str, path: str, revision: str | None) -> Path:
    from huggingface_hub import hf_hub_download
    from huggingface_hub.utils.tqdm import disable_progress_bars

    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    with disable_progress_bars() if path.endswith((".json", ".yaml")) else nullcontext():
        return Path(hf_hub_download(model, path, revision=revision))


def _is_installed(package: str) -> bool:
    return any(distributions(name=package))


def _unavailable(model: str, error: Exception) -> InputError:
    causes = f"{error} {error.__cause__} {error.__context__}".lower().replace("unidic_lite", "unidic-lite")
    causes += " protobuf" * ("tiktoken" in causes)  # without it, transformers tries tiktoken and blames that
    named = [name for name in _TOKENIZER_PACKAGES if name in causes and not _is_installed(name)]
    if named:
        packages = " ".join(_TOKENIZER_PACKAGES[name] for name in named)
        return bad(f"the model {quote(model, 200)} needs {named[0]} for its tokenizer", f"Run: pip install {packages}")
    reason = str(error).strip().partition("\n")[0].partition(". ")[0].rstrip(".")[:200]
    remedy = "Check its name and your connection (a private model needs HF_TOKEN), or set `model` to a local folder."
    return bad(f"the model {quote(model, 200)} could not be loaded ({reason or type(error).__name__})", remedy)


@contextmanager
def loading(model: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # the hub's client and transformers pass on whatever the network and readers raise
        raise _unavailable(model, error) from None


def find_checkpoint(
    model: str, folder: Path | None, revision: str | None, index: str = "config.json", more: Sequence[str] = ()
) -> Checkpoint:
    """`index` is the file that describes it, and `more` are patterns for its files beside the usual ones."""
    with loading(model):
        if not folder:
            return Checkpoint(model, _download(model, index, revision).parent.name, local=False)
        if not (folder / index).is_file():
            raise bad(f"the model {quote(model, 200)} has no {index}", "Name the folder that holds that file.")
        paths = {path for path in folder.iterdir() if path.suffix in _MODEL_FILES}
        paths.update(*(folder.glob(pattern) for pattern in (index, *more)))
        files, digest = [path.relative_to(folder).as_posix() for path in sorted(paths) if path.is_file()], xxh3_128()
        for name in files:
            with (folder / name).open("rb") as file:
                digest.update(name.encode() + hashlib.file_digest(file, xxh3_128).digest())
        return Checkpoint(str(folder), digest.hexdigest(), True, tuple(files))
