"""The nouns that say what role a phrase has in a scene, in the singular. The tables are model-labelled."""

from sketch2photo.methods.clip_layers.scene.records import Kind


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


SURROUNDINGS = _words("""
    room kitchen bedroom bathroom office studio hall classroom cafe interior indoors outdoors forest wood woodland
    jungle park garden yard backyard farm countryside landscape scene scenery city town village skyline savanna
    savannah valley swamp harbour harbor space underwater background backdrop wall night nighttime midnight day
    daytime daylight dawn dusk twilight sunset sunrise morning noon afternoon evening hour light lighting sunlight
    sunshine moonlight candlelight shade dark darkness fog mist haze rain storm thunderstorm blizzard weather winter
    spring summer autumn fall horizon distance foreground star wave
""")
SKIES = _words("sky")
WATERS = _words("lake sea ocean water bay")
GROUNDS = WATERS | _words("ground floor grass lawn meadow field pasture sand desert snow ice seabed tabletop counter")
RIDGES = _words("mountain hill dune alp peak cliff")
WAYS = _words("path pathway footpath road street lane trail track driveway walkway river stream creek")
PATCHES = _words("pond pool puddle beach shore pavement sidewalk rug carpet")
UNDERFOOT = WAYS | PATCHES | _words("table desk shelf")  # the ground, if they have no shape of their own
KINDS: dict[str, Kind] = {"sun": "sun", "moon": "moon", "cloud": "cloud"}
KINDS.update(dict.fromkeys(RIDGES | WAYS | PATCHES, "terrain"))

# What a thing has or wears, and so is no other thing when it follows "with" or "in". Only some are ever drawn alone.
DETACHABLE = _words("""
    face head hand eye feather leaf glasses hat cap dress suit shirt coat jacket scarf boot trousers skirt cushion
    door window frame screen
""")
FEATURES = DETACHABLE | _words("""
    ear nose mouth lip beard moustache hair neck arm leg foot tail wing fur mane horn beak spot stripe dot pattern
    collar smile uniform sole lace heel toe logo clasp buckle strap zip button handle lid spout seat back backrest roof
    chimney wheel tyre tire rim sail hull trunk stem petal shade lampshade trim finish top base label icing frosting
""")
HOLDERS = _words("box basket bowl glass jar cage nest bag")  # "in a box" is no setting, as "in Paris" is
LEAFY = ("tree", "oak")
PEOPLE = _words("person man woman boy girl child baby")
ADJECTIVES = _words("""
    big small large little tall short long old young new tiny huge cute fluffy furry shiny rusty wooden modern dark
    bright soft warm cold calm sunny snowy rainy misty foggy stormy cloudy happy sleek round striped spotted
""")
PAIRS = ("bow and arrow", "fish and chips", "mortar and pestle", "cup and saucer", "macaroni and cheese")
COUNTS = {"two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "seven": 7, "eight": 8, "nine": 9, "ten": 10}
NOT_PLURAL = (
    "ss",
    "us",
    "is",
    "glasses",
    "trousers",
    "scissors",
    "phones",
    "jeans",
    "shorts",
    "rhinoceros",
    "lens",
    "canvas",
)
PLURALS = {"people": "person", "men": "man", "women": "woman", "children": "child", "geese": "goose", "mice": "mouse"}
PLURALS |= {"feet": "foot", "leaves": "leaf", "wolves": "wolf", "shelves": "shelf", "buses": "bus"}

# What people put in scenes. An unnamed shape is more likely one of these than one of ImageNet's classes.
# fmt: off
USUAL_THINGS = (
    "sun", "moon", "cloud", "mountains", "pond", "tree", "pine tree", "palm tree", "bush", "flower", "potted plant",
    "rock", "house", "building", "fence", "street lamp", "tent", "person", "dog", "cat", "bird", "fish", "car", "boat",
    "bicycle", "ball", "framed landscape picture", "window", "door", "lamp", "table", "chair", "sofa", "cup", "bottle",
)
# fmt: on
