"""Stands in for Microsoft's or Google's OAuth server, as each documents its code flow.

It is stricter than Microsoft in one thing: a refresh token that has been replaced stops working.
"""

import json
import secrets
import threading
import time
from base64 import urlsafe_b64encode
from dataclasses import dataclass
from hashlib import sha256
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

from tests.servers.scripted import DROP, Hang, ScriptedServer

CLIENT_ID, CLIENT_SECRET = "sample-client", "sample~client+secret&"
LIFETIME = 3599

_OUTLOOK, GMAIL = "https://outlook.office.com/", "https://mail.google.com/"
SMTP_SCOPE = {"microsoft": f"{_OUTLOOK}SMTP.Send", "google": GMAIL}
IMAP_SCOPE = {"microsoft": f"{_OUTLOOK}IMAP.AccessAsUser.All", "google": GMAIL}
_PATHS = {
    "microsoft": ("/tenant/oauth2/v2.0/authorize", "/tenant/oauth2/v2.0/token"),
    "google": ("/o/oauth2/v2/auth", "/token"),
}
_PROMPTS = {
    "microsoft": {"login", "none", "consent", "select_account"},
    "google": {"none", "consent", "select_account"},
}


class Refused(Exception):
    def __init__(self, error, number=0, status=400):
        self.error, self.number, self.status = error, number, status


@dataclass
class Consent:
    login: str
    scopes: list
    request: dict


class OAuthServer(ScriptedServer):
    """`received` has the form of each call for a token. The script answers those calls."""

    lifetime = LIFETIME  # of an access token, in seconds

    def __init__(self, authority, kind, redirect_uri, *, secure=True):
        super().__init__(authority)
        self.kind, self.redirect_uri, self.secure = kind, redirect_uri, secure
        self.origin = f"{'https' if secure else 'http'}://{self.target}"
        self.authorize_url, self.token_url = (self.origin + path for path in _PATHS[kind])
        self.secret_has_expired = False
        self.emails = {}  # by login, where they differ
        self.opens = {}  # by login: the mailbox that IMAP opens for it, if not its own
        self.issued = []  # every code and token
        self._codes, self._refresh_tokens, self._access_tokens = {}, {}, {}
        self._lock = threading.Lock()

    @property
    def refreshes(self):
        return sum(form["grant_type"] == "refresh_token" for form in self.received)

    def revoke(self):
        self._refresh_tokens.clear()
        self._access_tokens.clear()

    def end_access_tokens(self):
        self._access_tokens.clear()

    def holder(self, token, scopes):
        """The login behind an access token that is valid for this kind of mail server."""
        consent, until = self._access_tokens.get(token, (None, 0))
        is_valid = time.time() < until and scopes[self.kind] in consent.scopes
        return consent.login if is_valid else None

    def consent(self, url, login, without=()):
        """What a person does at `url`. Returns where they are sent back to; no `login` refuses."""
        assert url.partition("?")[0] == self.authorize_url
        asked = dict(parse_qsl(urlsplit(url).query))
        assert (asked["client_id"], asked["redirect_uri"]) == (CLIENT_ID, self.redirect_uri)
        assert (asked["response_type"], asked["code_challenge_method"]) == ("code", "S256")
        prompts = asked.get("prompt", "consent")
        assert set(prompts.split() if self.kind == "google" else [prompts]) <= _PROMPTS[self.kind]
        known = {"openid", "profile", "email", SMTP_SCOPE[self.kind], IMAP_SCOPE[self.kind]}
        known |= {"offline_access"} if self.kind == "microsoft" else set()
        assert set(asked["scope"].split()) <= known
        answer = {"error": "access_denied", "error_description": "the user canceled"}
        if login:
            answer = {"code": self._new("code")}
            scopes = [scope for scope in asked["scope"].split() if scope not in without]
            self._codes[answer["code"]] = Consent(login, scopes, asked)
        return f"{self.redirect_uri}?{urlencode(answer | {'state': asked['state']})}"

    def answer(self, form):
        if (form.get("client_id"), form.get("client_secret")) != (CLIENT_ID, CLIENT_SECRET):
            raise Refused("invalid_client", 7000215, 401)
        if self.secret_has_expired:
            raise Refused("invalid_client", 7000222, 401)
        with self._lock:
            return self._redeem(form) if "code" in form else self._refresh(form)

    def _redeem(self, form):
        consent = self._codes.pop(form["code"], None)
        challenge = _base64(sha256(form.get("code_verifier", "").encode()).digest())
        if not (consent and consent.request["code_challenge"] == challenge):
            raise Refused("invalid_grant", 70008)
        if (form["grant_type"], form["redirect_uri"]) != ("authorization_code", self.redirect_uri):
            raise Refused("invalid_request", 900144)
        asked = consent.request
        # Google takes every account here for one that has agreed before.
        anew = asked.get("access_type") == "offline" and "consent" in asked.get("prompt", "")
        return self._tokens(consent, "offline_access" in consent.scopes or anew)

    def _refresh(self, form):
        if (consent := self._refresh_tokens.get(form["refresh_token"])) is None:
            raise Refused("invalid_grant", 50173)
        if not set(form.get("scope", "").split()) <= set(consent.scopes):
            raise Refused("invalid_grant", 65001)
        if rotates := self.kind == "microsoft":
            self._replace(form["refresh_token"])
        return self._tokens(consent, rotates)

    def _replace(self, refresh_token):
        del self._refresh_tokens[refresh_token]

    def _tokens(self, consent, with_refresh_token):
        token = self._new("access", 420 if self.kind == "microsoft" else 120)
        self._access_tokens[token] = consent, time.time() + self.lifetime
        claims = {"iss": self.origin, "aud": CLIENT_ID, "sub": consent.login}
        claims |= {"iat": int(time.time()), "exp": int(time.time()) + LIFETIME}
        if "email" in consent.scopes:
            claims["email"] = self.emails.get(consent.login, consent.login)
        if "profile" in consent.scopes and self.kind == "microsoft":
            claims["preferred_username"] = consent.login
        if "nonce" in consent.request:
            claims["nonce"] = consent.request["nonce"]
        scopes = [scope for scope in consent.scopes if scope != "offline_access"]
        if self.kind == "google":
            email = "https://www.googleapis.com/auth/userinfo.email"
            scopes = [email if scope == "email" else scope for scope in scopes]
        answer = {"access_token": token, "token_type": "Bearer", "expires_in": self.lifetime}
        answer["scope"] = " ".join(scopes)
        if "openid" in consent.scopes:
            parts = (json.dumps(part).encode() for part in ({"alg": "RS256"}, claims, "unsigned"))
            answer["id_token"] = ".".join(map(_base64, parts))
        if with_refresh_token:
            answer["refresh_token"] = self._new("refresh")
            self._refresh_tokens[answer["refresh_token"]] = consent
        return answer

    def _new(self, kind, size=30):
        self.issued.append(secret := f"{kind}.{secrets.token_urlsafe(size)}")
        return secret

    def _listen(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", self.port), _Handler)
        self._server.oauth = self
        if self.secure:
            self._server.socket = self.tls.wrap_socket(self._server.socket, server_side=True)
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()

    def _unplug(self):
        self._server.shutdown()
        self._server.server_close()


def _base64(data):
    return urlsafe_b64encode(data).decode().rstrip("=")


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        """Sends people on to another site, as to their company's own login server."""
        oauth, (path, _, query) = self.server.oauth, self.path.partition("?")
        if oauth.origin + path == oauth.authorize_url:
            elsewhere = oauth.origin.replace("127.0.0.1", "localhost")
            return self._send(302, Location=f"{elsewhere}/login?{query}")
        page = f"""<title>Sign in</title><link rel="icon" href="data:,">
            <form method="post" action="/login?{escape(query)}">
            <label>Account <input name="login"></label><button>Accept</button></form>"""
        return self._send(200, page, "text/html")

    def do_POST(self):
        oauth, (path, _, query) = self.server.oauth, self.path.partition("?")
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        if path == "/login":
            back = oauth.consent(f"{oauth.authorize_url}?{query}", form.get("login"))
            return self._send(302, Location=back)
        if path == "/introspect":  # for Dovecot
            login = oauth.holder(form["token"], IMAP_SCOPE)
            facts = {"active": str(bool(login)).lower(), "email": oauth.opens.get(login, login)}
            return self._send(200, json.dumps(facts if login else facts | {"email": "nobody"}))
        assert oauth.origin + path == oauth.token_url
        assert self.headers["Content-Type"].startswith("application/x-www-form-urlencoded")
        return self._token(oauth, form)

    def _token(self, oauth, form):
        oauth.received.append(form)
        if isinstance(step := oauth.next_step(), Hang):
            step = oauth.sit_out(step)
        if step == DROP:
            return None
        if step:
            return self._send(step, "<h1>Not now</h1>", "text/html")
        try:
            return self._send(200, json.dumps(oauth.answer(form)))
        except Refused as refused:
            # It quotes what it was sent, so that a test can find that wherever it leaks.
            error = {"error": refused.error, "error_description": f"Refused: {form}"}
            error |= {"error_codes": [refused.number]} if oauth.kind == "microsoft" else {}
            return self._send(refused.status, json.dumps(error))

    def _send(self, status, body="", kind="application/json", **headers):
        self.send_response(status)
        headers |= {"Content-Type": kind, "Content-Length": len(body.encode())}
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *args):
        pass
