"""The 1000 ImageNet classes, and what a user's word means among them. Imports nothing heavy."""

from sketch2photo.imagenet.lookup import (
    ImageNetClass,
    classes,
    in_wordnet,
    in_words,
    is_false_friend,
    is_known,
    resolve,
    search,
    suggest,
    usual_meaning,
)

__all__ = [
    "ImageNetClass",
    "classes",
    "in_wordnet",
    "in_words",
    "is_false_friend",
    "is_known",
    "resolve",
    "search",
    "suggest",
    "usual_meaning",
]
