"""Where `harness report` puts what it renders."""

import sys
from pathlib import Path
from typing import cast

from harness.core.messages import ReportLanguage
from harness.reports import EXTENSIONS, ReportFormat, render
from harness.reports.paper import render_table
from harness.reports.saving import save_report
from harness.reports.voice import Voice
from harness.results.finding import find_results, open_results


def export(
    results: Path | None,
    format: ReportFormat | None,
    to: Path | None,
    language: ReportLanguage,
    *,
    examples: bool,
    table: str | None,
) -> Path | None:
    """Returns the file that was written, or None for standard output."""
    by_extension = {extension: name for name, extension in EXTENSIONS.items()}
    format = format or cast(
        ReportFormat, by_extension.get(to.suffix.lower() if to else "", "markdown" if table else "html")
    )
    folder = find_results(results)
    if to is None and (format == "xlsx" or (format == "html" and sys.stdout.isatty())):
        to = (
            folder / f"{'table' if table else 'report'}{'' if language == 'en' else f'.{language}'}{EXTENSIONS[format]}"
        )
    stored = open_results(folder)
    content = (
        render_table(stored, table, format, Voice(language))
        if table
        else render(stored, format, language, examples=examples)
    )
    if to:
        save_report(to, content)
    else:
        sys.stdout.buffer.write(content)
        sys.stdout.flush()
    return to
