"""The routes that Django serves. Websockets, event streams and health checks are in `asgi`."""

from django.contrib import admin
from django.urls import include, path

urlpatterns = [
    path("", include("chatapp.web.urls")),
    path("api/", include("chatapp.api.rest")),
    path("admin/", admin.site.urls),
]
