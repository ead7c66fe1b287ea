import json

import numpy as np
import pytest
from tomarena.envs.grid import Grid
from tomarena.envs.maps import read_map
from tomarena.envs.sight import Sight


def by_rays(walls, eye, target, n=60):
    """Cast a ray to each of many points in the target, and clip it against every wall."""
    marks = (np.arange(n) + 0.5) / n - 0.5
    rays = np.stack(np.meshgrid(marks + 1e-4, marks + 3e-4), -1).reshape(-1, 1, 2) + target - eye
    ends = np.array([(walls - eye + side) / rays for side in (-0.5, 0.5)])
    enter, leave = ends.min(0).max(-1), ends.max(0).min(-1)
    return 1 - ((enter < leave) & (leave > 0) & (enter < 1)).any(1).mean()


@pytest.mark.parametrize("seed", range(4))
def test_shares_match_ray_casting(seed):
    rng = np.random.default_rng(seed)
    grid = Grid(np.where(rng.random((9, 16)) < 0.1, "#", "."))
    eyes, targets = rng.choice(np.argwhere(grid.open), (2, 25))
    walls = np.argwhere(~grid.open)
    expected = [by_rays(walls, *pair) for pair in zip(eyes, targets, strict=True)]
    assert any(0.1 < share < 0.9 for share in expected)
    assert Sight(grid).share(eyes, targets) == pytest.approx(expected, abs=0.015)


def test_shares_match_the_food_truck_study(public_data):
    for each in json.loads(
        (public_data("baker2017_foodtrucks") / "maps.json").read_text()
    ).values():
        grid = Grid(read_map(each["rows_top_first"], "#.K?"))
        published = np.array(each["p_see_far_spot_by_y_x"])[::-1][grid.open]
        shares = Sight(grid).share(np.argwhere(grid.open), (0, 14))
        assert shares == pytest.approx(published, abs=1e-6)


def test_fog_lies_behind_walls_and_beyond_reach():
    grid = Grid(read_map(["...#.."], "#."))
    assert Sight(grid).fog((0, 0)) == ((0, 4), (0, 5))
    assert Sight(grid, reach=1).fog((0, 0)) == ((0, 2), (0, 4), (0, 5))
    with pytest.raises(ValueError, match="stay on the map"):
        Sight(grid).share((0, 0), (0, 6))
