"""Redraws docs/images/ from a fresh sample company. Run it with `make screenshots`; it needs Chromium."""

import io
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from PIL import Image
from playwright.sync_api import Browser, ViewportSize, sync_playwright

IMAGES = Path(__file__).parent / "images"
INVOICEFLOW = [sys.executable, "-m", "invoiceflow"]
PASSWORD = "screenshots"
DESKTOP, PHONE = ViewportSize(width=1440, height=900), ViewportSize(width=390, height=844)


def main() -> None:
    chromium = shutil.which("chromium") or sys.exit("Chromium is not on the PATH.")
    with sample_company() as (address, invoices), sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        for name, (user, path, size) in shots(invoices).items():
            image = photograph(browser, address, user, path, size)
            image.save(IMAGES / f"{name}.webp", quality=85, method=6)


def shots(invoices: list[dict[str, object]]) -> dict[str, tuple[str, str, ViewportSize]]:
    def latest(state: str, finding: str = "") -> object:
        return [i["id"] for i in invoices if i["state"] == state and finding in str(i["findings"])][-1]

    return {
        "review": ("reviewer", f"/review/{latest('needs_review', 'low_confidence')}/", DESKTOP),
        "approve": ("manager", f"/approvals/{latest('awaiting_approval')}/", PHONE),
        "payments": ("payer", "/payments/", DESKTOP),
        "failures": ("admin", "/failures/", DESKTOP),
        "invoice": ("auditor", f"/invoices/{latest('paid')}/", DESKTOP),
        "dashboard": ("auditor", "/dashboard/", DESKTOP),
    }


@contextmanager
def sample_company() -> Iterator[tuple[str, list[dict[str, object]]]]:
    with tempfile.TemporaryDirectory() as home, socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
        probe.close()
        environment = {**os.environ, "INVOICEFLOW_HOME": home, "DATABASE_URL": "", "REDIS_URL": ""}
        subprocess.check_output([*INVOICEFLOW, "demo", "--password", PASSWORD], env=environment)
        listing = subprocess.check_output([*INVOICEFLOW, "invoices", "--json"], env=environment)
        command = [*INVOICEFLOW, "web", "--port", str(port)]
        with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) as server:
            try:
                server.stdout.readline()  # It prints once it listens.
                yield f"http://127.0.0.1:{port}", [json.loads(line) for line in listing.splitlines()]
            finally:
                server.terminate()


def photograph(browser: Browser, address: str, user: str, path: str, size: ViewportSize) -> Image.Image:
    page = browser.new_page(viewport=size, device_scale_factor=1.5)
    page.goto(f"{address}/login/?next={path}")
    page.get_by_label("User name").fill(user)
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Sign in").click()
    page.wait_for_url(address + path, wait_until="networkidle")
    return Image.open(io.BytesIO(page.screenshot()))


if __name__ == "__main__":
    main()
