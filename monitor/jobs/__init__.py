"""The use cases. Each works inside the caller's transaction, so it happens whole or not at all."""
