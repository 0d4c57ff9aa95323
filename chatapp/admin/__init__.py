"""The staff console. Every model's admin derives from `base.ConsoleAdmin`, which keeps tenants apart."""

from chatapp.admin.agent_versions import AgentVersionAdmin
from chatapp.admin.agents import AgentAdmin
from chatapp.admin.allowed_hosts import AllowedHostAdmin
from chatapp.admin.allowed_origins import AllowedOriginAdmin
from chatapp.admin.audit import AuditEntryAdmin
from chatapp.admin.budgets import BudgetAdmin
from chatapp.admin.chat_models import ChatModelAdmin
from chatapp.admin.collections import CollectionAdmin
from chatapp.admin.conversations import ConversationAdmin
from chatapp.admin.documents import DocumentAdmin
from chatapp.admin.embedding_models import EmbeddingModelAdmin
from chatapp.admin.evaluation.cases import CaseAdmin
from chatapp.admin.evaluation.evaluations import EvaluationAdmin
from chatapp.admin.evaluation.sets import CaseSetAdmin
from chatapp.admin.feedback import FeedbackAdmin
from chatapp.admin.gaps import GapAdmin
from chatapp.admin.groups import GroupAdmin
from chatapp.admin.identity_providers import IdentityProviderAdmin
from chatapp.admin.invitations import InvitationAdmin
from chatapp.admin.ledger import ModelCallAdmin
from chatapp.admin.mcp_servers import McpServerAdmin
from chatapp.admin.providers import ProviderAdmin
from chatapp.admin.search_services import SearchServiceAdmin
from chatapp.admin.sharing import ShareAdmin
from chatapp.admin.shields import ShieldHitAdmin
from chatapp.admin.site import Console
from chatapp.admin.tenants import TenantAdmin
from chatapp.admin.tokens import ApiTokenAdmin
from chatapp.admin.users import UserAdmin
from chatapp.models import (
    Agent,
    AgentVersion,
    AllowedHost,
    AllowedOrigin,
    ApiToken,
    AuditEntry,
    Budget,
    Case,
    CaseSet,
    ChatModel,
    Collection,
    Conversation,
    Document,
    EmbeddingModel,
    Evaluation,
    Feedback,
    Gap,
    Group,
    IdentityProvider,
    Invitation,
    McpServer,
    ModelCall,
    Provider,
    SearchService,
    Share,
    ShieldHit,
    Tenant,
    User,
)

console = Console()

console.register(Conversation, ConversationAdmin)
console.register(Agent, AgentAdmin)
console.register(Provider, ProviderAdmin)
console.register(ChatModel, ChatModelAdmin)
console.register(EmbeddingModel, EmbeddingModelAdmin)
console.register(McpServer, McpServerAdmin)
console.register(SearchService, SearchServiceAdmin)
console.register(AllowedHost, AllowedHostAdmin)
console.register(Feedback, FeedbackAdmin)
console.register(Share, ShareAdmin)
console.register(Gap, GapAdmin)
console.register(Collection, CollectionAdmin)
console.register(Document, DocumentAdmin)
console.register(User, UserAdmin)
console.register(Group, GroupAdmin)
console.register(ApiToken, ApiTokenAdmin)
console.register(AllowedOrigin, AllowedOriginAdmin)
console.register(Tenant, TenantAdmin)
console.register(Budget, BudgetAdmin)
console.register(ModelCall, ModelCallAdmin)
console.register(Invitation, InvitationAdmin)
console.register(IdentityProvider, IdentityProviderAdmin)
console.register(CaseSet, CaseSetAdmin)
console.register(Case, CaseAdmin)
console.register(Evaluation, EvaluationAdmin)
console.register(AgentVersion, AgentVersionAdmin)
console.register(AuditEntry, AuditEntryAdmin)
console.register(ShieldHit, ShieldHitAdmin)
