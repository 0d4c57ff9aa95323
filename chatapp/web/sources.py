"""A cited passage, in its document."""

from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from chatapp.knowledge import sources
from chatapp.web.access import Visit, signed_in


@require_safe
@signed_in
def source(request: Visit, source_id: UUID) -> HttpResponse:
    context = {"source": sources.open_for(request.user, source_id, as_staff=True)}
    return render(request, "chat/source.html" if request.htmx else "chat/source_page.html", context)
