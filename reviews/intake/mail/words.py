"""Loads the words that identify automatic mail, technical files and invoice file names."""

from importlib.resources import files

import msgspec


class MailVocabulary(msgspec.Struct, frozen=True):
    auto_reply_subjects: tuple[str, ...]
    bounce_senders: tuple[str, ...]
    bounce_subjects: tuple[str, ...]
    invoice_file_names: tuple[str, ...]
    technical_file_names: tuple[str, ...]
    technical_types: tuple[str, ...]


WORDS = msgspec.toml.decode(files(__package__).joinpath("words.toml").read_bytes(), type=MailVocabulary)
