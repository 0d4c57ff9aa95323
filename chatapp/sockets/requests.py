"""What clients may ask. Unknown fields are refused: a misspelt `conversation_id` must not start a chat."""

from typing import Annotated, Any, ClassVar, Literal, Self
from uuid import UUID

from pydantic import BaseModel, ConfigDict, Field, SkipValidation, ValidationError, model_validator

from chatapp.accounts.grants import Scope
from chatapp.core import jsontext
from chatapp.core.errors import Invalid
from chatapp.core.text import shorten
from chatapp.core.validation import describe
from chatapp.engine.wishes import Wishes
from chatapp.knowledge.attachments import sending, uploads
from chatapp.models import User
from chatapp.runs import actions, approvals, branches, client_tools
from chatapp.runs.actions import Question
from chatapp.runs.queueing import Receipt


class Request(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True)
    any_scope: ClassVar[tuple[Scope, ...]] = ("chat",)
    """A token needs one of these to send it over the websocket."""

    @model_validator(mode="before")
    @classmethod
    def _refuse_the_first_unknown_field(cls, fields: object) -> object:
        """Pydantic would build an error for each of them. It lets `Invalid` through."""
        for name in fields if isinstance(fields, dict) else ():
            if name not in cls.model_fields:
                raise Invalid(f"{shorten(name, 80)}: there is no such field.")
        return fields


class ToolDefinition(Request):
    """A tool that the client runs. OpenAI's wrapping is accepted too."""

    name: str | None = None
    description: str | None = None
    parameters: dict[str, Any] | None = None
    strict: bool | None = None
    type: Literal["function"] | None = None
    function: Self | None = None

    def parts(self) -> tuple[str, str | None, dict[str, Any] | None]:
        inner = self.function or self
        return inner.name or "", inner.description, inner.parameters


class RunOptions(Request):
    mcp_headers: Annotated[dict[str, SkipValidation[dict[str, str]]] | None, Field(repr=False)] = None
    tools: list[ToolDefinition] | None = None

    def wishes(self) -> Wishes:
        return Wishes(tools=client_tools.define([tool.parts() for tool in self.tools or ()]))


class _Upload(Request):
    id: str


class _Text(Request):
    content: str
    type: str | None = None
    attachment_type: str | None = None
    content_type: str | None = None
    name: str | None = None

    def inline(self) -> sending.Inline:
        if len({self.type, self.attachment_type} - {None}) > 1:
            raise Invalid("type and attachment_type are the same field. Give one.")
        fields = self.model_dump(exclude_none=True)
        return sending.Inline(**{name.removeprefix("attachment_"): value for name, value in fields.items()})


def _attachment(position: int, given: object) -> sending.Given:
    with uploads.naming(f"attachments.{position}"):
        if isinstance(given, str):
            return given
        if not isinstance(given, dict):
            raise Invalid("give an upload's id, or an object with type, content and content_type.")
        try:
            return _Upload.model_validate(given).id if "id" in given else _Text.model_validate(given).inline()
        except ValidationError as error:
            raise Invalid(describe(error)) from None


class NewMessage(RunOptions):
    content: str = ""
    agent: str | None = None
    client_id: str | None = None
    no_tools: bool | None = None
    model: str | None = None
    instructions: str | None = None
    attachments: list[SkipValidation[str | _Upload | _Text]] | None = None
    """Checked by `question`: pydantic would report what is amiss for each of the three shapes."""
    steer: bool | None = None

    def question(self, conversation_id: str | UUID | None, *, is_eval: bool = False) -> Question:
        sending.check_count(len(given := self.attachments or []))
        return Question(
            content=self.content,
            attachments=[_attachment(position, each) for position, each in enumerate(given)],
            conversation_id=conversation_id,
            client_id=self.client_id,
            agent=self.agent,
            model=self.model,
            instructions=self.instructions,
            no_tools=bool(self.no_tools),
            steer=bool(self.steer),
            is_eval=is_eval,
            mcp_headers=self.mcp_headers,
            wishes=self.wishes(),
        )


class Send(NewMessage):
    conversation_id: str | None = None


class Subscribe(Request):
    # A sender must be able to resume, and can have the model repeat a conversation in any case.
    any_scope = ("read", "chat")

    conversation_id: str
    after: Annotated[int, Field(ge=0)] | None = None


class Unsubscribe(Request):
    any_scope = ()

    conversation_id: str


class SubscribeList(Request):
    any_scope = ("read",)


class UnsubscribeList(Request):
    any_scope = ()


class Cancel(Request):
    run_id: str


class Retry(RunOptions):
    run_id: str

    def apply(self, user: User) -> Receipt:
        return actions.retry(user, self.run_id, self.mcp_headers, self.wishes())


class Steer(Request):
    run_id: str


class Again(RunOptions):
    client_id: str | None = None
    agent: str | None = None
    model: str | None = None
    no_tools: bool | None = None

    def of(self, message_id: str) -> branches.Again:
        options = {name: getattr(self, name) for name in Again.model_fields.keys() - {"tools"}}
        return branches.Again(message_id=message_id, wishes=self.wishes(), **options)


class NewWording(Again):
    content: str


class Edit(NewWording):
    message_id: str

    def apply(self, user: User) -> Receipt:
        return branches.edit(user, self.of(self.message_id), self.content)


class Regenerate(Again):
    message_id: str

    def apply(self, user: User) -> Receipt:
        return branches.regenerate(user, self.of(self.message_id))


class Continue(Again):
    message_id: str

    def apply(self, user: User) -> Receipt:
        return branches.go_on(user, self.of(self.message_id))


class Switch(Request):
    message_id: str


class Verdict(Request):
    approved: bool
    reason: str | None = None
    always: bool | None = None

    def apply(self, user: User, call_id: str) -> dict[str, object]:
        return {"approved": self.decide(user, call_id)}

    def decide(self, user: User, call_id: str) -> bool:
        reason, always = self.reason or "", bool(self.always)
        return approvals.decide(user, call_id, self.approved, reason=reason, always=always)


class Approve(Verdict):
    tool_execution_id: str


class Result(Request):
    output: Any = None
    error: str | None = None

    def apply(self, user: User, call_id: str) -> dict[str, object]:
        return {"accepted": self.deliver(user, call_id)}

    def deliver(self, user: User, call_id: str) -> bool:
        if self.error is not None and self.output is not None:
            raise Invalid("output and error: give only one of them.")
        if self.error is None and "output" not in self.model_fields_set:
            raise Invalid("output: give the tool's result, or an error in its place.")
        given = self.output if self.error is None else self.error
        text = given if isinstance(given, str) else jsontext.dump(given)
        return client_tools.answer(user, call_id, text, failed=self.error is not None)


class ToolResult(Result):
    tool_execution_id: str


class Ping(Request):
    any_scope = ()


class Auth(Request):
    """The first frame of a client that cannot set headers, such as a browser. The rest stand in for those."""

    any_scope = ()

    token: Annotated[str, Field(repr=False)]
    user_id: str = ""
    tenant_id: str = ""
    is_eval: bool = False
