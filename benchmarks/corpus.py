"""Texts to time on, from a folder in the layout of the wmt24-news-systems repository."""

import random
from dataclasses import dataclass
from pathlib import Path

ENGLISH_SYSTEMS = 26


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
    if language == "en":
        return _english(_lines(root / "sources/en-de.txt"))
    outputs = {path.stem: _lines(path) for path in sorted(root.glob(f"system-outputs/en-{language}/*.txt"))}
    return Corpus(language, _lines(root / f"references/en-{language}.refA.txt"), outputs)


def _english(sources: list[str]) -> Corpus:
    """WMT24 has no English outputs, so each system is the source with a share of its words replaced."""
    chance, words = random.Random(0), " ".join(sources).split()

    def edited(text: str, share: float) -> str:
        return " ".join(chance.choice(words) if chance.random() < share else word for word in text.split())

    shares = {f"edited-{system}": 0.15 + system / 100 for system in range(ENGLISH_SYSTEMS)}
    return Corpus("en", sources, {name: [edited(text, share) for text in sources] for name, share in shares.items()})
