"""Imports, exports and forks."""

from ninja import Router

router = Router()
