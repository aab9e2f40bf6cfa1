"""What is due, and doing it."""
