"""The server with no browser: who gets in, which files it touches, and the command."""

import json
import re
import signal
import subprocess
import sys
from contextlib import closing
from http.client import HTTPConnection
from itertools import count
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from websockets.exceptions import InvalidStatus

from noctule import PRETRAINED_MODEL
from noctule.cockpit import server as server_module
from noctule.cockpit.backend import Backend
from noctule.gcn.file import load_model, model_to_bytes
from noctule.robot.describing.template import robot_toml
from noctule.robot.running.stop import stop
from tests.support.cockpits import PATIENCE_S, ask, serving, socket_to, until
from tests.support.homes import FLAT
from tests.support.robots import served, virtual_robot

WORLD = FLAT.model_dump(mode="json")


def fetch(address, path="", body=None, **headers):
    """`path` follows the token, unless it starts with a slash."""
    parts = urlsplit(address)
    with closing(HTTPConnection("127.0.0.1", parts.port, timeout=PATIENCE_S)) as connection:
        connection.request(
            "GET" if body is None else "POST", path if path[:1] == "/" else parts.path + path, body, headers
        )
        response = connection.getresponse()
        return response.status, response.read()


@pytest.fixture
def address(tmp_path):
    """Of a cockpit whose robot is not plugged in."""
    (tmp_path / "work").mkdir()
    with serving(Backend(tmp_path / "work", str(tmp_path / "no-port"))) as server:
        yield server.address


def test_every_request_needs_the_token_our_host_and_our_origin(address):
    parts = urlsplit(address)
    assert parts.hostname == "127.0.0.1"
    assert fetch(address)[0] == fetch(address, "main.js", Host=f"localhost:{parts.port}")[0] == 200
    for path in ("/", "/main.js", "/socket", "/wiring.png", parts.path[:-2] + "/", parts.path[:-1] + "x/", "/%ff/"):
        assert fetch(address, path)[0] == 403
    for headers in ({"Host": "other.example"}, {"Origin": "http://127.0.0.1:1"}, {"Origin": "null"}):
        assert fetch(address, **headers)[0] == fetch(address, "stop", b"", **headers)[0] == 403
        assert fetch(address, "wiring.png", **headers)[0] == fetch(address, "files/program/a.py", **headers)[0] == 403
    for target, origin in ((f"http://{parts.netloc}/", None), (address, "http://other.example")):
        with pytest.raises(InvalidStatus, match="403"), socket_to(target, origin=origin):
            pass
    with socket_to(address, origin=f"http://{parts.netloc}") as socket:
        assert json.loads(socket.recv(PATIENCE_S))["page"]


def test_lan_admits_this_computers_own_address_and_prints_a_code(noctule, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(server_module, "lan_addresses", lambda: ["192.168.1.5"])
    with serving(Backend(tmp_path, str(tmp_path / "no-port")), lan=True) as server:
        assert fetch(server.address, Host="192.168.1.5")[0] == 200
        assert fetch(server.address, Host="192.168.1.6")[0] == fetch(server.address, "/", Host="192.168.1.5")[0] == 403
    monkeypatch.setattr(server_module.CockpitServer, "run", lambda server: None)
    outcome = noctule("cockpit", "--lan", "--no-browser")
    assert outcome.out.startswith("http://192.168.1.5:") and "█" in outcome.err
    monkeypatch.setattr(server_module, "lan_addresses", list)
    assert "no network" in noctule("cockpit", "--lan").refusal()


def test_only_files_in_the_working_folder_are_touched(address, tmp_path):
    outside = tmp_path / "outside.toml"
    outside.write_text(FLAT.text())
    (tmp_path / "work/link.toml").symlink_to(outside)
    (tmp_path / "work/dangling.toml").symlink_to(tmp_path / "new.toml")
    (tmp_path / "work/own.toml").write_text(FLAT.text())
    (tmp_path / "work/x.py").write_text("SECRET = 1")
    names = ["../outside.toml", str(outside), "link.toml", "dangling.toml", ".hidden.toml", "a\\b.toml", "x.py", ""]
    for name in [*names, "a\0.toml", "x" * 300 + ".toml"]:
        for request, more in (
            ("open_world", {}),
            ("delete_file", {"force": True}),
            ("rename_file", {"new_name": "b.toml"}),
        ):
            assert "error" in ask(address, request, name=name, **more)
        assert "error" in ask(address, "rename_file", name="own.toml", new_name=name)
        assert "bug" not in ask(address, "save_world", name=name, world=WORLD | {"goal": [1, 1]}, force=True)["error"]
    for path in (
        "files/world/link.toml",
        "files/world/..%2Foutside.toml",
        "files/key/x",
        "files/program/x.py",
        "../server.py",
        "replay/..",
    ):
        assert fetch(address, path)[0] in (400, 404)
    assert outside.read_text() == FLAT.text() and not (tmp_path / "new.toml").exists()


def test_no_file_is_replaced_unasked(address, tmp_path):
    kept = {"robot.toml": robot_toml(), "home.toml": "# mine\n" + FLAT.text(), "a.gcn": "a model", "b.toml": "b = 1"}
    kept["a.py"] = "async def main(robot): pass"
    for name, text in kept.items():
        (tmp_path / "work" / name).write_text(text)
    assert ask(address, "save_world", name="home.toml", world=WORLD)["question"]["verb"] == "Replace"
    for name in ("robot.toml", "b.toml"):
        assert "no world" in ask(address, "save_world", name=name, world=WORLD, force=True)["error"]
    assert "there already" in ask(address, "evolve", logs=[], name="a.gcn")["error"]
    assert "there already" in ask(address, "explore", seconds=10, name="home.toml")["error"]
    assert "Take the wire off" in ask(address, "write_robot", board="pico", sonars=3)["error"]
    assert ask(address, "write_robot_text", text=robot_toml(sonars=3), was="older")["question"]
    assert "not valid" in ask(address, "write_robot_text", text="[", was=robot_toml(), force=True)["error"]
    assert "there already" in ask(address, "rename_file", name="home.toml", new_name="b.toml")["error"]
    assert ask(address, "delete_file", name="a.gcn")["question"]
    assert ask(address, "save_program", name="a.py", text="async def main(r): 1", was="older")["question"]
    for name in ("robot.toml", "b.toml"):
        assert "no world" in ask(address, "delete_file", name=name, force=True)["error"]
    assert {name: (tmp_path / "work" / name).read_text() for name in kept} == kept
    assert "error" not in ask(address, "save_world", name="home.toml", world=WORLD, force=True)
    assert (tmp_path / "work/home.toml").read_text() == FLAT.text()


def test_bad_requests_get_a_sentence(address, monkeypatch):
    monkeypatch.setattr(server_module, "MAX_UPLOAD_BYTES", 1 << 10)
    assert b"over the limit" in fetch(address, "plan?width_m=5", bytes(2 << 10))[1]
    assert b"width in metres" in fetch(address, "plan", b"")[1]
    assert b"not a picture" in fetch(address, "plan?width_m=5", b"text")[1]
    assert "no request" in ask(address, "_move")["error"]
    assert "steer_deg" in ask(address, "drive_by_hand", steer_deg=float("nan"))["error"]
    assert "No robot is connected" in ask(address, "drive_by_model")["error"]
    assert "size" in ask(address, "check_world", world={"start": [1, 1]})["error"]


def test_the_cockpits_own_sentences_name_no_command_or_flag():
    folder = Path(server_module.__file__).parent
    for path in (
        *folder.glob("activities/*.py"),
        *set(folder.glob("*.py")) - {folder / "wording.py"},
        *folder.glob("page/*.js"),
        *folder.glob("page/[sv][ci]*/*.js"),
    ):
        code = re.sub(r'(?s)""".*?"""', "", path.read_text())
        assert not re.findall(r"[`>](?:noctule \w+|--[\w-]+[` <])", code), path


def test_on_a_serial_port_it_reads_an_unknown_model_and_outlives_noctule_stop(tmp_path):
    model = load_model(PRETRAINED_MODEL)
    model.notes["by"] = "someone else"
    with served(virtual_robot(model=model)) as port, serving(backend := Backend(tmp_path, port)) as server:
        until(lambda: backend.state.sections.get("robot"))
        assert backend.connection.model_file == model_to_bytes(model)
        assert "has no copy" in ask(server.address, "flash", name="default")["error"]
        session = backend.connection.session
        assert stop(port) == [port]
        until(lambda: backend.connection._session not in (None, session) and backend.connection.is_connected)


def test_flashing_gives_the_ready_model_to_a_board_that_has_none(tmp_path):
    with served(virtual_robot()) as port, serving(backend := Backend(tmp_path, port)) as server:
        until(lambda: backend.state.sections.get("robot"))
        ask(server.address, "flash", name=None)
        until(lambda: backend.connection.model_file == PRETRAINED_MODEL.read_bytes())


def test_the_command_prints_its_address_first_and_shows_off_with_no_files(tmp_path):
    command = [sys.executable, "-m", "noctule", "cockpit", "--virtual", "--no-browser"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            state = {}
            with socket_to(process.stdout.readline().strip()) as socket:
                for messages in count():
                    state |= json.loads(socket.recv(PATIENCE_S))["sections"]
                    if state["link"]["state"] != "connecting" or messages > 20 * PATIENCE_S:
                        break
            assert state["robot"]["model"] == state["ready"] and len(state["plan"]["places"]) == 5
        finally:
            process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.communicate(timeout=PATIENCE_S)[1]
    assert process.returncode == 0 and not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("options", "words"),
    [(["--virtual", "--port", "x"], "--port"), (["--world", "x"], "needs --virtual"), (["--robot", "x"], "Cannot use")],
)
def test_options_that_do_not_fit_are_refused(noctule, tmp_path, monkeypatch, options, words):
    monkeypatch.chdir(tmp_path)
    assert words in noctule("cockpit", *options).refusal()
