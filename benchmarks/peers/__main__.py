"""Measure chatapp beside Chainlit and Open WebUI, one after another, on loopback and in scratch folders.

A peer is measured if its virtual environment is given. Exits with 1 if a target is missed.
"""

import tempfile
from argparse import ArgumentTypeError, Namespace
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks import report
from benchmarks.failure import Failure, exit_with
from benchmarks.installation import Installation, installed
from benchmarks.options import parser_for, positive
from benchmarks.peers import figures, table
from benchmarks.peers.of_chainlit import Chainlit
from benchmarks.peers.of_chatapp import Chatapp
from benchmarks.peers.of_open_webui import OpenWebUI
from benchmarks.peers.product import Product


def main() -> int:
    options = _options()
    if options.without_chatapp and not (options.chainlit or options.open_webui):
        raise Failure("Nothing is left to measure. Give --chainlit or --open-webui.")
    print(report.hardware(), flush=True)
    with installed(options.database_url) as installation:
        taken = {
            product.name: figures.take(product, installation.model_url, options)
            for product in _products(installation, options)
        }
    print("", *table.lines(taken), sep="\n")
    return 0 if all(target.is_met(taken) for target in table.judged(taken)) else 1


def _products(installation: Installation, options: Namespace) -> Iterator[Product]:
    if not options.without_chatapp:
        climbed = options.ladder if "streams" in options.rows else []
        yield Chatapp(installation, users=max([figures.CPU_STREAMS, *climbed]))
    for peer, venv in ((Chainlit, options.chainlit), (OpenWebUI, options.open_webui)):
        if venv:
            with tempfile.TemporaryDirectory(prefix="chatapp-benchmark-") as folder:
                yield peer(venv, installation.model_url, Path(folder))


def _options() -> Namespace:
    parser = parser_for("benchmarks.peers", __doc__)
    for peer in ("chainlit", "open-webui"):
        parser.add_argument(f"--{peer}", type=_venv_with(peer), metavar="VENV")
    parser.add_argument("--without-chatapp", action="store_true", help="measure only the peers")
    parser.add_argument("--rows", nargs="+", choices=figures.ROWS, default=figures.ROWS, help="default: all")
    parser.add_argument("--rounds", type=positive, default=3, help="for each median; default: %(default)s")
    parser.add_argument(
        "--ladder",
        nargs="+",
        type=positive,
        default=figures.LADDER,
        metavar="STREAMS",
        help="tried until one is not held; default: %(default)s",
    )
    parser.add_argument("--record", type=Path, metavar="FILE", help="py-spy's profile of the last round")
    return parser.parse_args()


def _venv_with(program: str) -> Callable[[str], Path]:
    def venv(text: str) -> Path:
        if not Path(text, "bin", program).is_file():
            raise ArgumentTypeError(f"{text} has no bin/{program}")
        return Path(text).absolute()

    return venv


if __name__ == "__main__":
    exit_with(main)
