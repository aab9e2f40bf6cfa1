"""What people decide: sign-off, breaches, findings and changes. `Session.actor` is the user."""
