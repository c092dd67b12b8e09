"""Which weights a model's name stands for."""

import hashlib
import json
import logging
from dataclasses import dataclass
from importlib.metadata import distributions
from pathlib import Path

from xxhash import xxh3_128

from harness.core.errors import InputError, bad, quote

_MODEL_FILES = (".json", ".safetensors", ".bin", ".txt", ".model", ".codes")
_TOKENIZER_PACKAGES = {
    "fugashi": "fugashi unidic-lite",
    "sentencepiece": "sentencepiece protobuf",
    **{name: name for name in ("unidic-lite", "ipadic", "protobuf", "sudachipy", "rhoknp", "sacremoses", "tiktoken")},
}


@dataclass(frozen=True)
class Checkpoint:
    name: str  # on the hub, or a folder's path
    revision: str  # the hub's commit, or the hash of the folder's files
    depth: int
    local: bool

    @property
    def files(self) -> tuple[Path, ...]:
        """What another machine could not download."""
        return tuple(model_files(Path(self.name))) if self.local else ()

    @property
    def loading(self) -> dict[str, object]:
        """Options for `from_pretrained`. Code that comes with a model is never run."""
        return {"revision": None if self.local else self.revision, "trust_remote_code": False}


def model_files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if path.suffix in _MODEL_FILES and path.is_file())


def _is_installed(package: str) -> bool:
    return any(distributions(name=package))


def unavailable(model: str, error: Exception) -> InputError:
    causes = f"{error} {error.__cause__} {error.__context__}".lower().replace("unidic_lite", "unidic-lite")
    causes += " sentencepiece" * ("tiktoken" in causes)  # without it, transformers tries tiktoken and blames that
    named = [name for name in _TOKENIZER_PACKAGES if name in causes and not _is_installed(name)]
    if named:
        packages = " ".join(_TOKENIZER_PACKAGES[name] for name in named)
        return bad(f"the model {quote(model, 200)} needs {named[0]} for its tokenizer", f"Run: pip install {packages}")
    reason = str(error).strip().partition("\n")[0].partition(". ")[0].rstrip(".")[:200]
    remedy = "Check its name and your connection (a private model needs HF_TOKEN), or set `model` to a local folder."
    return bad(f"the model {quote(model, 200)} could not be loaded ({reason or type(error).__name__})", remedy)


def find_checkpoint(model: str, folder: Path | None, revision: str | None) -> Checkpoint:
    try:
        if folder:
            config, digest = folder / "config.json", xxh3_128()
            for path in model_files(folder):
                with path.open("rb") as file:
                    digest.update(path.name.encode() + hashlib.file_digest(file, xxh3_128).digest())
            commit = digest.hexdigest()
        else:
            from huggingface_hub import hf_hub_download
            from huggingface_hub.utils.tqdm import disable_progress_bars

            logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
            with disable_progress_bars():
                config = Path(hf_hub_download(model, "config.json", revision=revision))
            commit = config.parent.name
        settings = json.loads(config.read_text("utf-8"))
        keys = ("encoder_layers", "num_hidden_layers", "n_layers", "n_layer", "num_layers")
        depth = next(settings[key] for key in keys if key in settings)
    except Exception as error:  # the hub's client passes on whatever the network raises
        raise unavailable(model, error) from None
    return Checkpoint(str(folder or model), commit, depth, folder is not None)
