import pytest

import harness
from tests.helpers import HOSTILE, ROOT, sentences, worsened
from tests.reports.browsing import browser, show  # noqa: F401


@pytest.fixture(scope="session")
def demo():
    return harness.load(ROOT / "tests/results/format-1")


@pytest.fixture(scope="session")
def hostile():
    """Every name and text that a user controls tries to be markup."""
    count = len(HOSTILE)
    outputs = {
        name: [
            {"output": HOSTILE[(at + item) % count], "probability": (at * item % 7) / 7, "cost": at}
            for item in range(count)
        ]
        for at, name in enumerate(HOSTILE)
    }
    return harness.score(
        outputs,
        HOSTILE,
        inputs=HOSTILE,
        metadata={HOSTILE[0]: HOSTILE},
        slices=[HOSTILE[0]],
        name=HOSTILE[0],
        description=HOSTILE[1],
        type="classification",
        positive=HOSTILE[1],
        baseline=HOSTILE[2],
        cache=False,
    )


@pytest.fixture(scope="session")
def wide():
    references = sentences(1000)
    outputs = {f"model-{at}": worsened(references, 0.2 + at / 100, at) for at in range(60)}
    return harness.score(
        outputs, references, inputs=[text * 8 for text in references], type="translation", language="en", cache=False
    )
