"""The grounds, distances and lights that a setting's words can ask for. In each table, the first match counts."""

from dataclasses import dataclass
from typing import Literal

from sketch2photo.methods.clip_layers.words import Colour

Skyline = Literal["level", "crowns", "trunks", "peaks", "hills", "blocks"]


@dataclass(frozen=True)
class Surface:
    words: str  # a regular expression for the words that ask for it
    swatch: str  # what CLIP looks for among the swatches
    colour: Colour | None = None  # its usual one; a swatch's own may come from odd light
    contrast: float = 1
    beside: str = ""  # the words for the other surface of such a place, if the setting names none
    gloss: float = 0  # of a ground: how much it mirrors
    height: float = 1  # of a distance: how much of the sky it hides
    skyline: Skyline = "level"
    wildness: float = 0.85  # how much of the critics' work it takes; they would stain what is smooth


@dataclass(frozen=True)
class Light:
    words: str
    gain: Colour  # on everything under the sky
    saturation: float
    zenith: Colour
    horizon: Colour
    cloud: Colour
    cover: float  # of the sky, by clouds
    haze: float = 0.3  # how much of the horizon's colour the distance takes
    shadow: float = 1
    stars: bool = False


# fmt: off
GROUNDS = (
    Surface("snow(?:y|ing)?|winter|wintry|ice|icy|frozen|arctic", "snow", (0.88, 0.91, 0.96), 0.6, "forest edge", wildness=0.5),
    Surface("under ?water|reef|seabed|aquarium", "sand", (0.3, 0.52, 0.55), 1.5, "underwater"),
    Surface("beach|shore|seaside|coast|island", "sand", (0.82, 0.73, 0.58), 1.5, "sea"),
    Surface("sea|ocean|waves?|harbou?r|bay", "sea waves", (0.16, 0.33, 0.45), gloss=0.25),
    Surface("lake|pond|river|stream|water|pool", "calm lake water", (0.17, 0.31, 0.4), 1, "forest edge", gloss=0.5),
    Surface("desert|sandy?|dunes?", "sand dunes", (0.79, 0.62, 0.42), 1.3, "dunes"),
    Surface("on (?:the )?moon|lunar|space", "grey dust", (0.5, 0.5, 0.5)),
    Surface("marble|counter(?:top)?|kitchen|bathroom", "marble", (0.8, 0.78, 0.75), 0.7, "wall", gloss=0.15, wildness=0.3),
    Surface("table(?:top)?|desk|shelf", "wooden table top", (0.55, 0.38, 0.24), 1.3, "wall", gloss=0.12, wildness=0.3),
    Surface("carpet|rug|bed|blanket|cloth|tablecloth", "carpet", (0.62, 0.57, 0.5), 0.6, "wall", wildness=0.4),
    Surface(r"floor(?<!forest floor)|\w*room|indoors?|office|hall", "wooden table top", (0.56, 0.41, 0.27), 1.3, "wall", gloss=0.14, wildness=0.3),
    Surface("street|road|asphalt|highway|car park|parking lot", "asphalt road", (0.34, 0.34, 0.35), 0.5, "hills", wildness=0.25),
    Surface("pavement|sidewalk|cobble\\w*|concrete|square|patio", "stone pavement", (0.56, 0.54, 0.51), 1, "town"),
    Surface("path|track|trail|dirt|gravel|mud(?:dy)?|soil", "dirt path", (0.6, 0.52, 0.41), 1, "forest edge"),
    Surface("rock[sy]?|stones?|pebbles", "grey rock", (0.48, 0.46, 0.43), 1, "mountains"),
    Surface("autumn|fall|leaves", "fallen leaves", (0.5, 0.33, 0.16), 1, "forest edge"),
    Surface("savannah?|wheat|prairie|steppe", "dry golden grass", (0.68, 0.58, 0.34), 1, "hills"),
    Surface("forest floor|undergrowth|moss", "forest floor", (0.29, 0.29, 0.15), 1, "forest"),
    Surface("grass\\w*|lawn|meadow|fields?|park|garden|farm|pasture", "green grass lawn", (0.36, 0.45, 0.18), 0.9, "forest edge"),
)
DISTANCES = (
    Surface("under ?water|reef|seabed|aquarium", "underwater blue", (0.07, 0.38, 0.58), 2, "seabed"),
    Surface("bricks?", "brick wall", (0.52, 0.3, 0.23), 0.7, "pavement"),
    Surface(r"walls?|\w*room|indoors?|office|kitchen|hall", "plain painted wall", (0.8, 0.77, 0.71), 0.15, "floor", wildness=0),
    Surface("forest edge|trees|hedge|bushes", "green tree foliage", (0.17, 0.24, 0.13), 0.6, "grass", height=0.17, skyline="crowns"),
    Surface("forest|woods|woodland|jungle", "green tree foliage", (0.24, 0.32, 0.16), 0.9, "undergrowth", skyline="trunks"),
    Surface("city|town|village|urban|buildings|street", "concrete", (0.55, 0.51, 0.47), 0.5, "street", height=0.85, skyline="blocks", wildness=0.4),
    Surface("mountains?|alps|alpine|peaks?|cliffs?", "rocky mountain slope", (0.39, 0.39, 0.4), 0.7, "grass", height=0.6, skyline="peaks"),
    Surface("dunes?", "sand dunes", (0.76, 0.58, 0.4), 0.6, "sand", height=0.16, skyline="hills"),
    Surface("hills?|hillside|valley|countryside", "green hillside", (0.31, 0.39, 0.22), 0.6, "grass", height=0.2, skyline="hills"),
    Surface("sea|ocean|lake|water", "sea waves", (0.18, 0.4, 0.52), 0.8, "sea", height=0.22, wildness=0.5),
)
LIGHTS = (
    Light("space|lunar|on (?:the )?moon", (1, 1, 1), 1, (0, 0, 0.02), (0.02, 0.02, 0.06), (0, 0, 0), 0, 0, stars=True),
    Light("night\\w*|midnight|moonli\\w+|starry|stars|dark(?= ?$)", (0.36, 0.41, 0.58), 0.85, (0.02, 0.03, 0.09), (0.09, 0.13, 0.25), (0.13, 0.16, 0.25), 0.25, shadow=0.6, stars=True),
    Light("dusk|twilight|evening", (0.66, 0.6, 0.72), 0.9, (0.13, 0.17, 0.38), (0.8, 0.52, 0.42), (0.42, 0.3, 0.42), 0.35, shadow=0.6),
    Light("sunset|sunrise|dawn|golden hour", (1.02, 0.8, 0.62), 1, (0.33, 0.36, 0.56), (1, 0.68, 0.34), (0.95, 0.56, 0.42), 0.45),
    Light("candle\\w*|firelight|lamplight|warm light\\w*", (1.02, 0.84, 0.62), 1, (0.1, 0.08, 0.1), (0.3, 0.2, 0.14), (0, 0, 0), 0),
    Light("fog(?:gy)?|misty?|hazy?", (0.93, 0.95, 0.97), 0.75, (0.76, 0.78, 0.8), (0.82, 0.83, 0.84), (0.8, 0.81, 0.82), 0.5, 0.8, 0.4),
    Light("\\w*storm\\w*|rain\\w*|gloomy", (0.7, 0.73, 0.79), 0.8, (0.2, 0.23, 0.29), (0.52, 0.55, 0.59), (0.42, 0.44, 0.49), 0.8, 0.4, 0.5),
    Light("overcast|cloudy|gr[ae]y sky|snowing", (0.92, 0.94, 0.97), 0.88, (0.56, 0.6, 0.67), (0.8, 0.82, 0.84), (0.83, 0.84, 0.86), 0.85, 0.4, 0.6),
    Light("under ?water|reef|seabed|aquarium", (0.78, 0.96, 1.04), 0.95, (0.1, 0.4, 0.6), (0.1, 0.4, 0.58), (0, 0, 0), 0, 0.5, 0.5),
    Light("clear|cloudless|desert", (1.03, 1.01, 0.98), 1, (0.25, 0.46, 0.8), (0.72, 0.82, 0.92), (1, 1, 1), 0),
)
DAYLIGHT = Light("", (1, 1, 1), 1, (0.3, 0.5, 0.8), (0.76, 0.84, 0.92), (0.98, 0.98, 0.98), 0.33)
# fmt: on

# Where things stand when no setting is given: what CLIP compares their names with, and the words that it then gets.
HABITATS = {
    "living room": "room",
    "table top": "table",
    "meadow": "meadow",
    "garden": "garden",
    "farm": "farm",
    "road": "road",
    "lake": "lake",
    "fish tank": "underwater",
    "savanna": "savanna",
}
