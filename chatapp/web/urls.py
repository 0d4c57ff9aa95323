from allauth.account import views as allauth
from django.urls import path

from chatapp.web import (
    account,
    accounts,
    attachments,
    branches,
    chat,
    collections,
    documents,
    finding,
    porting,
    shelf,
    sidebar,
    sources,
)

urlpatterns = [
    path("", chat.page, name="new"),
    path("c/<uuid:conversation_id>/", chat.page, name="conversation"),
    path("c/<uuid:conversation_id>/older/", chat.older, name="older"),
    path("c/<uuid:conversation_id>/rename/", sidebar.rename, name="rename"),
    path("c/<uuid:conversation_id>/delete/", sidebar.delete, name="delete"),
    path("c/<uuid:conversation_id>/clear/", sidebar.clear, name="clear"),
    path("c/<uuid:conversation_id>/trusted/", sidebar.trusted, name="trusted"),
    *account.urlpatterns,
    *branches.urlpatterns,
    *finding.urlpatterns,
    *porting.urlpatterns,
    path("attachments/", attachments.upload, name="upload"),
    path("attachments/<uuid:attachment_id>/", attachments.attachment, name="attachment"),
    path("attachments/<uuid:attachment_id>/picture/", attachments.picture, name="picture"),
    path("sources/<uuid:source_id>/", sources.source, name="source"),
    path("documents/", collections.index, name="collections"),
    path("documents/new/", collections.edit, name="new_collection"),
    path("documents/<uuid:collection_id>/", shelf.page, name="collection"),
    path("documents/<uuid:collection_id>/edit/", collections.edit, name="edit_collection"),
    path("documents/<uuid:collection_id>/delete/", collections.delete, name="delete_collection"),
    # The server takes a larger body at a path that ends so.
    path("documents/<uuid:collection_id>/documents/", shelf.contents, name="contents"),
    path("d/<uuid:document_id>/", documents.page, name="document"),
    path("d/<uuid:document_id>/download/", documents.download, name="download_document"),
    path("d/<uuid:document_id>/delete/", documents.delete, name="delete_document"),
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
