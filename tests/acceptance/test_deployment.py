"""What can be known of the deployment without Docker."""

import re
import subprocess
import sys
from pathlib import Path

from ruamel.yaml import YAML

ROOT = Path(__file__).parents[2]


def test_the_compose_file_fits_its_schema():
    command = [sys.executable, "-m", "check_jsonschema", "--builtin-schema", "vendor.compose-spec"]
    done = subprocess.run([*command, ROOT / "docker-compose.yml"], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_there_is_no_default_password_and_ports_are_on_loopback():
    services = YAML(typ="safe").load(ROOT / "docker-compose.yml")["services"]
    ports = [port for service in services.values() for port in service.get("ports", ())]
    assert ports and all(port.startswith("127.0.0.1:") for port in ports)
    assert services["database"]["environment"]["POSTGRES_PASSWORD"].startswith(
        "${POSTGRES_PASSWORD:?"
    )
    assert "POSTGRES_PASSWORD=\n" in (ROOT / ".env.example").read_text()


def test_the_image_is_not_root_and_copies_only_what_is_there():
    text = (ROOT / "Dockerfile").read_text()
    assert re.findall(r"^USER (.+)", text, re.M) == ["10001"]
    copied = {name for line in re.findall(r"^COPY (.+)", text, re.M) for name in line.split()[:-1]}
    assert copied == set(re.findall(r"^!(.+)", (ROOT / ".dockerignore").read_text(), re.M))
    assert all((ROOT / name).exists() for name in copied)
