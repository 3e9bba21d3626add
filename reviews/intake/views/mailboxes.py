"""Mailbox settings pages, including the OAuth sign-in with Microsoft or Google."""

import secrets

from django.conf import settings
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.crypto import constant_time_compare
from django.views.decorators.http import require_POST, require_safe

from reviews.accounts.models import Role
from reviews.core.errors import RefusedError, SecretKeyError
from reviews.intake.forms import MailboxForm
from reviews.intake.models import Mailbox
from reviews.intake.services import mailbox_tokens, mailboxes
from reviews.operations.services import monitoring
from reviews.ui.access import Request, allow, for_admins
from reviews.ui.dialogs import Dialog, flash_result, handle_form, post_data, save_action

_SESSION_KEY = "mailbox_consent"


@for_admins
@require_safe
def mailbox_list(request: Request) -> HttpResponse:
    context = {
        "mailboxes": Mailbox.objects.all(),
        "unpolled": monitoring.unpolled_mailboxes(),
        "folder": settings.WATCHED_FOLDER,
        "redirect_uri": mailbox_tokens.redirect_uri(),
    }
    return render(request, "intake/mailboxes.html", context)


@allow(Role.ADMIN)
def edit_mailbox(request: Request, pk: int | None = None) -> HttpResponse:
    instance = (
        get_object_or_404(Mailbox, pk=pk) if pk else Mailbox(port=993, start_date=request.company.today())
    )
    intro = "Saving tests the connection. Mail is marked as read once it is stored, and never deleted."
    dialog = Dialog(
        "Edit the mailbox" if pk else "Connect a mailbox", "Test and save", "The mailbox is saved.", intro
    )
    form = MailboxForm(post_data(request), instance=instance)
    return handle_form(
        request, dialog, form, save_action(request, mailboxes.save, mailbox_id=pk), back="mailboxes"
    )


@allow(Role.ADMIN)
@require_POST
def check_connection(request: Request, pk: int) -> HttpResponse:
    get_object_or_404(Mailbox, pk=pk)
    with flash_result(request, "Signed in, and opened the folder."):
        mailboxes.check_connection(mailbox_id=pk, actor=request.user)
    return redirect("mailboxes")


@allow(Role.ADMIN)
@require_safe
def sign_in(request: Request, pk: int) -> HttpResponse:
    """Reached by a link, since the content security policy lets no form lead to another site."""
    mailbox = get_object_or_404(Mailbox, pk=pk)
    if not mailbox.needs_user_consent:
        return redirect("mailboxes")
    state, verifier = secrets.token_urlsafe(32), secrets.token_urlsafe(48)
    request.session[_SESSION_KEY] = [pk, state, verifier]
    try:
        return redirect(mailbox_tokens.consent_url(mailbox, state=state, verifier=verifier))
    except SecretKeyError as error:
        messages.error(request, str(error))
        return redirect("mailboxes")


@allow(Role.ADMIN)
@require_safe
def consent(request: Request) -> HttpResponse:
    pk, state, verifier = request.session.pop(_SESSION_KEY, (0, "", ""))
    mailbox = Mailbox.objects.filter(pk=pk).first()
    with flash_result(request, "Signed in, and opened the folder."):
        if not (
            mailbox
            and mailbox.needs_user_consent
            and constant_time_compare(state, request.GET.get("state", ""))
        ):
            raise RefusedError("That sign-in was not started here, or has expired. Start it again.")
        if not (code := request.GET.get("code")):
            raise RefusedError("Access to the mailbox was not granted.")
        mailbox_tokens.accept_consent(mailbox=mailbox, code=code, verifier=verifier, actor=request.user)
        mailboxes.check_connection(mailbox_id=pk, actor=request.user)
    return redirect("mailboxes")
