"""Where a council stands. It is worked out from the stored turns each time, and kept nowhere else."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby

from chatapp.engine.messages import COUNCIL_TURN, ToolMessage


@dataclass(frozen=True)
class Vote:
    choice: str
    reason: str


@dataclass
class Standing:
    """Members are known by their labels: `agent1`, `agent2` and so on."""

    names: dict[str, str] = field(default_factory=dict)
    rounds: int = 0
    answers: dict[str, str] = field(default_factory=dict)
    """Each member's latest, in member order. It stands even if the member is dropped."""
    votes: dict[str, Vote] = field(default_factory=dict)
    """Of the last round, unless that brought a new answer."""
    leanings: dict[str, Vote] = field(default_factory=dict)
    """Each member's latest vote for an answer that still stands, cleared or not."""
    new_answers: Counter[str] = field(default_factory=Counter)
    corrections: Counter[str] = field(default_factory=Counter)
    dropped: list[str] = field(default_factory=list)
    all_voted: bool = False

    @classmethod
    def of(cls, calls: Sequence[ToolMessage]) -> "Standing":
        """A round that is under way does not count yet: all its members see the same answers."""
        standing = cls()
        for _, group in groupby((call for call in calls if call.name == COUNCIL_TURN), lambda c: c.step_id):
            turns = list(group)
            if any(turn.open for turn in turns):
                break
            standing._add(turns)
        return standing

    @property
    def seated(self) -> list[str]:
        return [label for label in self.names if label not in self.dropped]

    def winner(self, votes: dict[str, Vote]) -> str:
        counts = Counter(vote.choice for vote in votes.values())
        return max(self.answers, key=lambda label: counts[label])  # The first of equals.

    def author_of(self, answer: str) -> str | None:
        """Whose answer this is already, but for case and spacing."""
        words = answer.casefold().split()
        return next((label for label, text in self.answers.items() if text.casefold().split() == words), None)

    def _add(self, turns: list[ToolMessage]) -> None:
        self.rounds += 1
        votes: dict[str, Vote] = {}
        answered: set[str] = set()
        for turn in turns:
            label, reviewing = turn.arguments["label"], turn.arguments["stage"] == "review"
            self.names[label] = turn.arguments["agent"]
            if turn.status == "failed":
                self.dropped.append(label)
                continue
            if reviewing:
                self.corrections[label] += turn.output["corrections"]
            if reviewing and turn.output["vote"]:
                votes[label] = Vote(turn.output["vote"], turn.content)
                continue
            self.new_answers[label] += reviewing
            # Two members may offer the same in one round, where neither sees the other's.
            if not (reviewing and self.author_of(turn.content)):
                self.answers[label] = turn.content
                answered.add(label)
        self.leanings = {
            by: vote for by, vote in (self.leanings | votes).items() if vote.choice not in answered
        }
        self.votes = {} if answered else votes
        self.all_voted = not answered
