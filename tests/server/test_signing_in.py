import json
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import ec
from typer.testing import CliRunner

from memori_sql.apps.cli import app
from memori_sql.errors import InvalidInputError

KEY, URL, SECRET = ec.generate_private_key(ec.SECP256R1()), "https://data.example/memori", "s" * 32


@pytest.fixture
def issuer():
    """An identity provider's two documents."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            key = jwt.algorithms.ECAlgorithm.to_jwk(KEY.public_key(), as_dict=True) | {"kid": "a", "use": "sig"}
            self.send_response(200)
            self.end_headers()
            self.wfile.write(
                json.dumps({"keys": [key]} if self.path == "/keys" else {"jwks_uri": f"{url}/keys"}).encode()
            )

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield url
        server.shutdown()


@pytest.mark.one_engine
def test_only_the_providers_tokens_for_this_server_sign_in(serve, issuer):
    served = serve(url=URL, oidc_issuer=issuer, oidc_user_claim="email", lead_group="data-leads")

    def me(key=KEY, algorithm="ES256", kid="a", **changes):
        claims = {"iss": issuer, "aud": f"{URL}/mcp", "exp": time.time() + 600, "email": "ann@example.com"} | changes
        token = jwt.encode({name: it for name, it in claims.items() if it is not None}, key, algorithm, {"kid": kid})
        return served.request(token, "GET", "/v1/me")

    assert me().json() == {"name": "ann@example.com", "role": "member", "namespace": "default"}
    assert [me(groups=it).json()["role"] for it in (["data-leads"], "no-data-leads", 5)] == ["lead", "member", "member"]
    for wrong in [
        *({name: None} for name in ("iss", "aud", "exp", "email")),
        {"aud": "https://another.example"},
        {"iss": f"{issuer}/another"},
        {"exp": time.time() - 600},
        {"email_verified": False},
        {"email": ["ann"]},
        {"key": ec.generate_private_key(ec.SECP256R1())},
        {"kid": "unknown"},
        {"key": None, "algorithm": "none"},
        {"key": SECRET, "algorithm": "HS256"},
    ]:
        assert me(**wrong).status_code == 401, wrong

    challenge = served.tool(None, "memory_search", {}).headers["WWW-Authenticate"]
    assert challenge == f'Bearer resource_metadata="{URL}/.well-known/oauth-protected-resource/mcp"'
    described = served.request(None, "GET", "/memori/.well-known/oauth-protected-resource/mcp").json()
    assert (described["resource"], described["authorization_servers"]) == (f"{URL}/mcp", [issuer])


@pytest.mark.one_engine
def test_a_provider_needs_an_audience_and_one_that_is_away_signs_nobody_in(serve, issuer, caplog):
    with pytest.raises(InvalidInputError, match="oidc_audience"):
        serve(oidc_issuer=issuer)
    served = serve(oidc_issuer="http://127.0.0.1:1", oidc_audience="memori")
    response = served.request(jwt.encode({"sub": "ann"}, KEY, "ES256"), "GET", "/v1/me")
    assert (response.status_code, "log has the cause" in response.json()["error"]) == (503, True)
    assert "identity provider" in caplog.text


@pytest.mark.one_engine
def test_a_user_header_counts_only_from_a_proxy_that_proves_itself(serve):
    served, proof = serve(proxy_secret=SECRET, lead_group="leads"), ("X-Memori-Proxy-Secret", SECRET)
    user = ("X-Forwarded-User", "zoë".encode())

    def me(*headers, of=served):
        return of.client.get("/v1/me", headers=headers)

    assert me(proof, user).json() == {"name": "zoë", "role": "member", "namespace": "default"}
    assert me(proof, user, ("X-Forwarded-Groups", "all, leads")).json()["role"] == "lead"
    for headers in ([user], [proof], [user, (proof[0], "wrong")], [user, (proof[0], "")], [proof, user, user]):
        assert me(*headers).status_code == 401
    assert me(proof, user, ("Sec-Fetch-Site", "cross-site")).status_code == 403
    assert me(user, (proof[0], ""), of=serve()).status_code == 401


def test_tokens_are_stored_hashed_and_can_be_listed_expired_and_revoked(serve, db, travel):
    served = serve()

    def run(*arguments):
        return CliRunner().invoke(app, [*arguments, "--database", db.url], catch_exceptions=False).stdout

    def me(token):
        return served.request(token, "GET", "/v1/me").json()

    ann, lena = (run("token", "create", "--user", *it).split()[-1] for it in (["ann"], ["lena", "--role", "lead"]))
    assert (me(ann)["role"], me(lena)["role"]) == ("member", "lead")
    assert ann[5:] not in f"{db.rows('SELECT * FROM memori_tokens')}{run('token', 'list')}"
    assert '"table": "tokens"' not in run("export")
    run("token", "expire", json.loads(run("token", "list", "--json"))[0]["id"], "--days", "2")
    run("token", "expire", "ann", "--days", "700")
    run("token", "revoke", "lena")
    assert (me(ann)["name"], me(lena)) == ("ann", {"error": "the token is revoked"})
    travel(days=3)
    assert me(ann) == {"error": "the token is expired"}
    activity = served.request(served.token("kim", "lead"), "GET", "/api/decisions").json()
    assert [it["what"] for it in activity[:2]] == ["revoked a token", "gave a token an end"]
