"""What needs no Argilla. tests/services/test_server.py starts the real one."""

import socket
import sys

import pytest

from tests.loopback import free_ports
from tutorloop.annotation.server import lifecycle, processes, programs, services
from tutorloop.annotation.server.home import Home, Settings
from tutorloop.annotation.server.processes import Launch
from tutorloop.records import UserError
from tutorloop.records.files import read_yaml, shipped


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("TUTORLOOP_ARGILLA_PROGRAMS", str(tmp_path / "programs"))
    (tmp_path / "home").mkdir()
    yield Home(tmp_path / "home")
    lifecycle.down(Home(tmp_path / "home"))


@pytest.fixture
def port():
    return free_ports(1)[0]


@pytest.fixture
def sleeper(home):
    launch = Launch([sys.executable, "-c", "import time; time.sleep(600)"], home.folder, {})
    started = processes.start(home, "redis", 1, launch)
    yield started
    (home.folder / "redis.process.json").write_text(started.model_dump_json())


@pytest.fixture
def micromamba(tmp_path, monkeypatch):
    """Installs a pip that does nothing and a Redis that fails. It fails itself while `offline` exists."""
    script = tmp_path / "bin/micromamba"
    script.parent.mkdir()
    script.write_text(
        f"""#!/bin/sh
        echo "$@" >> {tmp_path}/calls
        mkdir -p "$4/bin" "$4/libexec/opensearch"
        if [ -e {tmp_path}/offline ]; then touch "$4/half"; echo "download failed"; exit 1; fi
        printf '#!/bin/sh\\n' > "$4/bin/python"
        printf '#!/bin/sh\\necho out of memory; exit 1\\n' > "$4/bin/redis-server"
        chmod +x "$4"/bin/*
        """
    )
    script.chmod(0o755)
    monkeypatch.setenv("PATH", str(script.parent), prepend=":")
    return tmp_path


def test_a_missing_micromamba_is_explained(home, port, monkeypatch):
    monkeypatch.setenv("PATH", str(home.folder))
    monkeypatch.delenv("MAMBA_EXE", raising=False)
    with pytest.raises(UserError, match=r"micromamba is needed.*micromamba-installation"):
        lifecycle.up(home, port)
    assert home.settings() is None


def test_a_failed_install_is_done_again_and_a_finished_one_is_not(home, micromamba):
    (micromamba / "offline").touch()
    with pytest.raises(UserError, match=r"(?s)install\.log.*download failed"):
        programs.install()
    (micromamba / "offline").unlink()
    assert not (programs.install() / "half").exists()
    programs.install()
    calls = (micromamba / "calls").read_text().splitlines()
    assert len(calls) == 2
    assert "--override-channels --channel conda-forge " in calls[0]


def test_a_failed_service_is_named_with_its_log(home, port, micromamba):
    with pytest.raises(UserError, match=r"(?s)redis stopped.*redis\.log.*out of memory"):
        lifecycle.up(home, port)


def test_a_busy_port_is_named_before_anything_is_installed(home):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        with pytest.raises(UserError, match=f"port {port} is in use.*--port"):
            lifecycle.up(home, port)
    assert not programs.programs_folder().exists()


@pytest.mark.parametrize("port", [0, -1, 70000])
def test_a_number_that_is_no_port_is_refused(home, port):
    with pytest.raises(UserError, match="not a port"):
        lifecycle.up(home, port)


def test_down_ends_what_was_started(home, sleeper):
    assert lifecycle.down(home)
    assert not sleeper.alive()
    assert not lifecycle.down(home)


def test_down_spares_a_process_that_only_has_the_same_pid(home, sleeper):
    earlier = sleeper.model_copy(update={"start_time": sleeper.start_time - 5})
    (home.folder / "redis.process.json").write_text(earlier.model_dump_json())
    assert not lifecycle.down(home)
    assert sleeper.alive()


def test_down_in_a_copy_of_a_home_spares_the_original(home, sleeper, tmp_path):
    (tmp_path / "redis.process.json").write_text(sleeper.model_dump_json())
    assert not lifecycle.down(Home(tmp_path))
    assert sleeper.alive()


def test_a_process_is_still_known_after_the_clock_is_set(sleeper):
    before = {"start_time": sleeper.start_time - 60, "boot_time": sleeper.boot_time - 60}
    assert sleeper.model_copy(update=before).alive()


def test_down_makes_no_home(tmp_path):
    assert not lifecycle.down(Home(tmp_path / "none"))
    assert not (tmp_path / "none").exists()


def test_damaged_credentials_are_named(home):
    home.settings_file.write_text("{")
    with pytest.raises(UserError, match=r"credentials\.json"):
        lifecycle.up(home)


def test_no_secret_is_on_a_command_line(home):
    settings = Settings()
    launches = (
        services.redis(home, home.folder, settings, 1),
        services.argilla(home, home.folder, settings, 1, 2),
    )
    commands = str([launch.command for launch in launches])
    assert not any(secret in commands for secret in settings.model_dump(exclude={"port"}).values())


def test_the_compose_file_has_no_default_secret_and_publishes_only_argilla():
    containers = read_yaml(shipped("annotation") / "compose.yaml")["services"]
    assert [name for name, container in containers.items() if "ports" in container] == ["argilla"]
    for container in containers.values():
        for name, value in container.get("environment", {}).items():
            if name.endswith(("PASSWORD", "KEY")):
                assert value.startswith("${")
                assert ":?" in value


def test_each_store_of_the_compose_file_has_a_password():
    compose = read_yaml(shipped("annotation") / "compose.yaml")
    assert all(":${POSTGRES_PASSWORD" in value for value in compose["x-settings"].values() if "://" in value)
    assert compose["services"]["elasticsearch"]["environment"]["xpack.security.enabled"] == "true"
    assert "requirepass" in compose["services"]["redis"]["command"][-1]
