"""What a column's name says about its content, in the languages of common platforms."""

import re
from enum import Enum, auto
from functools import lru_cache

from lla.io.names import name_words


def _words(text: str) -> tuple[str, ...]:
    return tuple(word for line in text.splitlines() for word in name_words(line))


# In order of preference, for a table that has several.
BODIES = _words("""
    text texto texte testo tekst teksti metin текст 本文 文本 内容 내용 نص
    body cuerpo cos corps corpo selftext
    description describe descripción descripció descrição descrizione beschreibung beschrijving
    omschrijving beskrivning kuvaus opis açıklama описание 描述 説明 설명 وصف
    content contenido contingut contenu inhalt details detail abstract
    summary resumen resum zusammenfassung
""")
TITLES = _words("""
    title subject headline heading título títol titre titolo titel überschrift betreff otsikko
    tytuł başlık заголовок название タイトル 件名 标题 제목 عنوان
""")
IDEAS = _words("""
    idea ideas idee ideen idées ideia proposal proposals propuesta proposta proposition vorschlag
    voorstel förslag ehdotus pomysł fikir öneri suggestion suggestions sugerencia statement
    submission contribution card entry идея предложение アイデア 提案 建议 제안 فكرة
""")
REMARKS = _words("""
    comment comments comentario comentari commentaire commento kommentar response responses answer
    answers respuesta resposta réponse antwort feedback message opinion review post tweet
    комментарий ответ コメント 意見 回答 意见 评论 의견 تعليق
""")
FILLERS = _words("your the of a please full free open main short long de del la votre tu ihr ihre")
IDS = _words("id uuid guid identifier identificador identifiant tid")
NUMBERS = _words("number no nr num numero ref reference key code")
PEOPLE = _words("""
    name names firstname lastname surname fullname username nickname nombre nom nome vorname
    nachname naam achternaam voornaam navn namn nimi imię nazwisko jméno apellido apellidos cognome
    prénom soyad фамилия фио 이름 성명 お名前 الاسم
    имя 氏名 名前 姓名 author autor auteur user submitter owner creator by voter session
    email mail correo courriel phone telephone teléfono address dirección adresse ip
""")
PERSONS = _words("""
    author user submitter voter respondent participant employee staff patient student customer
    member
""")
DETAILS = _words("""
    date datetime time timestamp at created fecha datum url link website uri slug agent
    status state category tags district votes event word term code theme
    organisation organization company affiliation
""")
# Words about the writers, and the organisers' own records. They name columns, sheets and lists.
PROFILES = _words("""
    bio bios biography biografía biographie biografie profile profiles profil perfil signature
    occupation profession beruf ocupación profesión beroep 自己紹介 个人简介 자기소개
    contact contacts contacto contato contatto kontakt kontaktdaten coordonnées yhteystiedot
    anschrift indirizzo endereço adres osoite контакты адрес 連絡先 住所 联系方式 地址 연락처 주소
""")
RECORDS = _words("""
    log logs changelog audit moderator moderators moderation moderador moderación modérateur admin
    internal intern interne interno protokoll
""")
CROWDS = _words("""
    users authors members people accounts participants usuarios usuaris utilisateurs utenti nutzer
    benutzer teilnehmer gebruikers käyttäjät пользователи ユーザー 用户
""")
COVERS = _words("readme read me instructions notes about info metadata codebook legend errors")

_PRIVATE_PHRASES = re.compile(
    r"\b(contact|personal) (details|data|info)|\b(contact|reach) you\b|\babout (yourself|you$|me$)"
    r"|^(uber (mich|sie)|zur person|(sobre|acerca de) (mi|mim|ti|voce)|a propos de (moi|vous)"
    r"|over mij|om mig|chi sono|o mnie|о себе|who( are you)?)$"
    r"|^(council|officer|official|reviewer|our)( ?s)? (notes?|response|reply|answer)$"
    r"|^staff notes?$"
    r"|^(your|my) details$|\bjob title$"
    r"|\byour (full |first |last |home |postal )?(name|address|e ?mail|phone)\b"
)
# A field of the record that a web service nests for the writer.
_OF_THE_WRITER = re.compile(r"(?i)(user|author|creator|owner|account|profile)[/.]\w")
# The box beside the last option of a closed question.
_OTHER = re.compile(r"\b(other|otros?|autres?|sonstiges)( please specify| text| \d+)*$")
# What web services put around a record's fields.
_WRAPPER = re.compile(r"^(node|attributes|fields|properties|data)[/.]")
# The start of the name of a field that a nested row has from the record around it.
INHERITED = "parent/"


class Role(Enum):
    """The part that a column plays."""

    BODY = auto()
    TITLE = auto()
    IDEA = auto()
    REMARK = auto()
    ID = auto()
    DETAIL = auto()
    UNKNOWN = auto()


TEXT_ROLES = (Role.BODY, Role.TITLE, Role.IDEA, Role.REMARK)
_SUBJECTS = {*IDEAS, *REMARKS}


def without_language(name: str) -> str:
    """Return a name without the language that Decidim and others add to it.

    >>> without_language("title/pt-BR"), without_language("body_ca"), without_language("idea_id")
    ('title', 'body', 'idea_id')
    """
    languages = "en|es|ca|eu|gl|fr|de|it|pt|nl|sv|fi|pl|cs|ru|tr|ja|zh|ko|ar"
    return re.sub(rf"(?i)(/[a-z]{{2,3}}|[._]({languages}))([-_][a-z]{{2}}|-[a-z]+)?$", "", name)


@lru_cache(maxsize=4096)  # Every record of a JSON file repeats the same names.
def role_of(name: str) -> Role:
    """Return the role that a column's name suggests.

    >>> [role_of(name).name for name in ("comment-body", "Idea ID", "author-id", "Why?")]
    ['BODY', 'ID', 'DETAIL', 'UNKNOWN']
    """
    if is_private(name) or name.startswith(INHERITED) or _OF_THE_WRITER.match(name):
        return Role.DETAIL
    bare = without_language(_WRAPPER.sub("", name))
    words = [word for word in name_words(bare) if word not in FILLERS]
    named = {word for word in words if not word.isdigit()}
    rest = named - _SUBJECTS
    if not named:
        return Role.ID if name.strip() == "#" else Role.UNKNOWN
    if not rest:
        return Role.REMARK if named & set(REMARKS) else Role.IDEA
    if rest <= set(BODIES):
        return Role.BODY
    if rest <= {*TITLES, "text"} or (rest == {"name"} and named & set(IDEAS)):
        return Role.TITLE
    if rest <= {*IDS, "respondent", "row", "record"} and rest & set(IDS):
        return Role.ID
    if rest <= set(NUMBERS) and words[0] in _SUBJECTS:
        return Role.ID
    # "Your e-mail address" ends in such a word, and "Name one thing to change" does not.
    if words[-1] in {*IDS, *PEOPLE} and len(words) <= 4:
        return Role.DETAIL
    return Role.DETAIL if words[-1] in DETAILS and len(words) <= 2 else Role.UNKNOWN


def is_private(name: str) -> bool:
    """Tell whether a name is that of people's details, or of the organisers' records.

    >>> [is_private(name) for name in ("Your details", "user/bio", "Moderator note", "Details")]
    [True, True, True, False]
    """
    words = name_words(name)
    if _PRIVATE_PHRASES.search(" ".join(words)):
        return True
    is_label = 0 < len(words) <= 3 and not name.endswith("?")
    return is_label and (words[-1] in PROFILES or not set(words).isdisjoint(RECORDS))


def is_other_box(name: str) -> bool:
    """Tell whether a name is that of a closed question's box for an answer not on its list.

    >>> is_other_box("How do you travel? - Other (please specify) - Text"), is_other_box("Why?")
    (True, False)
    """
    return _OTHER.search(" ".join(name_words(name))) is not None


def is_question(name: str) -> bool:
    """Tell whether a name reads as a survey's question, or as the code of one.

    >>> is_question("Why?"), is_question("Q2_1"), is_question("district")
    (True, True, False)
    """
    return bool(re.search(r"[?？؟]|^(?i:q|question\W?)\d", name)) or len(name.split()) >= 4
