"""What only a browser shows: the content security policy, the QR code, and the link's fragment."""

import io
from urllib.parse import parse_qs, urlsplit

import zxingcpp
from PIL import Image

from tests.accounts.steps import code, mailed_links

NEW = "another-horse-7"


def test_a_person_resets_their_password_scans_the_code_and_another_uses_sso(
    live_server, page, provider, mail_server, reviewer, settings
):
    def submit(**values):
        for name, value in values.items():
            page.locator(f"input[name={name}]").fill(value)
        with page.expect_navigation():
            page.keyboard.press("Enter")

    settings.SITE_URL, asked = live_server.url, []
    page.goto(f"{live_server.url}/login/forgotten/")
    submit(name="reviewer")
    (link,) = mailed_links(mail_server)
    page.on("request", lambda request: asked.append(request.url.partition("#")[0]))
    page.goto(link, wait_until="commit")
    submit(new_password1=NEW, new_password2=NEW)
    assert link[-20:] not in str(asked) + page.url

    page.goto(f"{live_server.url}/account/second-factor/")
    submit(username="reviewer", password=NEW)
    (scanned,) = zxingcpp.read_barcodes(Image.open(io.BytesIO(page.locator(".qr").screenshot())))
    assert scanned.text.startswith("otpauth://totp/InvoiceFlow:reviewer?")
    submit(code=code(*parse_qs(urlsplit(scanned.text).query)["secret"]), password=NEW)
    assert page.locator(".recovery-codes li").count() == 10

    page.goto(f"{live_server.url}/login/?next=/account/")
    page.get_by_role("link", name="Sign in with your company account").click()
    page.get_by_text("@ines").wait_for()
