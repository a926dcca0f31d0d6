"""Installs Firmspace as its users do, outside the checkout, tries the demo, and runs a workflow.

The wheel is built from the working tree; the git URL gives the last commit.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import HTTPCookieProcessor, ProxyHandler, Request, build_opener

CHECKOUT = Path(__file__).resolve().parents[1]
PIP = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
NOT_INHERITED = ("PYTHONPATH", "FIRMSPACE_", "DJANGO_", "DATABASE_URL", "REDIS_URL")
ENVIRONMENT = {k: value for k, value in os.environ.items() if not k.startswith(NOT_INHERITED)}
PATIENCE = 120  # seconds

OFFER, WON = 2, 4  # the stages of a new installation
WORKFLOW = {
    "name": "Follow up",
    "trigger": "deal.created",
    "steps": [
        {"key": "call", "action": "create_task", "message": "Call about {{ deal.title }}"},
        {
            "key": "won",
            "wait_for": {"trigger": "deal.won"},
            "timeout": "3d",
            "then": [{"key": "thank", "action": "create_task", "message": "Say thank you"}],
        },
    ],
}


def run(*command):
    subprocess.run(command, check=True, env=ENVIRONMENT)


def check(source, folder):
    run(sys.executable, "-m", "venv", "--without-pip", folder)
    install = ["--python", folder / "bin/python", "install", "--no-compile"]
    run(*PIP, *install, "--constraint", CHECKOUT / "requirements.txt", source)
    with firmspace(folder, "demo", "--port", "0") as demo:
        visit(*greeting_of(demo))
    names = ["--company", "Sample", "--slug", "sample", "--owner", "owner@sample.example"]
    with firmspace(folder, "setup", *names, "--json") as setup:
        token = json.loads(setup.communicate()[0])["token"]
    with firmspace(folder, "serve", "--port", "0") as server:
        run_workflow(re.search(r"http://\S+/", server.stdout.readline())[0], token)
    print(f"The demo and a workflow work from {source}")


@contextmanager
def firmspace(folder, *arguments):
    env = ENVIRONMENT | {"FIRMSPACE_DATA_DIR": str(folder / "data")}
    env.pop("PYTHONDONTWRITEBYTECODE", None)  # or each command would compile it all again
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "text": True}
    command = [folder / "bin/firmspace", *arguments]
    with subprocess.Popen(command, cwd=folder, env=env, **streams) as process:
        try:
            yield process
        finally:
            process.terminate()
    assert process.returncode == 0, f"{arguments[0]} exited with {process.returncode}"


def greeting_of(demo):
    words = {}
    for line in demo.stdout:
        label, _, words[label] = line.strip().partition(" ")
        if label == "Password":
            return [words[label].strip() for label in ("Address", "Login", "Password")]
    sys.exit("The demo did not start.")


def visit(address, login, password):
    browser = build_opener(ProxyHandler({}), HTTPCookieProcessor())

    def get(path, form=None, language="en"):
        body = form and urlencode(form).encode()
        request = Request(address.rstrip("/") + path, body, {"Accept-Language": language})
        with browser.open(request, timeout=PATIENCE) as reply:  # raises for 4xx and 5xx
            return reply.read().decode("latin-1")

    page = get("/login/", language="de")
    assert "Passwort vergessen" in page, "the login page is not in German"
    token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', page)[1]
    get("/login/", {"username": login, "password": password, "csrfmiddlewaretoken": token})

    pages = [get(path) for path in ("/journal/", "/deals/", "/admin/", "/documents/")]
    assert not any('type="password"' in page for page in pages), "the login has failed"
    files = set(re.findall(r'(?:href|src)="(/static/[^"#]+)', "".join(pages)))
    assert "/static/css/theme.css" in files, "the pages have no styles"
    for path in files:
        assert get(path), f"{path} is empty"

    pdf = get(re.search(r"/documents/\d+/", pages[-1])[0] + "pdf/")
    assert pdf.startswith("%PDF") and "/FontFile2" in pdf, "the PDF has no font of its own"


def run_workflow(address, token):
    def api(path, body=None, method=None):
        headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        data = body and json.dumps(body).encode()
        request = Request(f"{address}api/v1/{path}", data, headers, method=method)
        with build_opener(ProxyHandler({})).open(request, timeout=PATIENCE) as reply:
            return json.load(reply)

    def await_tasks(*titles):
        deadline = time.monotonic() + PATIENCE
        while (found := sorted(task["title"] for task in api("tasks")["items"])) != list(titles):
            assert time.monotonic() < deadline, f"the tasks are {found}"
            time.sleep(0.2)

    api("workflows", WORKFLOW)
    deal = api("deals", {"title": "Roof", "stage_id": OFFER})
    await_tasks("Call about Roof")
    api(f"deals/{deal['id']}", {"stage_id": WON}, "PATCH")
    await_tasks("Call about Roof", "Say thank you")
    assert [run["status"] for run in api("runs")["items"]] == ["finished"]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="firmspace-wheel-") as name:
        scratch = Path(name)
        run(*PIP, "wheel", "--no-deps", "--wheel-dir", scratch, CHECKOUT)
        sources = [next(scratch.glob("*.whl")), f"git+{CHECKOUT.as_uri()}"]
        with ThreadPoolExecutor() as pool:
            list(pool.map(check, sources, [scratch / "from-wheel", scratch / "from-git"]))
