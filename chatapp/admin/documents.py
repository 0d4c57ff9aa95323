"""The documents of a tenant's collections: uploading them, their states, and reading them again."""

from typing import Any
from uuid import UUID

from django import forms
from django.contrib import admin, messages
from django.contrib.admin.utils import unquote
from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.template.defaultfilters import filesizeformat
from django.template.response import TemplateResponse
from django.urls import path, reverse
from django.utils.html import format_html
from django.utils.text import capfirst
from unfold.widgets import UnfoldAdminSelectWidget, UnfoldAdminTextInputWidget

from chatapp.admin.base import ConsoleAdmin
from chatapp.admin.rights import viewer
from chatapp.core import limits
from chatapp.core.errors import NotFound
from chatapp.extraction import kinds
from chatapp.knowledge import documents, downloads, excerpts
from chatapp.knowledge.ingest import queue
from chatapp.models import Collection, Document

PREVIEW_LINES = 40
PREVIEW_CHARS = 5_000
_FACTS = ("path", "collection", "progress", "file_size", "lines_read", "pages", "updated_at")


class UploadForm(forms.Form):
    collection = forms.ModelChoiceField(
        Collection.objects.none(), widget=UnfoldAdminSelectWidget, empty_label="Choose one"
    )
    folder = forms.CharField(required=False, max_length=limits.PATH_CHARS, widget=UnfoldAdminTextInputWidget)

    def __init__(self, request: HttpRequest, offered: QuerySet[Collection]) -> None:
        data = request.POST if request.method == "POST" else None
        super().__init__(data, initial={"collection": request.GET.get("collection")})
        field: Any = self.fields["collection"]
        field.queryset = offered.select_related("tenant")
        field.label_from_instance = lambda collection: _named(request, collection)
        self.chosen = request.FILES.getlist("file")

    def clean(self) -> None:
        if not self.chosen:
            raise ValidationError("Choose at least one file.")


class CollectionFilter(admin.SimpleListFilter):
    """Django's own would name every tenant's and every user's."""

    title = parameter_name = "collection"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        offered = model_admin.collections(request).select_related("tenant")
        return [(str(collection.pk), _named(request, collection)) for collection in offered]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Document]) -> QuerySet[Document]:
        try:
            return queryset.filter(collection=UUID(chosen)) if (chosen := self.value()) else queryset
        except ValueError:
            return queryset.none()


class DocumentAdmin(ConsoleAdmin[Document]):
    tenant_path = "collection__tenant"
    superuser_only = ["tenant"]
    fixed = []
    ordering = ["collection__name", "path"]
    fields = readonly_fields = _FACTS
    list_display = ["path", "collection", "tenant", "progress", "file_size", "updated_at"]
    list_select_related = ["collection__tenant"]
    list_filter = [CollectionFilter, "state"]
    search_fields = ["path"]
    actions = ["reread"]
    list_before_template = "admin/chatapp/document/unread.html"
    change_form_outer_before_template = "admin/chatapp/document/buttons.html"
    change_form_outer_after_template = "admin/chatapp/document/preview.html"

    def tenant(self, document: Document) -> str:
        return str(document.collection.tenant)

    @admin.display(description="state", ordering="state")
    def progress(self, document: Document) -> str:
        if document.state != Document.State.FAILED:
            return capfirst(document.get_state_display()) or ""
        kept = " Its earlier text is still in use." if document.lines else ""
        return format_html('<span class="cause"><strong>Failed.</strong> {}{}</span>', document.error, kept)

    @admin.display(description="size", ordering="size")
    def file_size(self, document: Document) -> str:
        return filesizeformat(document.size)

    @admin.display(description="lines")
    def lines_read(self, document: Document) -> str:
        return f"{document.lines:,}"

    def collections(self, request: HttpRequest) -> QuerySet[Collection]:
        return self.admin_site.get_model_admin(Collection).get_queryset(request).prefetch_related(None)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Document]:
        return super().get_queryset(request).filter(collection__owner=None)

    def has_change_permission(self, request: HttpRequest, obj: Document | None = None) -> bool:
        return False

    def get_urls(self) -> list[Any]:
        download = self.admin_site.admin_view(self.download_view)
        return [path("<object_id>/file/", download, name="chatapp_document_file"), *super().get_urls()]

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        unread = self.get_queryset(request).filter(state__in=queue.UNREAD).count()
        return super().changelist_view(request, {"unread": unread})

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **options: Any
    ) -> Any:
        if (shown := options["obj"]).lines:
            start = excerpts.take(shown, excerpts.Place(1, 1), PREVIEW_LINES)
            context["preview"] = start.text[:PREVIEW_CHARS]
        return super().render_change_form(request, context, *args, **options)

    def add_view(self, request: HttpRequest, form_url: str = "", extra_context: Any = None) -> HttpResponse:
        """Not Django's own, which would copy the files inside a write transaction."""
        form = UploadForm(request, self.collections(request))
        if form.is_valid():
            collection, folder = form.cleaned_data["collection"], form.cleaned_data["folder"]
            named = [(f"{folder}/{file.name}".lstrip("/"), file) for file in form.chosen]
            self._report(request, documents.upload(collection, named))
            return redirect(reverse("admin:chatapp_document_changelist", query={"collection": collection.pk}))
        context = {"opts": self.opts, "title": "Upload documents", "form": form, "known": kinds.KNOWN}
        context |= {"file_bytes": limits.FILE_BYTES, "upload_bytes": limits.UPLOAD_BYTES}
        context |= {"upload_files": limits.UPLOAD_FILES} | self.admin_site.each_context(request)
        return TemplateResponse(request, "admin/chatapp/document/upload.html", context)

    def _report(self, request: HttpRequest, outcome: documents.Uploaded) -> None:
        changed = [each.document for each in outcome.added if each.changed]
        if changed:
            messages.success(request, f"Uploaded {self.counted(len(changed))}.")
        if unchanged := len(outcome.added) - len(changed):
            messages.info(request, f"Skipped {self.counted(unchanged)} that had not changed.")
        for document in changed:
            self.log_addition(request, document, "Uploaded.")
        for refused in outcome.refused:
            messages.error(request, str(refused))

    def download_view(self, request: HttpRequest, object_id: str) -> HttpResponseBase:
        if (document := self.get_object(request, unquote(object_id))) is None:
            raise Http404
        try:
            return downloads.response(document.file, document.path)
        except NotFound as error:
            messages.error(request, error.message)
            return redirect("admin:chatapp_document_change", document.pk)

    @admin.action(description="Read selected documents again")
    def reread(self, request: HttpRequest, queryset: QuerySet[Document]) -> None:
        messages.success(request, f"{self.counted(documents.read_again(queryset))} will be read again.")

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Document]) -> None:
        documents.remove_all(queryset)


def _named(request: HttpRequest, collection: Collection) -> str:
    return f"{collection} ({collection.tenant})" if viewer(request).is_superuser else str(collection)
