"""An OpenID Connect provider on loopback, which checks PKCE and signs real tokens."""

import base64
import hashlib
import json
import secrets
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote_plus, urlencode, urlsplit

import jwt
from cryptography.hazmat.primitives.asymmetric import rsa

from tests.support.machine import LOOPBACK

CLIENT_ID, SECRET = "invoiceflow", "a secret: with signs+"
KEY = rsa.generate_private_key(65537, 2048)


class IdentityProvider(ThreadingHTTPServer):
    """Whoever asks is `person`. `token`, `userinfo` and `discovery` change what it says in each."""

    def __init__(self):
        super().__init__((LOOPBACK, 0), _Handler)
        self.issuer = f"http://{LOOPBACK}:{self.server_port}"
        self.person = {"sub": "u-1", "preferred_username": "ines", "email": "ines@example.com", "groups": []}
        self.token, self.userinfo, self.discovery, self.grants = {}, {}, {}, {}
        self.signer, self.client_auth = (KEY, "RS256"), "client_secret_basic"

    def environment(self, roles):
        values = {"ISSUER": self.issuer, "CLIENT_ID": CLIENT_ID, "CLIENT_SECRET": SECRET, "ROLES": roles}
        return {f"INVOICEFLOW_OIDC_{name}": value for name, value in values.items()}

    def describe(self):
        addresses = {
            f"{name}_endpoint": f"{self.issuer}/{name}" for name in ("authorization", "token", "userinfo")
        }
        more = {
            "jwks_uri": f"{self.issuer}/keys",
            "token_endpoint_auth_methods_supported": [self.client_auth],
        }
        return {"issuer": self.issuer, **addresses, **more, **self.discovery}

    def authorize(self, query):
        assert (query["client_id"], query["code_challenge_method"]) == (CLIENT_ID, "S256")
        assert "openid" in query["scope"].split()
        code = secrets.token_hex()
        self.grants[code] = query
        return f"{query['redirect_uri']}?{urlencode({'code': code, 'state': query['state']})}"

    def redeem(self, form, authorization):
        basic = base64.b64decode((authorization or "").removeprefix("Basic ")).decode()
        is_client = {
            "client_secret_basic": list(map(unquote_plus, basic.split(":"))) == [CLIENT_ID, SECRET],
            "client_secret_post": form.get("client_secret") == SECRET,
        }
        if not is_client[self.client_auth]:
            return 401, {"error": "invalid_client"}
        asked = self.grants.pop(form["code"], {})
        proof = base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest()).rstrip(b"=")
        if (asked.get("code_challenge"), asked.get("redirect_uri")) != (proof.decode(), form["redirect_uri"]):
            return 400, {"error": "invalid_grant"}
        now = int(time.time())
        claims = {"iss": self.issuer, "aud": CLIENT_ID, "iat": now, "exp": now + 60, "nonce": asked["nonce"]}
        token = jwt.encode(claims | self.person | self.token, *self.signer, headers={"kid": "one"})
        return 200, {"id_token": token, "access_token": "access", "token_type": "Bearer"}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        address, server = urlsplit(self.path), self.server
        match address.path:
            case "/.well-known/openid-configuration":
                self._reply(200, server.describe())
            case "/keys":
                key = jwt.algorithms.RSAAlgorithm.to_jwk(KEY.public_key(), as_dict=True)
                self._reply(200, {"keys": [{**key, "kid": "one"}]})
            case "/authorization":
                self._reply(302, {}, Location=server.authorize(dict(parse_qsl(address.query))))
            case "/userinfo" if self.headers["Authorization"] == "Bearer access":
                self._reply(200, server.person | server.userinfo)
            case _:
                self._reply(404, {})

    def do_POST(self):
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        self._reply(*self.server.redeem(form, self.headers["Authorization"]))

    def log_message(self, *arguments):
        pass

    def _reply(self, status, content, **headers):
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(content).encode())


@contextmanager
def identity_provider():
    with IdentityProvider() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
