"""Makes the embedded provider schemas. A step whose result is in the cache is not run again."""

import argparse
from collections.abc import Callable
from pathlib import Path

from . import assemble, bindings, cache, config, defaults, imports, limits, relations, replacements, schema, successors
from .cache import Json
from .questions import Subject
from .releases import MAJORS, Major

DATA = Path(__file__).parents[2] / "crates" / "schemas" / "data" / "providers"

# In order: the later ones need the relations, and plans need the limits.
STEPS: dict[str, Callable[[Subject], Json]] = {
    "relations": lambda subject: relations.learn(subject.major, subject.types, subject.settable),
    "limits": limits.learn,
    "successors": successors.learn,
    "defaults": defaults.learn,
    "replacements": replacements.learn,
    "newer": bindings.learn,
    "imports": imports.learn,
}


def subject_of(major: Major) -> Subject:
    types = schema.read(major)["types"]
    settable = {name: config.settable(kind) for name, kind in types.items() if not name.startswith("provider.")}
    known = cache.load(f"relations-{major.name}")
    return Subject(major, types, settable, {kind: relations.Relations(**known.get(kind, {})) for kind in settable})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME-MAJOR", help="by default, all")
    parser.add_argument("--steps", nargs="*", choices=STEPS, default=STEPS, help="by default, all")
    parser.add_argument("--out", type=Path, default=DATA)
    arguments = parser.parse_args()

    cache.ROOT.mkdir(parents=True, exist_ok=True)
    for major in MAJORS:
        if arguments.names and major.name not in arguments.names:
            continue
        for step, learn in STEPS.items():
            key = f"{step}-{major.name}"
            if step in arguments.steps and not cache.has(key):
                print(key, flush=True)
                cache.store(key, learn(subject_of(major)))
        assemble.write(major, arguments.out)


if __name__ == "__main__":
    main()
