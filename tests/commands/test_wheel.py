"""Installed from a wheel, away from the checkout, InvoiceFlow has all of its files."""

import re
import subprocess
import sys
from pathlib import Path

import httpx

from tests.support.bills import make_pdf

CHECKOUT = Path(__file__).parents[2]


def python(*arguments, cwd):
    subprocess.run([sys.executable, "-m", *arguments], cwd=cwd, check=True, stdout=subprocess.DEVNULL)


def test_an_installed_wheel_serves_its_pages_and_reads_an_invoice(installation, tmp_path):
    site = tmp_path / "site"
    python("hatchling", "build", "--target", "wheel", "--directory", tmp_path, cwd=CHECKOUT)
    python(
        "pip", "install", "--no-deps", "--no-index", "--target", site, *tmp_path.glob("*.whl"), cwd=tmp_path
    )
    installation.command = [site / "bin" / "invoiceflow"]
    installation.environment["PYTHONPATH"] = str(site)
    with (site / "invoiceflow" / "templates" / "accounts" / "setup.html").open("r+") as template:
        marked = template.read().replace("</form>", "</form>From the wheel")
        template.seek(0)
        template.write(marked)

    with (
        installation.serving(),
        httpx.Client(base_url=installation.url, trust_env=False, timeout=30) as client,
    ):
        (installation.inbox / "a.pdf").write_bytes(make_pdf())
        page = client.get(installation.setup_link).text
        assert "From the wheel" in page
        assets = re.findall(r'(?:href|src)="(/static/[^"#]+)', page)
        assert any(asset.endswith(".css") for asset in assets)
        assert {client.get(asset).status_code for asset in assets} == {200}
        assert installation.wait_for("needs_review")[0]["total"] == "120.00"
