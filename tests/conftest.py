import os
from pathlib import Path

import pytest
from hypothesis import settings

os.environ["SDL_VIDEODRIVER"] = "dummy"
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def public_data():
    """Return the folder of a public data set, or skip the test where it is absent."""
    root = Path(os.environ.get("TOMARENA_DATA", Path(__file__).parents[2] / "shared" / "data"))

    def find(name):
        if not (root / name).exists():
            pytest.skip(f"the data set {name} is absent; set TOMARENA_DATA to its parent folder")
        return root / name

    return find
