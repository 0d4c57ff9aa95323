"""The OpenAPI document, and the reference page that shows it. Both are made on first use."""
