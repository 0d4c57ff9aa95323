from allauth.account import views as allauth
from django.urls import path

from chatapp.web import accounts, chat, sidebar, sources

urlpatterns = [
    path("", chat.page, name="new"),
    path("c/<uuid:conversation_id>/", chat.page, name="conversation"),
    path("c/<uuid:conversation_id>/older/", chat.older, name="older"),
    path("c/<uuid:conversation_id>/rename/", sidebar.rename, name="rename"),
    path("c/<uuid:conversation_id>/delete/", sidebar.delete, name="delete"),
    path("c/<uuid:conversation_id>/clear/", sidebar.clear, name="clear"),
    path("c/<uuid:conversation_id>/trusted/", sidebar.trusted, name="trusted"),
    path("sources/<uuid:source_id>/", sources.source, name="source"),
    path("partials/conversations/", sidebar.more, name="more"),
    path("partials/empty/", chat.empty, name="empty"),
    path("partials/model/", chat.model, name="model"),
    path("welcome/<key>/", accounts.welcome, name="welcome"),
    # Only these of allauth's pages: nobody may sign up, and there is no mail to reset a password by.
    path("accounts/login/", allauth.login, name="account_login"),
    path("accounts/logout/", allauth.logout, name="account_logout"),
    path("accounts/inactive/", allauth.account_inactive, name="account_inactive"),
    path("accounts/password/", accounts.password, name="password"),
]
