"""Others' programs, which tools/peers.sh installs."""

import pytest
from harness import BUILD

PEERS = BUILD / "peers"


def peers_python():
    """The interpreter that has them. Skips the test if they are not installed."""
    if not (PEERS / "installed").exists():
        pytest.skip(f"no programs of others in {PEERS}; run tools/peers.sh")
    return PEERS / "bin" / "python"
