"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

Config = Annotated[Path, Argument(help="A run config or a task file.")]
Out = Annotated[
    Path | None, Option(help="Write here, replacing only an earlier run's files.", show_default="results/NAME-TIME")
]
NoCache = Annotated[bool, Option("--no-cache", help="Neither read nor write the cache.")]
Verify = Annotated[bool, Option("--verify", help="Score again with the packages, and print the largest difference.")]
Device = Annotated[str, Option(help="For BERTScore: auto, cpu, mps, cuda or cuda:N.")]
Cluster = Annotated[str | None, Option(metavar="ADDRESS", help="Measure on this Ray cluster.")]
LanguageOption = Annotated[Literal["en", "ja"], Option(help="The language of the report.")]
NoExamples = Annotated[bool, Option("--no-examples", help="Leave inputs, references and outputs out of the report.")]
ResultsFolder = Annotated[Path | None, Option(help="A run's folder.", show_default="the newest in results/")]
AgainstOption = Annotated[
    Path | None, Option(metavar="RESULTS", help="An earlier run, which holds the model to compare with.")
]
Details = Annotated[bool, Option("--details", help="Also print every metric and finding, slices and signatures.")]
