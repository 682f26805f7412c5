"""A small English thesaurus, with inflection. It knows words, and no graph's relations."""

from msgspec import Struct

# Verbs that can stand for one another, then: ~ nouns of the act; > nouns for the doer, beyond "-er";
# < other ways to say "is done by"; @ other ways to say "is done in".
_VERBS = """
make manufacture produce build construct fabricate ~ production > brand < a product of, a product from, put out by, \
comes from
create invent originate devise ~ creation invention > creator inventor < a creation of, the brainchild of
develop engineer ~ development
design ~ > architect < the work of
write author pen ~ > author < a work by
compose score ~ composition
direct helm ~ direction > director
publish issue print ~ publication
release launch introduce unveil ~ introduction debut @ came out, debuted, went on sale, first appeared, first sold, \
hit the market
found establish form incorporate start ~ foundation establishment formation inception incorporation @ set up, \
dates from, dates back to, came into being
base headquarter locate situate ~ headquarters hq seat @ has its headquarters, has its head office, has its home, \
lies, operates from, a company from, a firm, a company, has its base, a company with headquarters
bear ~ birth birthplace @ came into the world, a native of, born and raised
die ~ death deathplace @ passed away, killed, murdered, found dead
bury inter ~ burial @ laid to rest
live reside dwell ~ residence @ lives, settled
educate study train school ~ education @ a student, graduated
employ hire ~ employment < works for, worked for, works at, worked at, an employee of
own hold control ~ ownership < belongs to, the property of, a subsidiary of
operate run manage ~ operation > operator
lead head chair govern ~ > chief
marry wed ~ marriage
sell market retail ~ sale > vendor < available from
distribute supply provide ship ~ distribution > distributor
buy acquire purchase ~ acquisition
treat cure relieve ~ treatment < treated with
cause induce trigger ~ < results from
prevent inhibit block ~ prevention
contain include comprise ~ < a part of, found in, an ingredient of
require need ~ requirement
use utilise ~ usage
replace succeed supersede ~ replacement > successor
precede predate ~ > predecessor
border adjoin neighbour ~ < adjacent to
win receive earn ~ < awarded to
discover detect ~ discovery
approve authorise license ~ approval
fund finance sponsor back ~ funding
perform sing record ~ performance
speak talk ~
teach tutor mentor ~
paint draw illustrate ~
film shoot ~ filming
open inaugurate ~ inauguration
close dissolve abolish discontinue ~ closure dissolution
name call ~
influence inspire ~ inspiration
visit tour ~
play appear compete ~
travel move fly go return ~
stay holiday ~
meet encounter ~
like love admire praise ~
criticise attack oppose fight defeat ~
sue accuse investigate ~
review test evaluate inspect ~
repair service recall ~
advertise promote exhibit show ~
mention describe discuss report ~
compare confuse ~
resemble copy imitate ~
outsell outperform rival beat ~
leave flee quit ~
arrest imprison ~
retire resign ~
trade partner cooperate ~
ban reject ~
lecture campaign preach ~
celebrate honour remember ~
renovate expand rebuild update ~
"""

# Nouns for the same measure, then ways to state it; # is the number.
_MEASURES = """
population inhabitants residents people citizens : has # inhabitants, has # residents, is home to # people, is a \
place of # people, counts # inhabitants, # people live in, # residents live in
price cost : costs #, sells for #, is priced at #, retails for #, is sold for #, is available for #
mass weight : weighs #, has a weight of #, weighs in at #
height : is # tall, is # high, stands # tall
elevation altitude : lies # above sea level, is # high, rises to #
length : is # long, measures # in length
width breadth : is # wide, measures # across
depth : is # deep
area size : covers #, spans #
duration runtime : lasts #, runs for #
employees staff workers workforce : employs # people, has # employees
capacity seats : holds # people, seats #
revenue turnover sales : earns # a year, has sales of #
visitors tourists : receives # visitors a year, attracts # tourists
students pupils : has # students, teaches # pupils
households homes : has # households, has # buildings
age : is # years old
distance : is # away, is # from the coast
rank score rating : is ranked #, scored #
growth increase : grew by #, lost # people, fell by #
"""

WITHIN = ("located in", "situated in", "in", "found in", "lies in", "within")
WHEREABOUTS = (
    "in the north of, in the south of, in the heart of, on the coast of, in the east of, somewhere in, to be found in, "
    "one of the largest places in, one of the oldest parts of, lies in the west of"
).split(", ")

# Ways of being alike in meaning that have no verb.
ALIKE = (
    ("compatible with", "works with", "can be used with", "pairs with", "fits"),
    WITHIN,
    ("part of", "belongs to", "a component of"),
    ("member of", "belongs to", "joined"),
    ("instance of", "type", "is a", "kind of", "category"),
)

UNRELATED = (
    "popular in, famous in, known in, unknown in, available in, far from, near, close to, north of, south of, west of, "
    "larger than, smaller than, older than, newer than, cheaper than, better than, similar to, different from, "
    "a fan of, a critic of, a friend of, a rival of, a competitor of, a guest of, a customer of, interested in, "
    "fond of, angry with, an alternative to, in love with, on holiday in, on tour in, a long way from, unlike"
).split(", ")

# What one can do with or near something, short of being related to it; # is that thing.
DOINGS = (
    "grows up in #, spends time in #, spends a year in #, gives a speech in #, "
    "gives a concert in #, has an office in #, "
    "has a house in #, has fans in #, has friends in #, has customers in #, has a statue in #, has a shop in #, "
    "opens a branch in #, sells goods in #, wins a prize in #, falls ill in #, becomes famous in #, arrives in #, "
    "works in #, performs in #, gets married in #, takes a holiday in #, goes to school in #, starts a career in #, "
    "writes about #, talks about #, sings about #, dreams of #, reads about #, hears of #, thinks of #, learns from #, "
    "exports to #, imports from #, flies to #, moves to #, emigrates to #, comes back from #, gets help from #, "
    "signs a deal with #, has ties with #, has a dispute with #, competes with #, works with #, sends gifts to #, "
    "takes ideas from #, looks like #, costs less than #, has a train to #, has a street named after #, "
    "lies opposite #, draws visitors from #, wants to buy #, makes a film about #, loses to #"
).split(", ")

# What something can be to another, short of being related to it.
STANDINGS = (
    "largest city, biggest city, most populous city, largest town, second city, "
    "oldest town, busiest port, best-known town, nearest neighbour, favourite city, "
    "favourite place, main rival, chief competitor, biggest market, best customer, next stop, first destination, "
    "closest friend, role model, main attraction, last hope, greatest fan, worst enemy"
).split(", ")

COUNTED = (
    "states districts provinces islands parks schools museums bridges rooms floors doors wheels ports buttons colours "
    "parts members children friends books songs goals medals awards games matches races titles shops offices models "
    "copies reviews votes languages rivers lakes cars trees churches stations hotels doctors soldiers victims"
).split()

# What someone or something can do with a thing from a country, without being from there; # is its adjective.
FOREIGN = (
    "has a large # community, has many # fans, works with a # team, meets the # president, admires # music, "
    "studies # history, takes ideas from # art, sells to # customers, lies near the # border, wins a # prize, "
    "attracts # visitors, competes with # firms, goes on a # tour, joins a # band, fights the # army, "
    "has a # friend, resembles a # rival, uses # parts, appears on # television, survives the # invasion"
).split(", ")

THINGS = "company firm product model brand device drug service place town work person group project".split()

OTHERS = (
    "friend father mother brother sister wife husband son daughter teacher manager neighbour rival uncle grandmother "
    "biographer colleague cousin partner predecessor successor competitor supplier replica namesake twin copy sequel"
).split()

_IRREGULAR = {
    verb: (past, participle)
    for verb, past, participle in map(
        str.split,
        "make made made,build built built,write wrote written,bear bore born,hold held held,run ran run,lead led led,"
        "sell sold sold,buy bought bought,win won won,sing sang sung,speak spoke spoken,teach taught taught,"
        "draw drew drawn,shoot shot shot,fly flew flown,go went gone,meet met met,fight fought fought,"
        "show showed shown,outsell outsold outsold,beat beat beaten,leave left left,flee fled fled,quit quit quit,"
        "rebuild rebuilt rebuilt,wed wed wed,have had had,come came come,lie lay lain,give gave given,take took taken,"
        "grow grew grown,know knew known,rise rose risen,stand stood stood,cost cost cost,fall fell fallen,"
        "spend spent spent,become became become,get got got,read read read,hear heard heard,send sent sent,"
        "think thought thought,lose lost lost,hit hit hit,set set set,put put put,lay laid laid".split(","),
    )
}
_DOUBLED = ("pen", "inter", "control", "ship", "ban", "run", "win", "fit")


class Verb(Struct, frozen=True):
    base: str
    present: str
    past: str
    participle: str
    doer: str


def conjugate(base: str) -> Verb:
    soft_y = base.endswith("y") and base[-2:-1] not in "aeiou"
    stem = base[:-1] + "i" if soft_y else base + base[-1] if base in _DOUBLED else base.removesuffix("e")
    hissing = soft_y or base.endswith(("s", "sh", "ch", "x", "o"))
    present = "has" if base == "have" else f"{stem}es" if hissing else f"{base}s"
    return Verb(base, present, *_IRREGULAR.get(base, (f"{stem}ed",) * 2), f"{stem}er")


class Sense(Struct, frozen=True):
    verbs: tuple[Verb, ...]
    acts: tuple[str, ...] = ()
    doers: tuple[str, ...] = ()
    done_by: tuple[str, ...] = ()
    done_in: tuple[str, ...] = ()


def _sense(line: str) -> Sense:
    line, _, done_in = line.partition("@")
    line, _, done_by = line.partition("<")
    line, _, doers = line.partition(">")
    line, _, acts = line.partition("~")
    verbs = tuple(map(conjugate, line.split()))
    by, within = (tuple(phrase.strip() for phrase in phrases.split(",") if phrase) for phrases in (done_by, done_in))
    return Sense(verbs, tuple(acts.split()), (*doers.split(), *(verb.doer for verb in verbs)), by, within)


SENSES = [_sense(line) for line in _VERBS.strip().splitlines()]
MEASURES = [
    (tuple(nouns.split()), tuple(phrases.split(", ")))
    for nouns, phrases in (line.split(" : ") for line in _MEASURES.strip().splitlines())
]
_KNOWN = [*(verb for sense in SENSES for verb in sense.verbs), *map(conjugate, _IRREGULAR)]
_PRESENTS = {verb.present: verb for verb in _KNOWN}
PASTS = {form: verb for verb in _KNOWN for form in (verb.past, verb.participle)}


def verb_of(word: str) -> Verb | None:
    """The verb of which this looks like the present or the past: "treats", "owned"."""
    if known := PASTS.get(word) or _PRESENTS.get(word):
        return known
    if word.endswith("ed") and len(word) > 4:
        return conjugate(word[:-3] + "y" if word.endswith("ied") else word[:-2])
    if word.endswith("s") and not word.endswith(("ss", "us", "is")) and len(word) > 3:
        return conjugate(word[:-3] + "y" if word.endswith("ies") else word[:-1])
    return None
