"""`SET` prints the outcome of each question of the set, as JSON."""

import asyncio
import os
import sys

import django
import orjson


def main(name: str) -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "chatapp.settings"
    django.setup()
    from benchmarks.quality import asking, questions

    sys.stdout.buffer.write(orjson.dumps(asyncio.run(asking.outcomes(questions.load(name)))))


if __name__ == "__main__":
    main(*sys.argv[1:])
