"""Emails and webhook events: queued with the work that they tell of, and sent afterwards."""
