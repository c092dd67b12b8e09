"""COMET and sentence similarity as whole processes, beside their packages."""

import argparse
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import harness
from benchmarks.corpus import Corpus, english, load
from benchmarks.corpus import sources as corpus_sources
from benchmarks.timing import HARNESS, against, duration, peak_memory, print_table, process, seconds

_SIMILARITY_SCRIPT = """
import sys
from sentence_transformers import SentenceTransformer
model = SentenceTransformer(sys.argv[1])
references, *systems = (open(path, encoding="utf-8").read().split("\\n")[:-1] for path in sys.argv[2:])
wanted = model.encode(references)
print([float(model.similarity_pairwise(model.encode(outputs), wanted).mean()) for outputs in systems])
"""
_MODELS = {"en": "all-MiniLM-L6-v2", "ja": "paraphrase-multilingual-MiniLM-L12-v2"}


def _row(work: str, corpus: Corpus, folder: Path, metric: str, peer: list[str] | None, more: str = "") -> list[str]:
    files = f"references: references.txt\noutputs: [{', '.join(f'{name}.txt' for name in corpus.outputs)}]\n{more}"
    (folder / "task.yaml").write_text(f"type: translation\nlanguage: {corpus.language}\n{files}\nmetrics: [{metric}]")
    peaks: list[float] = []
    command = HARNESS, "run", folder / "task.yaml", "--out", folder / "out", "--no-cache"
    ours = seconds(lambda: peaks.append(peak_memory(*command)), most=1)
    theirs = against(seconds(partial(process, *peer), most=1), ours) if peer else "–"
    size = f"{len(corpus.outputs)} × {len(corpus.references):,}"
    return [work, corpus.language, size, duration(ours), f"{peaks[0]:.2f} GB", theirs]


def _rows(wmt24: Path, wmt23: Path, comet: list[str] | None) -> Iterator[list[str]]:
    corpora = {"en": english(wmt23), "ja": load(wmt24, "ja")}
    for language, name in _MODELS.items():
        with tempfile.TemporaryDirectory() as folder:
            files, model = (
                (corpus := corpora[language].first(5, 300)).write(Path(folder)),
                f"sentence-transformers/{name}",
            )
            harness.score(
                ["a"], ["a"], type="generation", language="en", metrics=[{"similarity": {"model": model}}], cache=False
            )  # downloads it
            peer = [sys.executable, "-c", _SIMILARITY_SCRIPT, model, *files]
            yield _row("`similarity`", corpus, Path(folder), "{similarity: {long: truncate}}", peer)
    if comet:
        with tempfile.TemporaryDirectory() as folder:
            references, *files = (corpus := load(wmt24, "de").first(5, 60)).write(Path(folder))
            sources = Path(folder, "sources.txt")
            sources.write_text("".join(f"{text}\n" for text in corpus_sources(wmt24)[:60]), "utf-8")
            peer = [comet[0], "--model", comet[1], "--gpus", "0", "-s", str(sources), "-r", references, "-t", *files]
            metric = f"{{comet: {{model: '{Path(comet[1]).absolute()}'}}}}"
            yield _row("`comet`", corpus, Path(folder), metric, peer, "inputs: sources.txt")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.learned", description=__doc__)
    parser.add_argument("wmt24", type=Path, help="a clone of wmt-conference/wmt24-news-systems")
    parser.add_argument("wmt23", type=Path, help="a clone of wmt-conference/wmt23-news-systems")
    parser.add_argument("--comet", nargs=2, metavar=("COMET_SCORE", "CKPT"), help="the package's command, and a model")
    arguments = parser.parse_args()
    columns = ["metric", "language", "systems × segments", "harness", "peak memory", "package"]
    print_table("Learned metrics", columns, _rows(arguments.wmt24, arguments.wmt23, arguments.comet))
