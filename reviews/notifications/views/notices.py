"""A user's own notices."""

from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from reviews.ui.access import EVERYONE, Request, allow
from reviews.ui.paging import paginate


@allow(*EVERYONE)
@require_safe
def notices(request: Request) -> HttpResponse:
    page = paginate(request, request.user.notices.all())
    shown = list(page)
    request.user.notices.filter(pk__in=[notice.pk for notice in shown]).update(seen=True)
    return render(request, "notifications/notices.html", {"page": page, "notices": shown})
