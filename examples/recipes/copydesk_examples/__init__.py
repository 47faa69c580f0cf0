"""Two example recipes. They use only the public API."""
