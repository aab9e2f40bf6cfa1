"""The pages, and the forms on them."""

from monitor.web.pages import (
    accounts,
    audit_log,
    breaches,
    changes,
    findings,
    inventory,
    model,
    proof,
    runs,
    sign_in,
    terrain,
)

ROUTERS = [
    page.router
    for page in (
        *(sign_in, accounts, inventory, model, runs, terrain),
        *(breaches, findings, changes, proof, audit_log),
    )
]
