"""The ways in: a password and a code, single sign-on, and a link for a forgotten password."""

import time

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.crypto import constant_time_compare
from django.views.decorators.debug import sensitive_post_parameters

from reviews.accounts.forms import (
    ForgottenPasswordForm,
    NewPasswordForm,
    OneTimeCodeForm,
    ResetLinkForm,
    SignInForm,
)
from reviews.accounts.models import User
from reviews.accounts.services import password_resets, signin
from reviews.accounts.views import sessions
from reviews.core.errors import RefusedError
from reviews.ui.access import Request
from reviews.ui.dialogs import next_url, posted, refusals_shown_in

CODE_SECONDS = 300  # Between the password and the code.
RESET_ANSWER_SECONDS = 0.3  # So that the time taken does not tell whether there was a mail to queue.
_HALF_WAY = "awaiting_code"


@login_not_required
@sensitive_post_parameters()
def sign_in(request: Request) -> HttpResponse:
    form, destination = SignInForm(posted(request)), next_url(request, reverse("home"))
    if form.is_valid():
        with refusals_shown_in(form):
            user = signin.check_password(**form.cleaned_data, address=sessions.address_of(request))
            if not user.has_second_factor:
                sessions.start(request, user)
                return redirect(destination)
            request.session.cycle_key()
            ends = time.time() + CODE_SECONDS
            request.session[_HALF_WAY] = [user.pk, user.get_session_auth_hash(), ends, destination]
            return redirect("enter_code")
    context = {"form": form, "next": destination, "is_set_up": User.objects.exists()}
    return render(request, "accounts/sign_in.html", {**context, "sso": settings.OIDC and settings.OIDC.label})


@login_not_required
@sensitive_post_parameters()
def enter_code(request: Request) -> HttpResponse:
    user_id, stamp, ends, destination = request.session.get(_HALF_WAY, (0, "", 0, ""))
    user = User.objects.filter(pk=user_id, is_active=True).first()
    if user is None or time.time() > ends or not constant_time_compare(stamp, user.get_session_auth_hash()):
        messages.info(request, "That sign-in has expired. Start again with your password.")
        return redirect("login")
    form = OneTimeCodeForm(posted(request))
    if form.is_valid():
        with refusals_shown_in(form):
            signin.check_code(user=user, **form.cleaned_data, address=sessions.address_of(request))
            del request.session[_HALF_WAY]
            sessions.start(request, user)
            return redirect(destination)
    return render(request, "accounts/enter_code.html", {"form": form})


@login_not_required
def forgotten_password(request: Request) -> HttpResponse:
    form, is_possible = ForgottenPasswordForm(posted(request)), password_resets.is_available()
    if is_possible and form.is_valid():
        answer_at = time.monotonic() + RESET_ANSWER_SECONDS
        with refusals_shown_in(form):
            password_resets.send_reset_link(**form.cleaned_data, address=sessions.address_of(request))
            time.sleep(max(0, answer_at - time.monotonic()))
            messages.success(
                request, "If that account has a password and an email address, a link is on its way."
            )
            return redirect("login")
    return render(request, "accounts/forgotten.html", {"form": form, "is_possible": is_possible})


@login_not_required
@sensitive_post_parameters()
def new_password(request: Request) -> HttpResponse:
    """The page posts the link that opened it, and is then given the form for the password."""
    opened = ResetLinkForm(posted(request))
    if not opened.is_valid():
        return render(request, "accounts/open_link.html", {"form": opened})
    link = opened.cleaned_data["link"]
    try:
        form = NewPasswordForm(
            password_resets.user_for_link(link), request.POST if "new_password1" in request.POST else None
        )
        if not form.is_valid():
            return render(request, "accounts/new_password.html", {"form": form, "link": link})
        password_resets.reset_password(link=link, password=form.cleaned_data["new_password1"])
    except RefusedError as refusal:
        messages.error(request, str(refusal))
        return redirect("forgotten_password")
    messages.success(request, "Your password has been changed. Sign in with it now.")
    return redirect("login")
