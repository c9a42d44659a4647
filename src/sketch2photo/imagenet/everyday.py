"""Everyday words that ImageNet lacks, splits up, or uses for something else, and the classes that they mean.

The table is explicit because matching on words would make a hot dog a dog. It is model-labelled.
"""

from collections.abc import Sequence


def _span(first: int, last: int) -> list[int]:
    return list(range(first, last + 1))


_SONGBIRDS = _span(10, 20)
_DOGS = _span(151, 268)
_CATS = _span(281, 285)
_PLANES = [404, 895]

# fmt: off
EVERYDAY_WORDS: dict[str, Sequence[int]] = {
    # Mammals
    "ape": _span(365, 369), "antelope": [351, 352, 353], "bear": _span(294, 297), "bunny": [330, 331, 332],
    "camel": [354], "cat": _CATS, "cow": [345], "dog": _DOGS, "elephant": [385, 386], "fox": _span(277, 280),
    "horse": [339], "husky": [248, 250], "kitten": _CATS, "monkey": _span(370, 382), "panda": [388], "pig": [341],
    "poodle": [265, 266, 267], "puppy": _DOGS, "rabbit": [330, 331, 332], "sheep": [348, 349], "sloth": [364],
    "squirrel": [335], "whale": [147, 148], "wolf": [269, 270, 271],
    # Birds
    "bird": [*_span(7, 24), *_span(80, 100), *_span(127, 146)], "chicken": [7, 8], "duck": [97, 98], "eagle": [22],
    "owl": [24], "parrot": _span(87, 90), "penguin": [145], "songbird": _SONGBIRDS, "stork": [127, 128],
    "swan": [100], "wading bird": _span(127, 143),
    # Other animals
    "alligator": [50], "beetle": _span(300, 307), "butterfly": _span(321, 326), "chameleon": [40, 47],
    "clownfish": [393], "crab": _span(118, 121), "crocodile": [49], "crocodilian": [49, 50],
    "fish": [0, 1, *_span(389, 397)], "frog": [30, 31, 32], "lizard": _span(38, 48), "lobster": [122, 123],
    "ray": [5, 6], "salamander": _span(25, 29), "sea turtle": [33, 34], "shark": [2, 3, 4], "snake": _span(52, 68),
    "spider": _span(72, 77), "turtle": _span(33, 37),
    # Vehicles
    "aeroplane": _PLANES, "airplane": _PLANES, "bicycle": [671], "bike": [671], "blimp": [405],
    "boat": [472, 554, 576, 625, 814, 914], "bus": [654, 779, 874], "car": [436, 468, 511, 609, 627, 656, 751, 817],
    "hot-air balloon": [417], "plane": _PLANES, "rocket": [657, 812], "sailboat": [484, 780, 871, 914],
    "ship": [403, 510, 628, 724], "train": [466, 547, 820], "truck": [555, 569, 675, 717, 864, 867],
    # Things
    "alarm clock": [409], "axe": [596], "bed": [564], "bench": [703], "bottle": [440, 720, 737, 898, 907],
    "camera": [732, 759], "chair": [423, 559, 765, 857], "clock": [409, 530, 892], "couch": [831],
    "guitar": [402, 546], "hat": [452, 515, 808], "keyboard": [508, 878], "lamp": [846], "mug": [504],
    "phone": [487, 528], "piano": [579, 881], "pistol": [763], "shoe": [502, 630, 770, 774], "sofa": [831],
    "table": [532], "telephone": [487, 528], "tent": [672],
    # Food, plants and places
    "apple": [948], "bread": [930], "bridge": [821, 839, 888], "burger": [933], "door": [799], "flower": [985, 986],
    "hamburger": [933], "mountain": [970], "toadstool": [992], "beach": [978],
}

# Words whose usual meaning is not ImageNet's: its kite is a bird of prey, its mouse a computer's, its ear one of corn.
# Only a user who names MaskSketch gets those.
FALSE_FRIENDS = (
    "admiral", "balloon", "bell", "board", "bow", "boxer", "bullet", "cell", "chopper", "claw", "drop", "ear", "file",
    "head", "hedgehog", "hip", "jack", "kite", "light", "mail", "mole", "monarch", "mouse", "napkin", "notebook",
    "painter", "pirate", "pumpkin", "spike", "torpedo", "wing",
)

# Things that people draw and ImageNet lacks. A CLIP method's guess at an unnamed sketch may be one of these.
OTHER_SUBJECTS = (
    "armor", "bat", "book", "cabin", "cactus", "cake", "carrot", "cherry", "city skyline", "cloud", "crown",
    "deer", "dinosaur", "dolphin", "doughnut", "dragon", "dress", "eye", "face", "feather", "giraffe", "goat",
    "grapes", "hand", "helicopter", "house", "kangaroo", "key", "knife", "leaf", "light bulb", "moon", "motorcycle",
    "octopus", "palm tree", "pear", "person", "pumpkin", "raccoon", "rhinoceros", "robot", "rose", "scissors",
    "seagull", "seal", "skull", "skyscraper", "snowman", "spoon", "sunflower", "sword", "tree", "tulip", "unicorn",
    "watermelon", "wheelchair", "windmill", "window",
)
# fmt: on
