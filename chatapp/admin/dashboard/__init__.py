"""The dashboard: figures only, and never anything that was said."""
