"""Invents companies, with addresses and identifiers in their country's format."""

import re
import unicodedata
from dataclasses import replace
from random import Random

from babel import Locale
from stdnum.us import rtn

from reviews.demo.samples.bill import Party
from reviews.demo.samples.countries import Country, country_of
from reviews.demo.samples.numbering import fill, invent_iban, invent_tax_id
from reviews.demo.samples.wording import vocabulary

BRAND_STARTS = "Alve Bri Cor Del Eno Fal Hel Ister Kal Lum Mer Orv Quil Ves".split()
BRAND_ENDS = "dano vexa mora trion quist nara lisk beck tavo rix ventor soll".split()


def invent_company(locale: str, rng: Random) -> Party:
    country, code, words = country_of(locale), locale.partition("_")[2], vocabulary(locale)
    name = _name(locale, rng)
    domain = f"{_slug(name)}.example"
    address, city = invent_address(locale, rng)
    contact = _person(locale, rng)
    return Party(
        name=name,
        address=address,
        country=code,
        tax_id=invent_tax_id(code, rng),
        iban=invent_iban(code, rng),
        email=f"{rng.choice(words['mailboxes'])}@{domain}",
        phone=fill(country.phone, rng),
        website=f"www.{domain}" if rng.random() < 0.6 else "",
        contact=contact,
        city=city,
        bank=rng.choice(words["banks"]).format(name=_brand(rng), city=city),
        account=tuple(_with_routing_check_digit(fill(line, rng)) for line in country.account),
        registration=_registration(country, city, contact, rng),
        slogan=rng.choice(words["slogans"]) if rng.random() < 0.15 else "",
    )


def _with_routing_check_digit(line: str) -> str:
    return re.sub(r"(?<=^Routing number: )(\d{8})\d", lambda hit: hit[1] + rtn.calc_check_digit(hit[1]), line)


def with_country(party: Party, language: str) -> Party:
    return replace(party, address=(*party.address, Locale(language).territories[party.country]))


def invent_address(locale: str, rng: Random) -> tuple[tuple[str, ...], str]:
    """The lines of an address, and its town."""
    country = country_of(locale)
    street = country.street.format(
        street=rng.choice(vocabulary(locale)["streets"]), number=rng.randint(1, 180)
    )
    before, city, after = re.split(r"[\[\]]", fill(rng.choice(country.towns), rng))
    return (street, f"{before}{city}{after}"), city


def _name(locale: str, rng: Random) -> str:
    words = vocabulary(locale)
    first, second = rng.sample(words["surnames"], 2)
    trade, brand = rng.choice(words["trades"]), _brand(rng)
    if rng.random() < 0.08:
        return _person(locale, rng)
    names = (f"{first} {trade}", f"{brand} {trade}", f"{trade} {first}", f"{first} & {second}", brand)
    name = rng.choices(names, (3, 3, 0 if locale.startswith("en") else 2, 1, 1))[0]
    return name if rng.random() < 0.15 else f"{name} {rng.choice(country_of(locale).legal_forms)}"


def _registration(country: Country, city: str, director: str, rng: Random) -> tuple[str, ...]:
    lines = (fill(line, rng).format(city=city, person=director) for line in country.registration)
    return tuple(line for line in lines if rng.random() < 0.7)


def _person(locale: str, rng: Random) -> str:
    words = vocabulary(locale)
    return f"{rng.choice(words['first_names'])} {rng.choice(words['surnames'])}"


def _brand(rng: Random) -> str:
    return rng.choice(BRAND_STARTS) + rng.choice(BRAND_ENDS)


def _slug(name: str) -> str:
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
    return "-".join(re.findall(r"[a-z]{3,}", plain)[:2])
