import pytest

from firmspace.companies.configuration import configure
from firmspace.crm.services import notifications
from firmspace.people.notification_mail import QUOTED, mail_notifications
from tests.rules.inbox.trouble import at_once, client_of
from tests.servers.scripted import DROP


def tell(firm, body, user=None, **values):
    notifications.create(firm.actor, user=user or firm.owner, body=body, **values)


def opt_in(user):
    assert client_of(user).post("/profile/", {"mail_notifications": "on"}).status_code == 302


@pytest.fixture
def server(firm, network, settings):
    server = network.mail_server(security="none", password="")
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", server.port
    tell(firm, "Before")
    opt_in(firm.owner)
    return server


@pytest.mark.each_database
def test_new_ones_come_in_one_mail_to_those_who_asked(firm, outsider, server):
    tell(firm, "Söhne & <Co>", link="/inbox/")
    opt_in(firm.owner)  # saving the profile again loses nothing
    tell(firm, "Second")
    tell(firm, "Seen", read=True)
    tell(firm, "Unasked", firm.member("sam"))
    tell(outsider, "Secret")
    at_once(*[mail_notifications] * 4)
    mail_notifications()
    [mail] = server.received
    assert (mail.recipients, mail["Subject"]) == ([firm.owner.email], "Acme: 2 new notifications")
    text = mail.raw.decode().replace("\r\n", "\n")
    assert "\n\nSöhne & <Co>\nhttp://localhost:8000/inbox/\n\nSecond\n\nAll " in text


def test_a_flood_is_counted(firm, server):
    for _ in range(QUOTED + 2):
        tell(firm, "News")
    mail_notifications()
    [mail] = server.received
    assert mail.text.count("News") == QUOTED and "There are 2 more." in mail.text


@pytest.mark.parametrize(("reply", "mails"), [(451, 1), (554, 0), (DROP, 1)])
def test_it_is_tried_again_only_if_it_surely_was_not_sent(firm, server, reply, mails):
    tell(firm, "News")
    server.script(reply)
    for _ in range(3):
        mail_notifications()
    assert len(server.received) == mails


def test_it_outlasts_an_outage(firm, server):
    tell(firm, "News")
    server.stop()
    mail_notifications()
    server.start()
    mail_notifications()
    assert len(server.received) == 1


def test_nothing_goes_while_sending_is_off(firm, server, settings):
    tell(firm, "News")
    settings.OUTBOUND = False
    mail_notifications()
    settings.OUTBOUND = True
    configure(firm.actor, operation="reduced")
    mail_notifications()
    assert server.received == []
