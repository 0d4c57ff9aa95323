"""Using the console's pages from Django's test client."""

from django.urls import reverse

from chatapp.runs.actions import Question, send

AGENT = {"name": "helper", "max_rounds": 8, "time_limit": 60}
AGENT |= {"kind": "single", "max_depth": 3, "max_children": 4, "member_time_limit": 300}
PROVIDER = {
    "name": "Vendor",
    "base_url": "https://vendor.example/v1",
    "model_name": "large",
    "is_default": "on",
    "context_tokens": 8000,
    "silence_seconds": 60,
}


def url(subject, page="changelist"):
    """Of a model's list or `add` form, or of a row's `change`, `delete` or `history` page."""
    args = [] if isinstance(subject, type) else [subject.pk]
    return reverse(f"admin:chatapp_{subject._meta.model_name}_{page}", args=args)


def errors(response):
    """Of a submitted form, by field. Empty if it was saved."""
    if response.status_code == 302:
        return {}
    return {field: " ".join(found) for field, found in response.context["adminform"].form.errors.items()}


def act(client, action, *rows, **more):
    data = {"action": action, "_selected_action": [row.pk for row in rows], **more}
    return client.post(url(type(rows[0])), data)


def listed(client, model, **query):
    return list(client.get(url(model), query).context["cl"].result_list)


def ask(user, content, **more):
    """A conversation whose run has not started."""
    return user.conversations.get(pk=send(user, Question(content=content, **more)).conversation_id)
