"""Write our predictions for a published experiment, and correlate them with people's judgments."""

import argparse
import time
from pathlib import Path

from tomarena.arena.files import check_outputs
from tomarena.arena.sheet import write_sheet

from . import STUDIES, correlations, folder, predictions


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.published", description=__doc__)
    parser.add_argument("name", choices=STUDIES)
    parser.add_argument(
        "--data", type=Path, required=True, help="the data set's folder, or its parent"
    )
    parser.add_argument("--out", type=Path, metavar="F.csv", help="where to write the predictions")
    given = parser.parse_args()
    try:
        data = folder(given.name, given.data)
        check_outputs([(given.out, ".csv")], data.iterdir())
        started = time.perf_counter()
        ours = predictions(given.name, data)
        print(f"{given.name}: {len(ours)} rows in {time.perf_counter() - started:.1f} s")
        if given.out:
            write_sheet(ours, given.out)
        for measure, (r, count) in correlations(given.name, data, ours).items():
            print(f"{measure}: r = {r:.3f} with the human means, over {count} values")
    except (ValueError, OSError) as error:
        parser.exit(1, f"{error}\n")


if __name__ == "__main__":
    main()
