"""The look of the staff console: the settings of django-unfold."""

from typing import Any

from django.apps import apps
from django.templatetags.static import static
from django.urls import reverse_lazy
from django.utils.module_loading import import_string

_SHADES = (50, 100, 200, 300, 400, 500, 600, 700, 800, 900, 950)
# The chat page's warm greys, and its accent as shade 600.
_BASE = "#f5f3ef #efede8 #e4e1da #c9c5bb #a2a59d #666860 #4c4f49 #3f423e #2b2d2b #1b1c1b #151615"
_PRIMARY = "#eef8f5 #d7efe8 #b2e0d4 #8fd3c2 #6cc7b1 #3d9c87 #1b6f5f #175c4f #144a40 #113a33 #0e211c"


def _list_of(model: str, title: str, icon: str) -> dict[str, Any]:
    def may_see(request: Any) -> bool:
        console = import_string("chatapp.admin.console")  # Settings load before any model.
        return bool(console.get_model_admin(apps.get_model("chatapp", model)).has_module_permission(request))

    link = reverse_lazy(f"admin:chatapp_{model}_changelist")
    return {"title": title, "icon": icon, "link": link, "permission": may_see}


UNFOLD = {
    "SITE_TITLE": "chatapp",
    "SITE_HEADER": "chatapp",
    "SITE_SUBHEADER": "Console",
    "SITE_URL": None,
    "SITE_ICON": lambda _: static("chatapp/logo.svg"),
    "SITE_FAVICONS": [{"rel": "icon", "type": "image/svg+xml", "href": lambda _: static("chatapp/logo.svg")}],
    "STYLES": [lambda _: static("chatapp/css/console.css")],
    "THEME": lambda request: getattr(request.user, "theme", "system").replace("system", "auto"),
    "BORDER_RADIUS": "0.5rem",
    "COLORS": {
        "base": dict(zip(map(str, _SHADES), _BASE.split(), strict=True)),
        "primary": dict(zip(map(str, _SHADES), _PRIMARY.split(), strict=True)),
    },
    "ACCOUNT": {"navigation": [{"title": "Account", "link": reverse_lazy("account")}]},
    "SIDEBAR": {
        "navigation": [
            {
                "items": [
                    {"title": "Back to the chat", "icon": "arrow_back", "link": "/", "active": False},
                    {
                        "title": "Overview",
                        "icon": "home",
                        "link": reverse_lazy("admin:index"),
                        "permission": "chatapp.admin.site.has_overview",
                    },
                    {
                        "title": "Dashboard",
                        "icon": "bar_chart",
                        "link": reverse_lazy("admin:dashboard"),
                        "permission": "chatapp.admin.dashboard.views.may_see",
                    },
                    _list_of("conversation", "Conversations", "forum"),
                    _list_of("feedback", "Ratings", "thumbs_up_down"),
                    _list_of("share", "Shared links", "link"),
                    _list_of("gap", "Gaps in the documents", "unknown_document"),
                ]
            },
            {
                "title": "Spending",
                "items": [
                    _list_of("budget", "Budgets", "savings"),
                    _list_of("modelcall", "Usage ledger", "receipt_long"),
                ],
            },
            {
                "title": "Answering",
                "items": [
                    _list_of("agent", "Agents", "smart_toy"),
                    _list_of("provider", "Providers", "dns"),
                    _list_of("chatmodel", "Models", "neurology"),
                    _list_of("embeddingmodel", "Embedding models", "scatter_plot"),
                    _list_of("mcpserver", "MCP servers", "cable"),
                    _list_of("searchservice", "Search services", "travel_explore"),
                    _list_of("allowedhost", "Allowed hosts", "lan"),
                ],
            },
            {
                "title": "Knowledge",
                "items": [
                    _list_of("collection", "Collections", "folder"),
                    _list_of("document", "Documents", "description"),
                ],
            },
            {
                "title": "Quality",
                "items": [
                    _list_of("caseset", "Test sets", "checklist"),
                    _list_of("case", "Test cases", "rule"),
                    _list_of("evaluation", "Evaluations", "science"),
                    _list_of("agentversion", "Agent versions", "history"),
                    _list_of("shieldhit", "Shield hits", "shield"),
                ],
            },
            {
                "title": "Access",
                "items": [
                    _list_of("user", "Users", "person"),
                    _list_of("invitation", "Invitations", "mail"),
                    _list_of("identityprovider", "Single sign-on", "passkey"),
                    _list_of("group", "Groups", "group"),
                    _list_of("apitoken", "API tokens", "key"),
                    _list_of("allowedorigin", "Allowed origins", "public"),
                    _list_of("tenant", "Tenants", "domain"),
                    _list_of("auditentry", "Audit record", "policy"),
                ],
            },
        ]
    },
}
