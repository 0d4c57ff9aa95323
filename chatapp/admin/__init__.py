"""The staff console. Every model's admin derives from `base.ConsoleAdmin`, which keeps tenants apart."""

from chatapp.admin.agents import AgentAdmin
from chatapp.admin.allowed_hosts import AllowedHostAdmin
from chatapp.admin.allowed_origins import AllowedOriginAdmin
from chatapp.admin.chat_models import ChatModelAdmin
from chatapp.admin.collections import CollectionAdmin
from chatapp.admin.conversations import ConversationAdmin
from chatapp.admin.documents import DocumentAdmin
from chatapp.admin.embedding_models import EmbeddingModelAdmin
from chatapp.admin.feedback import FeedbackAdmin
from chatapp.admin.gaps import GapAdmin
from chatapp.admin.groups import GroupAdmin
from chatapp.admin.mcp_servers import McpServerAdmin
from chatapp.admin.providers import ProviderAdmin
from chatapp.admin.search_services import SearchServiceAdmin
from chatapp.admin.sharing import ShareAdmin
from chatapp.admin.site import Console
from chatapp.admin.tenants import TenantAdmin
from chatapp.admin.tokens import ApiTokenAdmin
from chatapp.admin.users import UserAdmin
from chatapp.models import (
    Agent,
    AllowedHost,
    AllowedOrigin,
    ApiToken,
    ChatModel,
    Collection,
    Conversation,
    Document,
    EmbeddingModel,
    Feedback,
    Gap,
    Group,
    McpServer,
    Provider,
    SearchService,
    Share,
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
