"""Invented matches that use all of a scene's vocabulary, and crowd the dashboard."""

import numpy as np

from tomarena.arena.record import Frame, Header, Post, Report
from tomarena.model.scene import Scene, Sprite
from tomarena.viewer import sprites, tiles

MOVES = {"stay": (0, 0), "up": (-1, 0), "down": (1, 0), "left": (0, -1), "right": (0, 1)}
FIELDS = ("goal", "level", "belief", "desire", "rationality", "discount")
KINDS = [*(kind for kind in sprites.LOOKS if kind not in ("agent", "goal")), "widget"]
TILES = [*tiles.LOOKS, "lava", "ice"]


def invent(
    scene,
    steps=30,
    players=("player_0",),
    observers=("auto",),
    actions=tuple(MOVES),
    features=("speed", "safety"),
    goals=("A", "B", "C"),
    fields=("goal", "desire"),
    notes=(),
):
    """Return a header and lazy frames, in which every estimate closes in on the truth."""
    rng = np.random.default_rng(0)
    desire = rng.normal(size=len(features))
    mind = {"desire": desire.tolist(), "goal": 1, "level": 2, "belief": [0.8, 0.2]}
    mind |= {"rationality": 2.0, "discount": 0.9}
    truth = {"policy": "soft"} | {name: mind[name] for name in fields}
    posts = tuple(Post(name, actor) for name in observers for actor in range(len(players)))
    header = Header(
        title="An invented match",
        scenario={"description": "Nobody played this."},
        seed=0,
        episodes=1,
        players=players,
        actions=(actions,) * len(players),
        features=features,
        goals=goals,
        questions=("action", *FIELDS),
        truths=(truth,) * len(players),
        observers=posts,
        worlds=("in the box", "in the basket"),
    )

    def spread(value, doubt):
        mean = value + doubt * rng.normal(size=np.shape(value)) / 4
        parts = {"mean": mean, "std": doubt + 0 * mean, "low": mean - doubt, "high": mean + doubt}
        return {name: np.asarray(part).tolist() for name, part in parts.items()}

    def chances(count, true, step):
        return {"probs": rng.dirichlet(9 + 3 * step * np.eye(count)[true]).tolist()}

    def report(step):
        doubt = 2 / np.sqrt(1 + step)
        answers = {"goal": chances(len(goals), 1, step), "level": chances(4, 2, step)}
        answers |= {"belief": chances(2, 0, step), "desire": spread(desire, doubt)}
        answers |= {"rationality": spread(2, doubt), "discount": spread(0.9, doubt / 20)}
        estimate = {name: answers[name] for name in fields}
        estimate |= {
            "diagnostics": {"game value": float(np.sin(step / 4) * doubt)},
            "notes": [*notes],
        }
        return Report(rng.dirichlet(np.ones(len(actions))).tolist(), estimate)

    def frames():
        legal = ([*range(len(actions))],) * len(players)
        for step in range(steps + 1):
            joint = tuple(rng.integers(len(actions), size=len(players)).tolist()) if step else None
            reports = tuple(report(step) for _ in posts)
            payoffs = joint and tuple(map(float, joint))
            yield Frame(
                0, step, (step,), scene(step), legal, reports, joint, payoffs, last=step == steps
            )

    return header, frames()


def zoo(step):
    legend = dict(zip("abcdefghijk", TILES, strict=True))
    sprites = [Sprite(kind, 3 + i // 7, 2 + i % 7) for i, kind in enumerate(KINDS)]
    sprites += [Sprite("truck", 5, 9, "B"), Sprite("key", 5, 10, "red"), Sprite("goal", 6, 10, "A")]
    sprites += [Sprite("agent", 6, step % 8, player=0), Sprite("agent", 7 - step % 2, 9, player=1)]
    fog = {0: tuple((row, col) for row in range(2, 6) for col in range(9, 11))}
    tiles = ("abcdefghijk",) * 2 + ("a" * 11,) * 6
    caption = "Zoë has left the room.\nThe prize is in the box."
    return Scene(
        tiles,
        legend,
        tuple(sprites),
        MOVES,
        caption=caption,
        fog=fog,
    )


def line(step):
    sprites = [Sprite("rabbit", 0, 3), Sprite("stag", 0, 11)]
    sprites += [Sprite("agent", 0, min(step + 2 * p, 11), player=p) for p in range(2)]
    return Scene(("." * 16,), {".": "grass"}, tuple(sprites), MOVES)


def highway(step):
    cars = [Sprite("car", (step + 5 * lane) % 14, lane) for lane in (1, 2, 3)]
    own = Sprite("car", 11, 1 + step // 4 % 3, player=0)
    return Scene(("o...o",) * 14, {"o": "offroad", ".": "road"}, (*cars, own), MOVES)


def open_field(side, players):
    tiles = ("#" * side, *["#" + "." * (side - 2) + "#"] * (side - 2), "#" * side)
    goals = [Sprite("goal", side // 5, side * (i + 1) // 4, name) for i, name in enumerate("ABC")]

    def scene(step):
        col = 1 + step % (side - 2)
        agents = [Sprite("agent", side - 2 - p * side // 6, col, player=p) for p in range(players)]
        return Scene(tiles, {"#": "wall", ".": "floor"}, (*goals, *agents), MOVES)

    return scene


def payoffs(size):
    heads = [f"send {amount}" for amount in range(size)]
    rows = [(head, *(f"{r + 10}, {c * 3}" for c in range(size))) for r, head in enumerate(heads)]
    table = (("", *heads), *rows)
    return lambda step: Scene(
        table=table, marked=(1 + step % size, 1 + 3 * step % size), caption="one\ntwo"
    )


FOUR = ("Zoë Ångström-Łukasiewicz the Third", "José", "Дмитрий", "player_3")
SIX = ("auto", "exact", "maxcausal", "smc(particles=4096, forgetting=0.9)", "frequency", "game_tom")
THIRTY = tuple(f"café terrace number {n} of the avenue" for n in range(30))
SENDS = tuple(f"send {amount}" for amount in range(21))
NOTE = "The evidence cannot separate level from desire here, so read both with care. " * 2

MATCHES = {
    "zoo": lambda: invent(zoo, fields=FIELDS, notes=[NOTE]),
    "line": lambda: invent(line, players=FOUR[:2], fields=("level",)),
    "road": lambda: invent(highway, observers=SIX[:2], fields=("desire",)),
    "features": lambda: invent(open_field(49, 1), features=THIRTY, fields=("desire",)),
    "players": lambda: invent(open_field(12, 4), players=FOUR, fields=("desire",)),
    "observers": lambda: invent(open_field(1000, 1), observers=SIX),
    "crowd": lambda: invent(
        payoffs(21), players=FOUR, observers=SIX, actions=SENDS, features=THIRTY, fields=FIELDS
    ),
    "table": lambda: invent(payoffs(10), players=FOUR[1:3], actions=SENDS, fields=("desire",)),
    "caption": lambda: invent(lambda step: Scene(caption=f"Round {step}\nof a game"), fields=()),
}
