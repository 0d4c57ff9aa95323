#!/usr/bin/env python
"""`python manage.py X` is `chatapp X`."""

from chatapp.management.cli import main

if __name__ == "__main__":
    main()
