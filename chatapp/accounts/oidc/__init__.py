"""Single sign-on by OpenID Connect. `protocol` and `transport` are heavy: import them on first use."""
