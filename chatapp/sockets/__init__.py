"""What the page's socket and the API's have in common: the same requests, answered the same way."""
