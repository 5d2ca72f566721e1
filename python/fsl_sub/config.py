"""What the site offers."""

from ._programs import run
from .exceptions import BadConfiguration


def _ask(option: str) -> bool:
    done = run("fsl_sub", option)
    if not done.stdout:
        raise BadConfiguration(done.stderr.strip())
    return done.returncode == 0


def has_queues() -> bool:
    """Whether jobs go to a cluster."""
    return _ask("--has_queues")


def has_coprocessor(coproc: str) -> bool:
    """Whether jobs can have this kind of device; a GPU is "cuda"."""
    return _ask(f"--has_coprocessor={coproc}")
