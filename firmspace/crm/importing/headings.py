"""The fields that a column can fill, and what CRMs and people call them."""

from dataclasses import dataclass

from django.utils.translation import gettext_lazy as _

from firmspace.crm.importing.values.cells import letters

DEALS, CONTACTS = "deals", "contacts"
CUSTOM = "custom."


@dataclass(frozen=True, slots=True)
class Fillable:
    """Headings are separated by commas, the surest first. An export uses that one."""

    label: object
    english: str
    german: str

    def heading(self, language: str) -> str:
        return (self.german if language == "de" else self.english).partition(",")[0]

    def ranks(self) -> dict[str, int]:
        lists = (self.german.split(","), self.english.split(","))
        return {letters(name): rank for names in lists for rank, name in enumerate(names)}


_IDS = {
    "own_id": Fillable(_("Firmspace id"), "Firmspace ID", "Firmspace-ID"),
    "external_id": Fillable(
        _("External id"), "External ID, Record ID, ID", "Externe ID, Datensatz-ID, Eintrag-ID, ID"
    ),
}
_ORGANISATION = Fillable(
    _("Organisation"),
    "Organisation, Organization, Organization name, Account Name, Company Name, Company,"
    "Associated Company, Account",
    "Organisation, Organisation Name, Accountname, Unternehmensname, Firmenname,Unternehmen, Firma",
)
_FIRST_NAME = Fillable(_("First name"), "First name, Given name", "Vorname")
_LAST_NAME = Fillable(_("Last name"), "Last name, Surname, Family name", "Nachname, Familienname")

FIELDS: dict[str, dict[str, Fillable]] = {
    DEALS: {
        **_IDS,
        "title": Fillable(
            _("Title"),
            "Deal name, Opportunity Name, Potential Name, Title, Deal, Opportunity, Name",
            "Deal-Name, Abschlussname, Titel, Bezeichnung, Verkaufschance, Name",
        ),
        "pipeline": Fillable(_("Pipeline"), "Pipeline", "Pipeline"),
        "stage": Fillable(_("Stage"), "Stage, Stage Name", "Phase, Stufe, Verkaufsphase"),
        "status": Fillable(_("Won, lost or open"), "Status", "Status"),
        "is_won": Fillable(_("Won"), "Is Won, Is Closed Won, Won", "Gewonnen"),
        "is_closed": Fillable(
            _("Closed"), "Is Closed, Is Deal Closed, Closed", "Geschlossen, Abgeschlossen"
        ),
        "amount": Fillable(_("Amount"), "Amount, Value", "Betrag, Wert, Auftragswert, Summe"),
        "currency": Fillable(
            _("Currency"),
            "Currency, Currency of Value, Amount Currency, Currency ISO Code, Currency code",
            "Währung, Währung des Werts, Währung von Wert, Betrag Währung",
        ),
        "close_date": Fillable(
            _("Close date"),
            "Close date, Closing Date, Expected close date",
            "Abschlussdatum, Schlusstermin, Voraussichtliches Abschlussdatum,"
            "Erwartetes Abschlussdatum",
        ),
        "owner": Fillable(
            _("Owner"),
            "Owner, Owner email, Owner name",
            "Besitzer, Für Deal zuständiger Mitarbeiter, Inhaber, Zuständig, Verantwortlich",
        ),
        "contact_own_id": Fillable(
            _("Customer: Firmspace id"), "Contact Firmspace ID", "Kontakt-Firmspace-ID"
        ),
        "contact_id": Fillable(
            _("Customer: external id"),
            "Contact ID, Associated Contact IDs, Associated Contact ID, Contact person ID,"
            "Contact Name.id, Person ID",
            "Kontakt-ID, Kontaktperson-ID, Zugeordnete Kontakt-IDs",
        ),
        "contact": Fillable(
            _("Customer: name"),
            "Contact, Contact Name, Contact person, Associated Contact, Primary Contact,"
            "Person Name, Customer",
            "Kontakt, Kontaktperson, Kontaktname, Zugeordneter Kontakt, Ansprechpartner, Kunde",
        ),
        "first_name": _FIRST_NAME,
        "last_name": _LAST_NAME,
        "email": Fillable(
            _("Customer: e-mail address"),
            "Contact e-mail, Customer e-mail, Person Email Work, Person Email, Email,Email address",
            "Kontakt-E-Mail, Person E-Mail-Adresse Büro, E-Mail, E-Mail-Adresse",
        ),
        "organisation": _ORGANISATION,
    },
    CONTACTS: {
        **_IDS,
        "name": Fillable(
            _("Name"),
            "Name, Full name, Contact, Customer",
            "Name, Vollständiger Name, Ansprechpartner, Kontakt, Kunde",
        ),
        "salutation": Fillable(_("Salutation"), "Salutation", "Anrede"),
        "first_name": _FIRST_NAME,
        "last_name": _LAST_NAME,
        "organisation": _ORGANISATION,
        "email": Fillable(
            _("E-mail address"),
            "E-mail, Email address, Email Work, Mail, Email Home, Email Other",
            "E-Mail, E-Mail-Adresse, E-Mail-Adresse Büro, E-Mail Büro, E-Mail-Adresse Privat,"
            "E-Mail-Adresse Sonstiges",
        ),
        "phone": Fillable(
            _("Phone"),
            "Phone, Phone Number, Phone Work, Telephone, Mobile, Mobile Phone, Phone Mobile,"
            "Mobile Phone Number, Phone Home",
            "Telefon, Telefonnummer, Telefon Büro, Tel, Mobil, Telefon Mobil, Handy, Handynummer",
        ),
        "address": Fillable(
            _("Postal address, or street"),
            "Address, Postal address, Street Address, Mailing Street, Street",
            "Anschrift, Adresse, Postanschrift, Adresszeile, Straße",
        ),
        "postcode": Fillable(
            _("Postcode"),
            "Postcode, Postal Code, Mailing Zip/Postal Code, Mailing Zip, Zip, Zip code",
            "PLZ, Postleitzahl",
        ),
        "city": Fillable(_("City"), "City, Mailing City", "Ort, Stadt"),
        "country": Fillable(_("Country"), "Country, Country/Region, Mailing Country", "Land"),
    },
}
_OPT_OUT = Fillable(
    _("Wants no e-mail"),
    "Email opt out, Unsubscribed from all email, Has Opted Out Of Email, Opted out of email,"
    "Opt out, Opted out, Unsubscribed, Do not email, Marketing status",
    "E-Mail-Abmeldung, Von allen E-Mails abgemeldet, Abgemeldet, Keine E-Mails, Werbesperre",
)
for _fields in FIELDS.values():
    _fields["email_opt_out"] = _OPT_OUT

# A heading may begin with what it is about, as in “Deal - Title”.
PREFIXES = {
    DEALS: ("", "deal", "opportunity", "abschluss"),
    CONTACTS: ("", "person", "contact", "kontakt"),
}
# Several columns may fill these: the first that is not empty counts, or for an opt-out any.
REPEATABLE = {"email", "phone", "email_opt_out"}
NAMING = {DEALS: {"title"}, CONTACTS: {"name", "first_name", "last_name", "organisation", "email"}}
