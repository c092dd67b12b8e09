"""The git commit that a folder is at."""

import subprocess
from pathlib import Path


def commit_of(folder: Path) -> str | None:
    """With -dirty if tracked files have changed. None without git or a repository."""
    command = ["git", "-c", "core.fsmonitor=false", "describe", "--always", "--dirty", "--abbrev=12", "--exclude=*"]
    try:
        done = subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, timeout=10)
    except (OSError, subprocess.TimeoutExpired):
        return None
    return done.stdout.decode(errors="replace").strip() or None
