"""Texts to time on, from clones of the wmt23- and wmt24-news-systems repositories."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Corpus:
    language: str
    references: list[str]
    outputs: dict[str, list[str]]

    def first(self, systems: int, segments: int | None = None) -> "Corpus":
        outputs = {name: texts[:segments] for name, texts in list(self.outputs.items())[:systems]}
        return Corpus(self.language, self.references[:segments], outputs)

    def times(self, copies: int) -> "Corpus":
        """More segments that are all new texts: each joins the halves of two segments."""

        def grown(texts: list[str]) -> list[str]:
            halves = [(text[:middle], text[middle:]) for text in texts for middle in [_middle(text)]]
            return [
                start + halves[(at + copy) % len(texts)][1]
                for copy in range(copies)
                for at, (start, _) in enumerate(halves)
            ]

        return Corpus(self.language, grown(self.references), {name: grown(own) for name, own in self.outputs.items()})

    def write(self, folder: Path) -> list[str]:
        """The paths of the references and then of each system's outputs."""
        files = {"references": self.references} | self.outputs
        for name, texts in files.items():
            (folder / f"{name}.txt").write_text("".join(f"{text}\n" for text in texts), "utf-8")
        return [str(folder / f"{name}.txt") for name in files]


def _middle(text: str) -> int:
    space = text.find(" ", len(text) // 2)
    return space if space > 0 else (len(text) + 1) // 2


def _lines(path: Path) -> list[str]:
    return path.read_text("utf-8-sig").removesuffix("\n").split("\n")


def load(wmt24: Path, language: str) -> Corpus:
    root = wmt24 / "txt"
    outputs = {path.stem: _lines(path) for path in sorted(root.glob(f"system-outputs/en-{language}/*.txt"))}
    return Corpus(language, _lines(root / f"references/en-{language}.refA.txt"), outputs)


def english(wmt23: Path) -> Corpus:
    """WMT24 has no English outputs. These are WMT23's from Japanese."""
    files = sorted(wmt23.glob("txt/system-outputs/*.ja-en.hyp.*.en"))
    outputs = {path.stem.partition(".hyp.")[2]: _lines(path) for path in files}
    return Corpus("en", _lines(wmt23 / "txt/references/generaltest2023.ja-en.ref.refA.en"), outputs)


def sources(wmt24: Path) -> list[str]:
    return _lines(wmt24 / "txt/sources/en-de.txt")
