"""What the page's markup and its script share: addresses of views, and data in few bytes."""

import base64
import zlib
from urllib.parse import urlencode

from markupsafe import Markup
from pydantic_core import to_json

from harness.core.display import visible


def view(task: str, at: str, **choices: object) -> str:
    """The address of a section. What it leaves unsaid of the metric and the two models stays as the reader has it."""
    return "#" + urlencode({key: visible(str(each)) for key, each in {"task": task, **choices, "at": at}.items()})


def packed(data: object) -> Markup:
    return Markup(base64.b64encode(zlib.compress(to_json(data, inf_nan_mode="null"), 1)).decode())
