"""Tokens, TLS, and the versions that Debian's Slurm lacks, against a stand-in for slurmrestd on loopback."""

import base64
import getpass
import json
import ssl
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from harness import run
from schedulers.probe import MEBIBYTE, PROBE, Scheduler, after


def token(lifespan):
    claims = base64.urlsafe_b64encode(json.dumps({"exp": int(time.time() + lifespan)}).encode())
    return f"e30.{claims.decode().rstrip('=')}.c2VjcmV0"


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        server = self.server
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        server.seen.append({"token": self.headers["X-SLURM-USER-TOKEN"], "body": body})
        path = self.path.removeprefix(f"/slurm/v0.0.{server.version}/")
        status, reply = server.replies.get(path, (404, b"Unable find requested URL"))
        if status:  # else the connection just closes
            self.send_response(status)
            self.end_headers()
            self.wfile.write(reply if isinstance(reply, bytes) else json.dumps(reply).encode())

    do_GET = do_POST = answer

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("SLURM_JWT", token(600))
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.version, server.seen = 42, []
        server.replies = {"ping": (200, {"pings": [{"pinged": "UP"}]}), "job/submit": (200, {"job_id": 7})}

        def client(scheme="http", **settings):
            if not thread.is_alive():
                thread.start()
            url = f"{scheme}://127.0.0.1:{server.server_port}/"
            return Scheduler("rest", tmp_path, **{"url": url, "token_command": "", **settings})

        server.client = client
        thread = threading.Thread(target=server.serve_forever, args=[0.01])
        yield server
        if thread.is_alive():
            server.shutdown()


def number(value):
    return {"set": value is not None, "infinite": False, "number": value or 0}


@pytest.mark.parametrize("version", range(39, 45))
def test_each_later_version(server, version):
    server.version = version
    rest = server.client()
    resources = {"cpus": 2, "gpus": 1, "memory": 500 * MEBIBYTE, "time": 300}
    assert rest.submit(resources=resources, after=[after("3", "succeeded")]) == "7"
    sent = json.loads(server.seen[-1]["body"])
    job = sent["job"]
    assert (sent if version < 41 else job)["script"].startswith("#!/bin/sh\n")
    assert (job["time_limit"], job["memory_per_node"]) == (number(5), number(500))
    assert job["tres_per_node"] == ("gres:gpu:1" if version == 39 else "gres/gpu:1")
    assert job["flags"] == ["KILL_INVALID_DEPENDENCY"] and "SLURM_CPUS_PER_TASK=2" in job["environment"]

    def record(state, element, **fields):
        state = state if version == 39 else [state]
        ours = {"job_id": 7, "array_job_id": number(7), "user_name": getpass.getuser()}
        return {**ours, "job_state": state, "array_task_id": number(element), **fields}

    exit_code = number(768) if version == 39 else {"return_code": number(3), "signal": {"id": number(None)}}
    jobs = [
        record("FAILED", 1, exit_code=exit_code),
        record("RUNNING", 2),
        record("PENDING", None, array_task_string="3-4"),
        record("RUNNING", 9, user_name="another", name="LATIN"),
    ]
    server.replies["jobs"] = 200, json.dumps({"jobs": jobs}).encode().replace(b"LATIN", b"\xe9")
    assert {element: entry["state"] for (_, element), entry in rest.poll().items()} == {
        2: "running",
        3: "pending",
        4: "pending",
    }
    assert rest.call("endings", jobs=[["7", 1]], folder=".")[0][1]["exit_status"] == 3


def test_no_version_in_common(server):
    server.version = 37
    assert "v0.0.38 to v0.0.44" in server.client().error("poll")


def test_an_expired_token_is_named_and_never_shown(server, monkeypatch):
    monkeypatch.setenv("SLURM_JWT", token(-5))
    receipt = server.client().offer()
    assert receipt["status"] == "unreachable" and "expired" in receipt["message"]
    assert "e30." not in receipt["message"] and server.seen == []
    assert "SLURM_JWT" not in server.client().call("locators")


def test_the_command_renews_the_token(server, tmp_path):
    nearly_over, fresh = token(9), token(600)
    (tmp_path / "tokens").write_text(f"SLURM_JWT={nearly_over}\r\n{fresh}\n")
    server.client(token_command="head -n1 tokens; sed -i 1d tokens").submit()
    assert server.seen[-1]["token"] == fresh
    failed = server.client(token_command=f"echo {fresh}; echo no ticket >&2; exit 1").offer()
    assert failed["status"] == "unreachable" and "no ticket" in failed["message"]
    assert fresh not in failed["message"]


@pytest.mark.parametrize(
    "reply, status",
    [((0, b""), "unsure"), ((504, b"Gateway Timeout"), "unsure"), ((401, b"No"), "unreachable")],
)
def test_a_submission_without_slurms_answer(server, reply, status):
    server.replies["job/submit"] = reply
    assert server.client().offer()["status"] == status


def test_an_error_beside_an_empty_list_is_an_outage(server):
    server.replies["jobs"] = 200, {"jobs": [], "errors": [{"error": "Unable to contact slurm controller"}]}
    assert "Unable to contact" in server.client().error("poll")


def test_tls_is_verified(server, tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    make = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    run(*make.split(), "-keyout", key, "-out", certificate)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    server.socket = context.wrap_socket(server.socket, server_side=True)
    receipt = server.client("https").offer()
    assert receipt["status"] == "unreachable" and "certificate" in receipt["message"]
    assert server.seen == []
    assert server.client("https", ca_file=str(certificate)).submit() == "7"


def test_libcurl_stays_out_of_the_caller():
    assert "libcurl" not in run("ldd", PROBE).stdout
