"""From a first visit to a household with a bird."""

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.http import url_has_allowed_host_and_scheme

from buddybird.app.pages import account_page, public_page, render_page
from buddybird.households.species import SPECIES, species_name


def species_names() -> list[str]:
    return sorted(map(species_name, SPECIES))


def welcome(request: HttpRequest) -> HttpResponse:
    return render_page(request, "app/start/welcome.html", {"sign_up_open": settings.SIGN_UP_OPEN})


@public_page
def sign_up(request: HttpRequest) -> HttpResponse:
    if request.user.is_authenticated:
        return redirect("home")
    return render_page(request, "app/start/sign_up.html") if settings.SIGN_UP_OPEN else redirect("app:join")


@public_page
def log_in(request: HttpRequest) -> HttpResponse:
    wanted = request.GET.get("next", "")
    then = wanted if wanted.startswith("/") and url_has_allowed_host_and_scheme(wanted, None) else "/"
    if request.user.is_authenticated:
        return redirect(then)
    return render_page(request, "app/start/log_in.html", {"then": then, "sign_up_open": settings.SIGN_UP_OPEN})


@public_page
def forgot_password(request: HttpRequest) -> HttpResponse:
    return render_page(request, "app/start/forgot.html", {"mail_is_filed": not settings.EMAIL_HOST})


@public_page
def join(request: HttpRequest) -> HttpResponse:
    return render_page(request, "app/start/join.html")


@account_page
def start(request: HttpRequest) -> HttpResponse:
    """The first of household, bird and word that is missing."""
    if not (member := getattr(request.user, "membership", None)):
        return render_page(request, "app/start/no_household.html", {"sign_up_open": settings.SIGN_UP_OPEN})
    if not member.household.birds.exists():
        return render_page(request, "app/start/bird.html", {"species": species_names()})
    return redirect("home" if member.household.words.exists() else "app:teach")
