"""The routes that Django serves. Websockets, event streams and health checks are in `asgi`."""

from django.urls import include, path

from chatapp.admin import console
from chatapp.web import failures

handler500 = failures.server_error
urlpatterns = [
    path("", include("chatapp.web.urls")),
    path("api/v1/", include("chatapp.api.openapi.views")),
    path("api/", include("chatapp.api.rest")),
    path("admin/", console.urls),
]
