"""An OpenID Connect provider that signs in whichever address is typed. Its one argument is a port."""

import json
import sys
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

from joserfc import jwt
from joserfc.jwk import KeySet, RSAKey

ADDRESS, KEY = f"http://127.0.0.1:{sys.argv[1]}", RSAKey.generate_key(auto_kid=True)
ENDPOINTS = ("authorization_endpoint", "token_endpoint", "jwks_uri")
DOCUMENTS = {
    "/.well-known/openid-configuration": {"issuer": ADDRESS}
    | {each: f"{ADDRESS}/{each}" for each in ENDPOINTS},
    "/jwks_uri": KeySet([KEY]).as_dict(private=False),
}


class Provider(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path in DOCUMENTS:
            self.answer(json.dumps(DOCUMENTS[self.path]))
        else:
            self.answer("<form method=post><input name=email></form>", "text/html")

    def do_POST(self):
        sent = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        if self.path == "/token_endpoint":
            return self.answer(
                json.dumps({"id_token": sent["code"], "access_token": "x", "token_type": "Bearer"})
            )
        asked, now = dict(parse_qsl(urlsplit(self.path).query)), int(time.time())
        claims = {
            "iss": ADDRESS,
            "aud": asked["client_id"],
            "nonce": asked["nonce"],
            "iat": now,
            "exp": now + 600,
        }
        token = jwt.encode({"alg": "RS256", "kid": KEY.kid}, claims | sent | {"sub": sent["email"]}, KEY)
        self.send_response(303)
        self.send_header(
            "Location", f"{asked['redirect_uri']}?{urlencode({'code': token, 'state': asked['state']})}"
        )
        return self.end_headers()

    def answer(self, text, kind="application/json"):
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.end_headers()
        self.wfile.write(text.encode())


ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Provider).serve_forever()
