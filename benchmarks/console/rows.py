"""A year in the life of three tenants. Every table that grows is in proportion to the conversations."""

from collections.abc import Sequence
from importlib import import_module

from django.apps import apps
from django.db import connection

from benchmarks.console.bulk import ago, case, insert, unindexed, uuid
from chatapp import models
from chatapp.accounts import users
from chatapp.agents import defaults
from chatapp.models import Agent, Conversation, Message, ModelCall, Run
from chatapp.models.evaluation import CaseResult

YEAR = 365 * 24 * 3600
TENANTS = ("large", "medium", "small")
"""They have 70%, 20% and 10% of everything."""
AGENTS = ("assistant", "helpdesk", "research", "sales")
MODELS = ("model-0", "model-1", "model-2", "unused")
TURNS = 5
EACH_USERS = 10
"""So few conversations, that a hundredth of the users still fill a page."""
FIRST_USER = 1_000


class Rows:
    """The methods that take `chat` give SQL for the conversation of that number."""

    def __init__(self, conversations: int) -> None:
        self.count, self.users = conversations, conversations // EACH_USERS
        tenants = [defaults.tenant(slug) for slug in TENANTS]
        self.tenants = [tenant.pk for tenant in tenants]
        self.agents = [[Agent.objects.get_or_create(tenant=t, name=n)[0].pk for n in AGENTS] for t in tenants]
        self.sets = [models.CaseSet.objects.create(tenant=tenant, name="Checks").pk for tenant in tenants]
        provider = models.Provider.objects.create(name="Vendor", base_url="https://vendor.example/v1")
        for name in MODELS:
            provider.chat_models.create(name=name)
        for tenant in tenants:
            users.add(f"{tenant.slug}-administrator", tenant, staff=True)

    def write(self) -> None:
        """The dashboard's changes are noted as they are in an upgrade."""
        figures = import_module("chatapp.migrations.0004_figures")
        editor = connection.schema_editor(atomic=False)
        figures.drop(apps, editor)
        self._people()
        with unindexed(Conversation, Run, Message, ModelCall):
            self._conversations()
            self._runs()
            self._ledger()
        self._remarks()
        self._tests()
        figures.make(apps, editor)
        figures.note_the_past(apps, editor)

    def user(self, chat: str) -> str:
        """A user's conversations are spread over the year, which is the harder case for sums by user."""
        return f"({FIRST_USER} + ({chat}) * 7919 % {self.users})"

    def of_tenant(self, chat: str, values: Sequence[object]) -> str:
        share = f"{self.user(chat)} % 10"
        return case((f"{share} < 7", values[0]), (f"{share} < 9", values[1]), otherwise=values[2])

    def tenant(self, chat: str) -> str:
        return self.of_tenant(chat, self.tenants)

    def time(self, chat: str) -> str:
        return ago(f"({self.count} - 1 - ({chat})) * {YEAR} / {self.count}")

    def agent(self, chat: str, values: Sequence[object] = ()) -> str:
        choices = values or [f"'{name}'" for name in AGENTS]
        return case(
            *((f"({chat}) / 3 % {len(AGENTS)} = {place}", each) for place, each in enumerate(choices))
        )

    def _people(self) -> None:
        whose = {"user": self.user("n"), "created_at": self.time(f"n * {EACH_USERS}")}
        insert(models.User, self.users, id=self.user("n"), tenant=self.tenant("n"), username="'user' || n")
        insert(models.ApiToken, self.users, **whose, digest="'digest' || n", prefix="'token' || n")
        insert(models.Budget, self.users, tenant=self.tenant("n"), user=self.user("n"), tokens=1_000_000)
        insert(
            models.Invitation,
            self.users,
            tenant=self.tenant("n"),
            digest="'digest' || n",
            used_by=whose["user"],
            created_at=whose["created_at"],
            expires_at=whose["created_at"],
        )
        insert(
            models.AuditEntry,
            self.count,
            tenant=self.tenant("n"),
            actor_id=self.user("n"),
            actor_name=f"'user' || (n % {self.users})",
            action="'user.signed_in'",
            topic="'sign_ins'",
            created_at=self.time("n"),
        )

    def _conversations(self) -> None:
        insert(
            Conversation,
            self.count,
            id=uuid("n"),
            tenant=self.tenant("n"),
            user=self.user("n"),
            title="'Conversation about topic' || (n % 97)",
            agent=self.of_tenant("n", [self.agent("n", ids) for ids in self.agents]),
            head=_message(f"(n + 1) * {2 * TURNS} - 1"),
            archived="n % 11 = 0",
            is_eval="n % 13 = 0",
            flagged_at=case(("n % 13 = 1", self.time("n"))),
            seq=100,
            pruned_seq=100,
            created_at=self.time("n"),
            updated_at=self.time("n"),
        )
        chat = f"n / {2 * TURNS}"
        insert(
            Message,
            self.count * TURNS * 2,
            id=_message("n"),
            conversation=uuid(chat),
            seq=f"n % {2 * TURNS}",
            run=uuid("n / 2"),
            previous=case((f"n % {2 * TURNS} > 0", _message("n - 1"))),
            role=case(("n % 2 = 0", "'user'"), otherwise="'assistant'"),
            status="'complete'",
            content="'common frequent' || (n % 7) || ' seldom' || (n % 101) || ' unique' || n",
            created_at=self.time(chat),
        )

    def _runs(self) -> None:
        chat = f"n / {TURNS}"
        # As many are under way at either size: that follows the traffic, not the history.
        is_open = f"n % {TURNS} = {TURNS - 1} AND {chat} >= {self.count - 20}"
        insert(
            Run,
            self.count * TURNS,
            id=uuid("n"),
            conversation=uuid(chat),
            seq=f"n % {TURNS}",
            question=_message("n * 2"),
            user=self.user(chat),
            status=case(
                (is_open, "'waiting'"),
                ("n % 53 = 0", "'failed'"),
                ("n % 59 = 0", "'cancelled'"),
                otherwise="'completed'",
            ),
            attempt=1,
            agent_name=self.agent(chat),
            model_name=f"'model-' || ({chat} % 3)",
            created_at=self.time(chat),
            finished_at=case((f"NOT ({is_open})", self.time(chat))),
            finished_seq=case((f"NOT ({is_open})", f"n % {TURNS} + 1")),
        )

    def _ledger(self) -> None:
        """A call for each run, and one for the title."""
        chat = f"n / {TURNS + 1}"
        insert(
            ModelCall,
            self.count * (TURNS + 1),
            key=uuid("n"),
            tenant=self.tenant(chat),
            user=self.user(chat),
            conversation_id=uuid(chat),
            agent_name=self.agent(chat),
            model_name=f"'model-' || ({chat} % 3)",
            purpose=case((f"n % {TURNS + 1} = 1", "'title'"), otherwise="'answer'"),
            is_eval=f"{chat} % 13 = 0",
            started_at=self.time(chat),
            first_token_ms="150 + n * 31 % 97 * (n % 29)",
            input_tokens="200 + n * 37 % 3001",
            output_tokens="20 + n * 41 % 701",
            cost_nanos=f"(500 + n * 37 % 3001) * 1000 * (1 + {chat} % 3)",
            error_code=case(("n % 61 = 0", "'model_error'"), otherwise="''"),
        )

    def _remarks(self) -> None:
        insert(
            models.Feedback,
            self.count // 3,
            message=_message(f"n * 3 * {2 * TURNS} + 1"),
            conversation=uuid("n * 3"),
            rating=case(("n % 4 = 0", "'down'"), otherwise="'up'"),
            updated_at=self.time("n * 3"),
        )
        some, chat = self.count // 9, "n * 9"
        about = {"conversation": uuid(chat), "created_at": self.time(chat)}
        insert(models.Share, some, **about, id=uuid("n"), key="'key' || n", title="'Shared ' || n")
        about["agent_name"] = self.agent(chat)
        insert(models.Gap, some, **about, question="'What is topic' || n")
        insert(models.ShieldHit, some, **about, tenant=self.tenant(chat), rule="'email'", place="'message'")

    def _tests(self) -> None:
        """Each evaluation has a result."""
        some = self.count // 13
        about = {
            "id": "n + 1",
            "tenant": self.tenant("n * 13"),
            "case_set": self.of_tenant("n * 13", self.sets),
            "created_at": self.time("n * 13"),
        }
        insert(models.Case, some, **about, name="'Case ' || n", question="'What is topic' || n")
        insert(
            models.Evaluation, some, **about, agent_name="'assistant'", agent_version=1, status="'finished'"
        )
        insert(
            CaseResult, some, evaluation="n + 1", case="n + 1", conversation=uuid("n * 13"), status="'passed'"
        )


def _message(number: str) -> str:
    """The search index needs it to differ from every conversation's."""
    return uuid(f"{number} + 100000000")
