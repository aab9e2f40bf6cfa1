"""`monitor user` and `monitor token`: who may use the web app and its API."""

from typing import Annotated

import typer

from monitor.cli import console, options
from monitor.cli.opening import transaction
from monitor.roles import Role, Scope

user_app = typer.Typer(name="user", no_args_is_help=True, help="Who may sign in to the web app.")
token_app = typer.Typer(name="token", no_args_is_help=True, help="Tokens for the API and metrics.")

UserName = Annotated[str, typer.Argument(metavar="NAME", help="The user's name.")]
TokenName = Annotated[str, typer.Argument(metavar="NAME", help="What the token is for.")]


@user_app.command()
def add(
    name: UserName,
    role: Annotated[Role, typer.Option(help="An auditor only reads.")] = Role.auditor,
    sso: Annotated[bool, typer.Option("--sso", help="No password: single sign-on only.")] = False,
) -> None:
    """Add a user. The password is asked for, or read from standard input.

    \b
    Example:
      monitor user add head-of-risk --role approver
    """
    from monitor.jobs import access

    access.checked_name(name)
    secret = None if sso else console.password("Password", twice=True)
    with transaction() as session:
        user = access.add_user(session, name, role, secret)
    console.say(f"Added {user.name} as {user.role}.")


@user_app.command("list")
def list_users(as_json: options.Json = False) -> None:
    """List the users, and how many browsers each is signed in on.

    \b
    Example:
      monitor user list
    """
    from monitor.store import users, web_sessions

    with transaction() as session:
        signed_in = web_sessions.counts(session)
        listed = [
            {
                "name": user.name,
                "role": user.role,
                "state": "active" if user.active else "disabled",
                "sessions": signed_in[user.name],
            }
            for user in users.every(session)
        ]
    empty = "There are no users. Add one with: monitor user add NAME --role admin"
    console.listing(listed, ("Name", "Role", "State", "Sessions>"), empty, as_json)


@user_app.command()
def password(name: UserName) -> None:
    """Set a user's password, and sign them out everywhere.

    \b
    Example:
      monitor user password analyst
    """
    from monitor.jobs import access

    secret = console.password("Password", twice=True)
    with transaction() as session:
        user = access.set_password(session, name, secret)
    console.say(f"Changed the password of {user.name}.")


@user_app.command("role")
def change_role(
    name: UserName, role: Annotated[Role, typer.Argument(metavar="ROLE", help="The new role.")]
) -> None:
    """Give a user another role.

    \b
    Example:
      monitor user role analyst approver
    """
    from monitor.jobs import access

    with transaction() as session:
        user = access.set_role(session, name, role)
    console.say(f"{user.name} is now {user.role}.")


@user_app.command()
def disable(name: UserName) -> None:
    """Sign a user out, and keep them out. What they did stays in the history.

    \b
    Example:
      monitor user disable analyst
    """
    from monitor.jobs import access

    with transaction() as session:
        user = access.set_active(session, name, False)
    console.say(f"{user.name} is disabled.")


@user_app.command()
def enable(name: UserName) -> None:
    """Let a disabled user sign in again.

    \b
    Example:
      monitor user enable analyst
    """
    from monitor.jobs import access

    with transaction() as session:
        user = access.set_active(session, name, True)
    console.say(f"{user.name} is enabled.")


@user_app.command("sign-out")
def sign_out(name: UserName) -> None:
    """Revoke all of a user's sessions and links, and lift a pause after wrong passwords.

    \b
    Example:
      monitor user sign-out analyst
    """
    from monitor.jobs import access

    with transaction() as session:
        user = access.sign_out(session, name)
    console.say(f"{user.name} is signed out everywhere.")


@user_app.command()
def link(name: UserName) -> None:
    """Print a link that signs a user in once, within the hour.

    \b
    Example:
      monitor user link analyst
    """
    from monitor.jobs import access
    from monitor.web.address import public_url

    with transaction() as session:
        path = access.sign_in_link(session, name)
    if not public_url():
        console.say("Put the web app's address before this, or set MONITOR_WEB_URL:")
    console.write(public_url() + path)


@user_app.command("reset-sso")
def reset_sso(name: UserName) -> None:
    """Forget a user's single sign-on identity, as after a change of provider.

    \b
    Example:
      monitor user reset-sso reviewer@example.com
    """
    from monitor.jobs import access

    with transaction() as session:
        user = access.forget_identity(session, name)
    console.say(f"The next single sign-on as {user.name} decides who that is.")


@token_app.command("add")
def add_token(
    name: TokenName,
    scope: Annotated[Scope, typer.Option(help="What it may read.")] = Scope.api,
    days: Annotated[int, typer.Option(help="How long it lasts.")] = 365,
) -> None:
    """Make a token, and print it. It cannot be shown again.

    \b
    Example:
      monitor token add prometheus --scope metrics
    """
    from monitor.jobs import access

    with transaction() as session:
        secret = access.add_token(session, name, scope, days)
    console.write(secret)
    console.say("Send it in the header: Authorization: Bearer TOKEN")


@token_app.command("list")
def list_tokens(as_json: options.Json = False) -> None:
    """List the tokens, without their secrets.

    \b
    Example:
      monitor token list
    """
    from monitor.store import tokens

    with transaction() as session:
        listed = [
            {
                "name": token.name,
                "scope": token.scope,
                "state": token.state(session.now),
                "expires_on": token.expires_at.date(),
            }
            for token in tokens.every(session)
        ]
    console.listing(listed, ("Name", "Scope", "State", "Expires"), "There are no tokens.", as_json)


@token_app.command()
def revoke(name: TokenName) -> None:
    """Stop a token from working.

    \b
    Example:
      monitor token revoke prometheus
    """
    from monitor.jobs import access

    with transaction() as session:
        access.revoke_token(session, name)
    console.say(f"Revoked {name}.")
