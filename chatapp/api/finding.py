"""Searching all of one's messages."""

from ninja import Router

router = Router()
