"""Real clients: the official MCP SDK and a generated client in TypeScript, and Chromium behind nginx."""

import json
import shutil
import socket
import subprocess
from pathlib import Path

import httpx
import pytest
from playwright.sync_api import expect

from tests.support import browsers, scenes
from tests.support.browsers import press
from tests.support.database import eventually, texts

pytestmark = pytest.mark.one_engine
CLIENTS = Path(__file__).with_name("clients")
REPAIRED, SECRET = "SELECT count(*) FROM loans WHERE status = 'approved'", "s" * 32
# The first location stands for single sign-on: nginx checks a password, and names the user.
NGINX = """
daemon off; master_process off; pid nginx.pid; error_log stderr; events {{}}
http {{
  access_log off;
  client_body_temp_path t1; proxy_temp_path t2; fastcgi_temp_path t3; uwsgi_temp_path t4; scgi_temp_path t5;
  server {{
    listen 127.0.0.1:{port};
    location /team/memori/ {{
      auth_basic team; auth_basic_user_file users;
      proxy_set_header X-Forwarded-User $remote_user;
      proxy_set_header X-Forwarded-Groups "";
      proxy_set_header X-Memori-Proxy-Secret {secret};
      proxy_pass {address}/;
    }}
    location /tokens/ {{ proxy_pass {address}/; }}
  }}
}}
"""


@pytest.fixture
def node(tmp_path):
    if not (CLIENTS / "node_modules").exists():
        pytest.skip("the TypeScript clients are not installed: run `make clients`")
    for it in CLIENTS.iterdir():
        (tmp_path / it.name).symlink_to(it) if it.is_dir() else shutil.copy(it, tmp_path)
    return lambda *command: subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False, timeout=180).stdout


def test_a_client_generated_from_the_openapi_document(serve, node):
    served = serve()
    Path("openapi.json").write_bytes(served.request(None, "GET", "/openapi.json").content)
    node("node_modules/.bin/openapi-typescript", "openapi.json", "-o", "schema.d.ts")
    assert node("node_modules/.bin/tsc", "--strict", "--skipLibCheck", "--module", "nodenext", "rest.ts") == ""
    found = json.loads(node("node", "rest.js", served.address, served.token("bot", "app")))
    assert ("Only approved loans" in found["block"], found["ok"], found["ran"]) == (True, False, REPAIRED)
    assert (found["listed"], "it is forgotten" in found["error"]) == (["Only approved loans"], True)


def test_the_official_mcp_client(serve, node):
    served = serve()
    served.memori.add("Only approved loans", sql="loans.status = 'approved'", level="namespace")
    found = json.loads(node("node", "mcp.mjs", served.address, served.token("ann")))
    assert "token is missing or wrong" in found["refused"]
    assert [it for it in found["tools"] if it not in found["instructions"]] == ["memory_search"]
    told = served.memori.explain(found["turn"], user_id="ann")
    assert ("Only approved loans" in told.block, told.block, told.attempts[0].ran) == (True, found["memory"], REPAIRED)


@pytest.fixture(scope="module")
def browser():
    yield from browsers.chromium()


@pytest.fixture
def proxied(serve, tmp_path):
    nginx = shutil.which("nginx", path="/usr/sbin:/usr/bin:/usr/local/bin") or pytest.skip("nginx is not installed")
    served = serve(proxy_secret=SECRET)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    Path("users").write_text("ann:{PLAIN}word\n")
    Path("nginx.conf").write_text(NGINX.format(port=port, address=served.address, secret=SECRET))
    with subprocess.Popen([nginx, "-p", tmp_path, "-c", "nginx.conf"]) as process:
        eventually(lambda: Path("nginx.pid").exists())
        yield served, f"http://127.0.0.1:{port}"
        process.terminate()


def test_a_member_sees_edits_exports_and_erases_their_own_behind_a_proxy(browser, proxied):
    (served, address), password = proxied, {"username": "ann", "password": "word"}
    memori = served.memori
    memori.add("The year starts in May", level="namespace")
    memori.add("Bob's secret", user_id="bob")
    memori.add(scenes.HOSTILE, user_id="ann")
    memori.record("Jumbo means above 400", "Noted.", user_id="ann")
    assert memori.flush()
    claimed = httpx.get(f"{address}/team/memori/v1/me", auth=("ann", "word"), headers={"X-Forwarded-User": "bob"})
    assert claimed.json()["name"] == "ann"
    with browsers.watched(browser, http_credentials=password) as page:
        rows, drawer = page.locator("tbody tr"), page.get_by_role("dialog")
        page.on("dialog", lambda it: it.accept())
        page.goto(f"{address}/team/memori/")
        expect(page.locator("#pages a")).to_have_text(["My memories", "Memories", "Turns", "Graph"])
        expect(rows).to_contain_text(["Learned from your words", "Added by you"])
        page.get_by_role("link", name="Jumbo means above 400").click()
        expect(drawer.locator("blockquote")).to_contain_text("Jumbo means above 400")
        drawer.get_by_label("Text").fill("Jumbo means above 500")
        press(drawer, "Save")
        expect(drawer.locator(".timeline li").first).to_contain_text("above 500Added by ann")
        press(drawer, "Forget")
        expect(rows).to_have_count(1)
        page.goto(f"{address}/team/memori/#memories?memory=1")
        expect(drawer).to_contain_text("Everybody in default")
        expect(drawer.get_by_role("button")).to_have_text(["Close", "Undo", "×"])
        page.goto(f"{address}/team/memori/#mine")
        with page.expect_download() as download:
            press(page, "Export my data")
        exported = download.value.path().read_text()
        assert ("above 500" in exported, "Bob's" in exported) == (True, False)
        press(page, "Erase everything")
        expect(rows).to_have_count(0)
    assert [texts(memori.search(own=True, user_id=it)) for it in ("ann", "bob")] == [[], ["Bob's secret"]]


def test_a_lead_signs_in_with_a_token_and_out_again(browser, proxied):
    served, address = proxied
    with browsers.watched(browser) as page:
        page.goto(f"{address}/tokens/")
        page.get_by_label("Token").fill(served.token("lena", "lead"))
        press(page, "Sign in")
        expect(page.locator("main")).to_contain_text("Nothing is remembered here yet")
        press(page, "Add a memory")
        page.get_by_label("Text").fill("The year starts in May")
        press(page.get_by_role("dialog"), "Add")
        expect(page.get_by_role("dialog")).to_contain_text("Added by lena")
        page.keyboard.press("Escape")
        press(page, "Sign out")
        expect(page.get_by_label("Token")).to_be_visible()
