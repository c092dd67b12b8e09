"""Telling which tool wrote a JSON file."""

import re

OPENING = 200_000  # characters that are searched
_KEYS = {
    "lm-eval": r'"filtered_resps"\s*:',
    "openai-batch": r'"custom_id"\s*:',
    "promptfoo": r'"(evalId|testIdx)"\s*:',
    "inspect": r'"eval"\s*:\s*\{',
    "label-studio": r'"(completed_by|was_cancelled|from_name)"\s*:',
}


def detect_log(text: str) -> str | None:
    return next((log for log, key in _KEYS.items() if re.search(key, text[:OPENING])), None)
