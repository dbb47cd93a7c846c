"""Runs aiosmtpd on a loopback port. It demands TLS and a password, and relays nothing.

Arguments: a PEM file with the certificate and key, "smtps" or "smtp", and mechanisms to leave out.
It prints its port, and then a line of JSON for each message.
"""
import asyncio
import email
import json
import ssl
import sys

from aiosmtpd.smtp import SMTP, AuthResult

pem, scheme, *without = sys.argv[1:]
tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
tls.load_cert_chain(pem)


class Mailbox:
    # As on many real servers, these are listed and the account cannot use them.
    async def auth_CRAM__MD5(self, server, args):
        return AuthResult(success=False, handled=False)

    auth_NTLM = auth_CRAM__MD5

    async def handle_DATA(self, server, session, envelope):
        message = email.message_from_bytes(envelope.content)
        print(json.dumps({
            "Greeting": session.host_name, "Mechanism": session.auth_data, "To": envelope.rcpt_tos[0],
            "ID": message["Message-ID"], "Body": message.get_payload(decode=True).decode().strip(),
        }), flush=True)
        return "250 OK"


def authenticate(server, session, envelope, mechanism, given):
    return AuthResult(success=(given.login, given.password) == (b"parley@example.com", "p:ss/w\u00f6rd".encode()),
                      handled=False, auth_data=mechanism)


def connection():
    starttls = scheme == "smtp"
    return SMTP(Mailbox(), hostname="example.com", authenticator=authenticate, auth_required=True, auth_exclude_mechanism=without,
                tls_context=tls if starttls else None, require_starttls=starttls, auth_require_tls=starttls)


async def main():
    server = await asyncio.get_running_loop().create_server(connection, "127.0.0.1", 0, ssl=tls if scheme == "smtps" else None)
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()


asyncio.run(main())
