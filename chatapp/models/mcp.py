"""MCP servers, with the tools that each listed when it was last asked."""

from django.core.validators import MaxValueValidator, MinValueValidator, RegexValidator
from django.db import models
from django.db.models import Q

from chatapp.models.accounts import Tenant


class McpServer(models.Model):
    tenant = models.ForeignKey(Tenant, models.CASCADE, related_name="mcp_servers")
    name = models.CharField(
        max_length=32,
        # So the first "__" in a tool's name always ends its server's.
        validators=[
            RegexValidator(
                r"\A[A-Za-z0-9]+([-_][A-Za-z0-9]+)*\Z",
                "Use letters and digits, with single hyphens or underscores between them.",
            )
        ],
        help_text="Its tools are called NAME__TOOL, so it cannot be changed later.",
    )
    url = models.CharField(
        "address", max_length=500, blank=True, help_text="Of a streamable HTTP server. It often ends in /mcp."
    )
    allow_private = models.BooleanField(
        "allow a private address",
        default=False,
        help_text="Needed for a server on this machine or in your own network. Only a superuser may set it.",
    )
    command = models.CharField(
        max_length=2_000,
        blank=True,
        help_text="In place of an address: a program that speaks MCP on stdio, with its arguments. "
        "It runs on this machine, with chatapp's own rights. Quotes work as in a shell; nothing is expanded.",
    )
    # A JSON object: the headers for an address, or the environment for a command.
    encrypted_secrets = models.TextField(blank=True, editable=False)
    call_seconds = models.PositiveIntegerField(
        "time limit for a call",
        default=60,
        validators=[MinValueValidator(1), MaxValueValidator(3_600)],
        help_text="In seconds.",
    )
    needs_approval = models.BooleanField(
        "calls need approval",
        default=True,
        help_text="Switched off, all its tools run without asking, those that it adds later too.",
    )
    trusted_tools = models.JSONField(default=list, blank=True)
    tools = models.JSONField(default=list, editable=False)
    listed_at = models.DateTimeField("tools listed", null=True, editable=False)

    class Meta:
        verbose_name = "MCP server"
        ordering = ["name"]
        constraints = [
            models.UniqueConstraint(fields=["tenant", "name"], name="one_mcp_server_per_name"),
            models.CheckConstraint(
                condition=(Q(url="") & ~Q(command="")) | (~Q(url="") & Q(command="")),
                name="mcp_address_or_command",
            ),
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def is_privileged(self) -> bool:
        """Whether it reaches where only a superuser may point it."""
        return bool(self.command or self.allow_private)
