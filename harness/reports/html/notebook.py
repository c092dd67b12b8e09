"""Results as plain tables in a notebook."""

from harness.reports.html.grid import grid, text
from harness.reports.outline import brief
from harness.reports.voice import Voice
from harness.results.stored import Stored


def notebook_html(results: Stored) -> str:
    say, parts = Voice(), []
    for section in brief(results, say, details_too=True):
        parts.append(f"<h3>{text(section.title)} <small>{text(section.subtitle)}</small></h3>")
        parts += [f"<p>{text(sentence)}</p>" for sentence in section.prose]
        parts += [
            f"<h4>{text(table.title)}</h4>{grid(table, say)}<p><small>{text(table.caption)}</small></p>"
            for table in section.tables
        ]
        parts += [f"<p><em>{text(notice)}</em></p>" for notice in section.notices]
    # These classes keep MathJax from typesetting a name such as $x_1$.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'
