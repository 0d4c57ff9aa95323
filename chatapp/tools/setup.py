"""What staff must set up before a tool works."""

from collections.abc import Sequence

from chatapp.models import SearchService

NO_SEARCH_SERVICE = (
    "Web search is not set up: staff can add SearXNG or Brave under “Search services” in the console."
)


def lacking(tenant_id: int, tool_names: Sequence[str]) -> list[str]:
    """One sentence for each thing that these tools lack. Queries only if something could be lacking."""
    if "web_search" in tool_names and not SearchService.objects.offered_to(tenant_id).exists():
        return [NO_SEARCH_SERVICE]
    return []
