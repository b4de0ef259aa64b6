"""The Compose file's health checks, run as plain processes against the real stack."""

import os
import subprocess
import sys
from pathlib import Path

import yaml

from tests.servers import ROOT, eventually

SERVICES = yaml.safe_load((ROOT / "docker/compose.yaml").read_text())["services"]


def is_healthy(stack, service):
    _, *check = SERVICES[service]["healthcheck"]["test"]
    command = [part.replace("$$", "$").replace(":8000", f":{stack.web[0].port}") for part in check]
    env = stack.env | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    return subprocess.run(command, env=env, capture_output=True).returncode == 0


def test_the_health_checks_tell_a_live_process_from_a_dead_one(stack):
    for service, process in (("web", stack.web[0]), ("worker", stack.worker)):
        process.kill()
        try:
            assert not is_healthy(stack, service)
        finally:
            process.start()
        eventually(lambda service=service: is_healthy(stack, service), f"a healthy {service}")
