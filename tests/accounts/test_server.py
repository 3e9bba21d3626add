"""The commands that let an admin back in, the data folder, and running behind a TLS proxy."""

import io
import os
from pathlib import Path
from unittest import mock

import httpx
import pytest
from django.core.management import CommandError, call_command

from invoiceflow import home
from reviews.accounts.models import User
from tests.accounts.steps import actions, give_second_factor, is_signed_in, sign_in
from tests.support.machine import running

NEW = "another-horse-7"


def test_a_sole_admin_gets_back_in_from_the_command_line_and_the_trail_says_so(admin, monkeypatch):
    give_second_factor(admin)
    for _ in range(5):
        sign_in("admin", "wrong")
    monkeypatch.setattr("sys.stdin", io.StringIO(f"short\n{NEW}\n"))
    call_command("unlock", "Admin", "--remove-second-factor")
    with pytest.raises(CommandError, match="too short"):
        call_command("changepassword", "admin")
    call_command("changepassword", "admin")
    assert is_signed_in(sign_in("admin", NEW).client)
    assert actions(admin)[1:] == ["lock_out", "remove_second_factor", "unlock_user", "change_user"]


def test_createsuperuser_adds_an_admin_in_the_trail(db, monkeypatch):
    monkeypatch.setenv("DJANGO_SUPERUSER_PASSWORD", NEW)
    call_command("createsuperuser", "--noinput", "--username", "ada")
    ada = User.objects.get()
    assert (ada.roles, actions(ada), is_signed_in(sign_in("ada", NEW).client)) == (
        ["admin"],
        ["add_user"],
        True,
    )


def test_a_folder_that_cannot_be_made_private_is_refused(tmp_path, monkeypatch):
    monkeypatch.setenv("INVOICEFLOW_HOME", str(tmp_path))
    tmp_path.chmod(0o1777)
    with pytest.raises(PermissionError, match="shared by all users"):
        home.prepare()
    monkeypatch.setattr(os, "geteuid", lambda: tmp_path.stat().st_uid + 1)
    with pytest.raises(PermissionError, match="belongs to user"):
        home.prepare()


def test_a_mounted_inbox_that_cannot_be_closed_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("INVOICEFLOW_HOME", str(tmp_path))
    home.prepare()
    (tmp_path / "inbox").chmod(0o775)
    monkeypatch.setattr(Path, "chmod", mock.Mock(side_effect=PermissionError))
    with pytest.raises(PermissionError, match=r"inbox is open to others.*INVOICEFLOW_INBOX"):
        home.prepare()


def test_behind_a_tls_proxy_the_checks_are_clean_and_the_folder_is_private(installation):
    site, folder = "https://invoices.example.com", installation.home
    (folder / "broker").mkdir(mode=0o755, parents=True)
    (folder / "db.sqlite3").touch(mode=0o644)
    installation.environment |= {"INVOICEFLOW_URL": site, "INVOICEFLOW_TRUSTED_PROXY": "127.0.0.2"}
    assert "no issues (0 silenced)" in installation.run("check", "--deploy", "--fail-level", "WARNING").stdout

    def get(path, peer="127.0.0.1", **headers):
        with httpx.Client(transport=httpx.HTTPTransport(local_address=peer, verify=False)) as client:
            return client.get(installation.url + path, headers=headers, timeout=60)

    log, https = installation.folder / "web.log", {"X-Forwarded-Proto": "https"}
    command = [*installation.command, "web", "--port", str(installation.port)]
    with running(command, log=log, ready=lambda: "Its data" in log.read_text(), env=installation.environment):
        assert (get("/healthz").is_redirect, get("/metrics").is_redirect) == (False, False)
        assert get("/login/").headers["Location"] == f"{site}/login/"
        assert "INVOICEFLOW_TRUSTED_PROXY" in get("/login/", **https).text
        headers = get("/login/", "127.0.0.2", **https).headers
        assert "max-age=31536000" in headers["Strict-Transport-Security"]
        assert "Secure" in headers["Set-Cookie"]
        assert (folder / "db.sqlite3-wal").exists()
        assert [path for path in [folder, *folder.rglob("*")] if path.stat().st_mode & 0o077] == []
