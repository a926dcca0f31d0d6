import re

import pytest
from django.test import Client

NEW = "a quite new phrase"
NEW_PASSWORD = {"new_password1": NEW, "new_password2": NEW}


def client_of(user):
    client = Client()
    client.force_login(user)
    return client


def log_in(email, password):
    return Client().post("/login/", {"username": email, "password": password})


def link_in(text):
    return re.search(r"http://localhost:8000(/\S+)", text)[1]


def set_password(link):
    client = Client()
    return client.post(client.get(link).url, NEW_PASSWORD)


@pytest.fixture
def postbox(network, settings):
    """System mail goes to a real server on loopback, with STARTTLS and a login."""
    server = network.mail_server(password="sample mail password")
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", server.port
    settings.EMAIL_HOST_USER, settings.EMAIL_HOST_PASSWORD = "system", server.password
    settings.EMAIL_USE_TLS = True
    return server
