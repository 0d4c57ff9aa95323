"""The warning that a budget is nearly spent, which an open page fetches anew while it shows."""

from django.http import HttpResponse
from django.shortcuts import render
from django.urls import path
from django.views.decorators.http import require_safe

from chatapp.budgets import standing
from chatapp.web.access import Visit, signed_in


@require_safe
@signed_in
def warning(request: Visit) -> HttpResponse:
    return render(request, "chat/budget.html", {"budgets": standing.of_user(request.user)})


urlpatterns = [path("budget/", warning, name="budget")]
