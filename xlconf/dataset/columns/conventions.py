"""What people and modelling tools call their columns, in English, Spanish, German, French and Portuguese.

Names are compared without letter case, accents, spaces or punctuation.
"""

import re
from collections.abc import Sequence
from functools import lru_cache

from xlconf.options import Options
from xlconf.readers.header_row import normalize_header, remove_accents


@lru_cache(4096)
def split_words(header: str) -> tuple[str, ...]:
    """The words of churn_prob, "Churn prob", churnProb, and German compounds such as Ausfallprognose."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z]|wahrscheinlichkeit|vorhersage|prognose)", " ", remove_accents(header))
    return tuple(re.findall(r"[^\W_]+", spaced.lower()))


def _parse_names(text: str) -> frozenset[str]:
    return frozenset(map(normalize_header, text.split()))


ACTUAL = _parse_names("""
    actual actuals actual_label actual_class actual_value actual_outcome y_true y_test y_actual y_obs true_y
    true_label true_labels true_class true_value truth ground_truth gold_label observed
    valor_real clase_real classe_real etiqueta_real observado verdad verdade
    tatsächlich tatsaechlich istwert wahrheit beobachtet wahre_klasse valeur_réelle classe_réelle vérité observé
    realidad realidade réalité vérité_terrain echte_klasse
""")
# Also the names of ids, features and probabilities.
ACTUAL_IF_LABELS = _parse_names("true gt gold obs reference real reales verdadero verdadeiro wahr ist vrai réel réelle")
# These give way to the names above, beside which they may hold a prediction or a feature.
LIKELY_ACTUAL = _parse_names("""
    label labels target targets class y outcome etiqueta clase objetivo klasse ziel zielwert classe cible étiquette
    zielvariable rótulo alvo
""")
LABEL_WORDS = LIKELY_ACTUAL - {"y", "class", "clase", "classe", "klasse"}  # "passenger class" is a feature
ACTUAL_WORDS = _parse_names("""
    actual true truth observed real verdadero verdadera verdadeiro verdadeira observado observada
    wahre wahrer wahres tatsächlich tatsächliche tatsächlicher tatsächliches réel réelle vraie observé observée
""")
# Whole headers that are rarely a feature's. "default" and "clicked" often are.
OUTCOMES = _parse_names("""
    churn churned is_churn exited attrition fraud is_fraud defaulted survived died spam is_spam converted diagnosis
""")
DEMOGRAPHIC_WORDS = _parse_names("sex gender male female race sexo género geschlecht sexe genre")

PREDICTED = _parse_names("""
    predicted_label predicted_labels predicted_class pred_label pred_class prediction_label prediction_class
    class_pred label_pred y_pred_class y_pred_label scored_labels em_classification
""")
PREDICTED_WORDS = _parse_names("""
    predicted prediction predictions predict pred preds predicción predicciones predicho predicha pronóstico
    vorhersage vorhergesagt vorhergesagte vorhergesagter prognose prédit prédite prévision prévu prévue
    previsão predição previsto prevista predito predita prognosewert vorhersagewert prognostiziert prognostizierte
""")
PREDICTED_OR_SCORE = PREDICTED_WORDS | _parse_names("y_pred y_predicted y_hat")
MODEL_WORDS = _parse_names("model classifier output guess llm ai modelo modell modèle")

GENERIC_SCORE = _parse_names("score scores puntuación puntaje pontuação")  # also the names of features
PROBABILITY_WORDS = _parse_names("""
    prob probs proba probability propensity probabilidad probabilidade probabilité wahrscheinlichkeit
""")
SCORE = (GENERIC_SCORE | PROBABILITY_WORDS) - {"propensity"} | _parse_names("""
    y_score y_scores y_prob y_probs y_proba y_pred_prob y_pred_proba p p_hat probas
    probabilities pred_prob pred_proba pred_score predict_proba predicted_prob predicted_proba
    predicted_probability predicted_score prediction_prob prediction_probability prediction_score model_score
    scored_probabilities em_eventprobability decision_function confidence confianza confiança confiance konfidenz
""")
OUTPUTS = PREDICTED | PREDICTED_OR_SCORE | SCORE
SCORE_WORDS = PREDICTED_WORDS | PROBABILITY_WORDS | GENERIC_SCORE | _parse_names("p logit logits risk")
# Beside a predicted label these may hold the probability of that label, whichever it is.
CONFIDENCE = _parse_names("prediction_score confidence conf confianza confiança confiance konfidenz")

TAGS = _parse_names("tags true_tags actual_tags pred_tags predicted_tags")

ID = _parse_names("id ids row_id row_name row_names row index uuid identifier inst#")
INDEX = ("Column 1", "Unnamed: 0", "...1", "__index_level_0__")  # as xlconf, pandas, readr and Parquet name it
ID_WORDS = _parse_names("id uuid")
ENTITIES = _parse_names("""
    customer client patient user account subject sample case record transaction order passenger applicant cliente kunde
""")
_PERSONAL_DATA = re.compile(
    r"account|acct|rekening|[ck]onto|cuenta|compte|^conta|conta(?:id)?$|iban|card|pa[ct]ient|mrn|ssn|passport|national|tax"
    r"|(?<!file)(?<!row)name|nombre|^nome?(?:id)?$|mail|correo|courriel|phone|telefon|mobile"
    r"|^(?:acc|tel|cpf|dni|nif|nhs)(?:id)?$"
)

_POSSIBLE_LABELS = frozenset({"", "y", "p"})  # these do not identify a header row
_KNOWN_HEADERS = (ACTUAL | LIKELY_ACTUAL | OUTPUTS | ID | TAGS) - _POSSIBLE_LABELS

# Each captures the header of the true labels.
_TARGET_PATTERNS = (r"P ?\((.+?)=.+\)", r"prediction ?\((.+)\)", r"I_(.+)", r"predicted[ _](.+)", r"(.+)[ _]predicted")


def is_id_header(header: str) -> bool:
    name = normalize_header(header)
    return name in ID or name.removesuffix("id") in ENTITIES or header in INDEX or ends_with_id_word(header)


def ends_with_id_word(header: str) -> bool:
    return not ID_WORDS.isdisjoint(split_words(header)[-1:])


def names_personal_data(header: str) -> bool:
    return header not in INDEX and _PERSONAL_DATA.search(normalize_header(header)) is not None


def find_named_targets(headers: Sequence[str]) -> list[str]:
    """The columns that other headers say were predicted, as "Prediction (churn)" and SAS's P_churn1 do."""
    matches = (re.fullmatch(pattern, header, re.IGNORECASE) for header in headers for pattern in _TARGET_PATTERNS)
    targets = {match[1].lower() for match in matches if match}
    stems = [header[2:].lower() for header in headers if header.lower().startswith("p_")]
    return [
        header
        for header in headers
        if header.lower() in targets or sum(stem.startswith(header.lower()) for stem in stems) > 1
    ]


def list_expected_headers(options: Options) -> frozenset[str]:
    """The normalized headers that an option names or a convention knows."""
    given = (*options.actual, options.id, options.model, *options.predicted, *options.score)
    names = {normalize_header(header) for header in given if header} - _POSSIBLE_LABELS
    return _KNOWN_HEADERS if names <= _KNOWN_HEADERS else _KNOWN_HEADERS | names
