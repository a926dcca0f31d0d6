"""The parts of a postal address: what they are called, and how they are put together."""

from collections.abc import Iterator, Mapping

from django.utils.text import format_lazy
from django.utils.translation import gettext_lazy as _

from firmspace.crm.importing.values.cells import says_nothing

# By field: its label, and its English and German headings.
PARTS = {
    "address": (
        _("Postal address, or street"),
        "Address, Postal address, Street Address, Street, Address 1, Address line 1, Street 1",
        "Anschrift, Adresse, Postanschrift, Adresszeile, Straße, Str., Straße und Hausnummer,"
        "Straße Hausnummer, Straße Hausnr., Straße Nr., Straße und Nr., Adresse 1, Straße 1",
    ),
    "house_number": (
        _("House number"),
        "House number, House no., Street number, Street no.",
        "Hausnummer, Hausnr., Hnr.",
    ),
    "address_line": (
        _("Further line of the address"),
        "Address 2, Address line 2, Street 2, Street Address 2, Street 3, Extended Address",
        "Adresszusatz, Adresse 2, Anschrift 2, Adresszeile 2, Straße 2, Straße 3",
    ),
    "postcode": (
        _("Postcode"),
        "Postcode, Postal Code, Zip/Postal Code, Zip, Zip code",
        "PLZ, Postleitzahl",
    ),
    "city": (_("City"), "City, Town", "Ort, Stadt, Wohnort, PLZ Ort, PLZ und Ort"),
    "region": (
        _("State or region"),
        "State, State/Province, State/Region, County, Province, Region",
        "Bundesland, Bundesland/Kanton, Kanton, Region",
    ),
    "country": (_("Country"), "Country, Country/Region", "Land, Land/Region"),
    "whole_address": (_("Whole address, in place of its parts"), "Formatted", "Formatiert"),
}
# A row can have three. By their fields' prefix, how labels and headings are made from the parts'.
ADDRESSES = {
    "": (
        "{part}",
        "{}, Mailing {}, Business {}, Work {}, Address 1 - {}",
        "{}, {} geschäftlich, Dienstlich: {}, {} Postanschrift",
    ),
    "second_": (
        _("Second address: {part}"),
        "Home {}, Billing {}, Address 2 - {}",
        "{} privat, Privat: {}, Rechnungs{}, {} Rechnungsanschrift",
    ),
    "third_": (
        _("Third address: {part}"),
        "Other {}, Shipping {}, Delivery {}, Address 3 - {}",
        "Weitere {}, Weiterer {}, Weiteres/r {}, Weiteres/e {}, Liefer{}, {} Lieferanschrift",
    ),
}
# Headings that no pattern makes. “Street 2” is left to the other columns to explain.
_IRREGULAR = {
    "address_line": ("", "Straße geschäftlich 2, Straße geschäftlich 3"),
    "second_address": ("Second address", "Zweite Adresse, Zweitadresse, Zweite Anschrift"),
    "second_address_line": ("", "Straße privat 2, Straße privat 3"),
    "second_house_number": ("House number 2", "Hausnummer 2, Hausnr. 2"),
    "second_postcode": ("Postcode 2, Postal code 2, Zip 2", "PLZ 2, Postleitzahl 2"),
    "second_city": ("City 2", "Ort 2, Stadt 2"),
    "second_country": ("Country 2", "Land 2"),
}
_NUMBER_BEFORE_STREET = {"AU", "CA", "FR", "GB", "IE", "LU", "NZ", "US", "ZA"}
_TOO_VAGUE = {"Region", "Formatted", "Formatiert"}  # unless the heading says of which address


def address_fields() -> Iterator[tuple[str, object, str, str]]:
    """The name, label, English and German headings of each."""
    for prefix, (wording, *patterns) in ADDRESSES.items():
        for part, (label, *names) in PARTS.items():
            irregular = _IRREGULAR.get(prefix + part, ("", ""))
            english, german = map(_headings, names, patterns, irregular)
            yield prefix + part, format_lazy(wording, part=label), english, german


def postal_address(parts: Mapping[str, str], country: str) -> str:
    """`country` is the company's, and says where the house number stands."""
    if "whole_address" in parts:
        return parts["whole_address"]
    street, number, line, postcode, city, region, land = (
        parts.get(name, "") for name in PARTS if name != "whole_address"
    )
    if number and number not in street.split():
        street = f"{number} {street}" if country in _NUMBER_BEFORE_STREET else f"{street} {number}"
    lines = (street.strip(), line, f"{postcode} {city}".strip(), region, land)
    return "\n".join(line for line in lines if not says_nothing(line))


def _headings(names: str, patterns: str, irregular: str) -> str:
    made = (
        pattern.format(name.strip()).strip()
        for name in names.split(",")
        for pattern in patterns.split(",")
    )
    return ",".join(each for each in (*made, irregular) if each and each not in _TOO_VAGUE)
