"""Mail to one person, through the server of `CHATAPP_SMTP_URL`."""

import smtplib
import ssl
from email.utils import make_msgid, parseaddr
from typing import Any

from django.conf import settings
from django.core.mail import EmailMessage, get_connection
from django.template.loader import render_to_string

from chatapp.core.errors import Unavailable

SECONDS = 15


def is_set_up() -> bool:
    return settings.MAIL_SERVER is not None


def send(to: str, template: str, **context: Any) -> None:
    """The template's first line is the subject. It blocks: not for a transaction."""
    subject, _, body = render_to_string(f"mail/{template}.txt", context).strip().partition("\n")
    domain = parseaddr(settings.DEFAULT_FROM_EMAIL)[1].rpartition("@")[2]
    # Django's own ID would give the machine's name away.
    headers = {"Message-ID": make_msgid(domain=domain), "Auto-Submitted": "auto-generated"}
    backend = "django.core.mail.backends.smtp.EmailBackend"
    server = get_connection(backend, timeout=SECONDS, **(settings.MAIL_SERVER or {}))
    try:
        EmailMessage(subject, f"{body.strip()}\n", to=[to], headers=headers, connection=server).send()
    except (OSError, ValueError) as error:
        raise Unavailable(f"The mail server {_fault(error)}.") from None


def _fault(error: Exception) -> str:
    """In our own words: the server's may repeat what it was sent."""
    match error:
        case smtplib.SMTPAuthenticationError():
            return "refused the name or password in CHATAPP_SMTP_URL"
        case smtplib.SMTPNotSupportedError():
            return "offers no STARTTLS or no sign-in, which CHATAPP_SMTP_URL asks for"
        case smtplib.SMTPSenderRefused():
            return "refused the sender, CHATAPP_MAIL_FROM, or wants a sign-in first"
        case smtplib.SMTPRecipientsRefused():
            return "refused the recipient's address"
        case smtplib.SMTPResponseException():
            return f"refused the mail with code {error.smtp_code}"
        case ssl.SSLCertVerificationError():
            return "has a certificate that cannot be trusted"
        case ssl.SSLError():
            return "could not set up a secure connection"
        case ValueError():
            return "cannot be given this address or password"
    return "could not be reached, or did not answer"
