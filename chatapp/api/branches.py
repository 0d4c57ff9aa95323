"""Moving between a conversation's branches, and making new ones."""

from ninja import Router

router = Router()
