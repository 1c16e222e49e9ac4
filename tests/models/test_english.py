"""Telling other languages from English. The sentences here are model-written."""

import lzma

import pandas as pd
from public_data import public

from cuebank.models.english import not_english

ENGLISH = [
    "Giovanni smiled.",
    "Hans sang.",
    "Juan de la Cruz sang.",
    "Dieter hit Günther.",
    "Men die.",
    "Wugs blick florps.",
    "Pierre ate foie gras.",
    "Tenacious ocelots outmanoeuvre skittish capybaras.",
    "THE DOG RAN.",
    "42 !",
]
FOREIGN = [
    "Der Gast, der den Koch kannte, lachte.",
    "Die Frau war in Berlin.",
    "La llave de los armarios está aquí.",
    "L'homme qu'il a vu est parti.",
    "De sleutel van de kasten is oud.",
    "Kedi evde uyudu.",
    "Gizonak liburua irakurri du etxean.",
    "Кошка спит.",
]


def verdicts(sentences):
    return not_english([sentence.split() for sentence in sentences])


def test_rare_words_and_names_pass_and_other_languages_do_not():
    assert verdicts(ENGLISH + FOREIGN) == [False] * len(ENGLISH) + [True] * len(FOREIGN)


def test_a_doubtful_sentence_goes_with_the_rest():
    assert not verdicts(["Was will er?", *ENGLISH])[0]
    assert verdicts(["Was will er?", *FOREIGN, "The dog ran."]) == [True] * 9 + [False]


def test_the_error_rates_on_published_sentences():
    stimuli = pd.read_csv(public("schoknecht-2025/pandora_stimuli_inclfiller.csv"), sep=";")
    german = list(stimuli["sentence"].dropna().unique())
    with lzma.open(
        public("ud-english-pud/en_pud-ud-test.conllu.xz"), "rt", encoding="utf-8"
    ) as file:
        english = [line.removeprefix("# text = ") for line in file if line.startswith("# text = ")]
    assert verdicts(german + english) == [True] * len(german) + [False] * len(english)
