"""What the page's partials leave in an answer's element, by the rules of `static/chatapp/js/swaps.js`."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from html.parser import HTMLParser

from benchmarks.failure import Failure

_VOID = {"br", "hr", "img", "input"}


@dataclass
class Element:
    tag: str = ""
    attributes: dict[str, str] = field(default_factory=dict)
    children: list["Element | str"] = field(default_factory=list)

    def append(self, node: "Element | str") -> None:
        if isinstance(node, str) and self.children and isinstance(last := self.children[-1], str):
            self.children[-1] = last + node
        else:
            self.children.append(node)

    def elements(self) -> list["Element"]:
        return [child for child in self.children if isinstance(child, Element)]

    def descendants(self) -> Iterator["Element"]:
        for child in self.elements():
            yield child
            yield from child.descendants()


class _Parser(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.open = [Element()]

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        element = Element(tag, {name: value or "" for name, value in attrs})
        self.open[-1].append(element)
        if tag not in _VOID:
            self.open.append(element)

    def handle_endtag(self, tag: str) -> None:
        if any(element.tag == tag for element in self.open):
            while self.open.pop().tag != tag:
                pass

    def handle_data(self, data: str) -> None:
        self.open[-1].append(data)


def parse(html: str) -> Element:
    parser = _Parser()
    parser.feed(html)
    parser.close()
    return parser.open[0]


def answers_after(frames: Iterable[str]) -> list[Element]:
    answers: dict[str, Element] = {}
    for partial in (partial for frame in frames for partial in parse(frame).elements()):
        if answer := answers.get(partial.attributes["data-id"]):
            _apply(partial, answer)
        else:
            drawn = (each for each in partial.descendants() if each.attributes.get("class") == "prose")
            answers |= {each.attributes["id"]: each for each in drawn}
    return list(answers.values())


def _apply(partial: Element, target: Element) -> None:
    match partial.attributes["data-swap"]:
        case "append":
            for _ in range(int(partial.attributes.get("data-depth", 0))):
                if not (inner := target.elements()):
                    raise Failure("page: a partial adds to an element that never arrived.")
                target = inner[-1]
            for node in partial.children:
                target.append(node)
        case "erase":
            _erase(target, int(partial.attributes["data-count"]))
        case "fill":
            target.children = partial.children
        case swap:
            raise Failure(f"The swap {swap!r} is not known for an answer's text.")


def _erase(target: Element, count: int) -> None:
    """The mock writes ASCII, so characters are the UTF-16 units that a browser counts."""
    while count > 0 and target.children:
        parent = target
        while isinstance(last := parent.children[-1], Element) and last.children:
            parent = last
        parent.children.pop()
        if isinstance(last, str) and len(last) > count:
            parent.append(last[:-count])
        count -= len(last) if isinstance(last, str) else 1
