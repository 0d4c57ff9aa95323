"""`build CHUNKS` fills the index, and `time ROUNDS` prints its figures as JSON."""

import asyncio
import os
import sys

import django
import orjson


def main(step: str, number: str) -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "chatapp.settings"
    django.setup()
    from benchmarks.searching import corpus, timing

    if step == "build":
        corpus.build(int(number))
    else:
        sys.stdout.buffer.write(orjson.dumps(asyncio.run(timing.measure(int(number)))))


if __name__ == "__main__":
    main(*sys.argv[1:])
