"""Today's CSS as the plain inline styles that resvg knows. It would paint the rest black, or not at all."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from xml.etree.ElementTree import Element

import cssselect2
import tinycss2
from tinycss2.ast import Declaration, Node
from tinycss2.color4 import parse_color

from sketch2photo.sketch.svg import local

Values = dict[str, list[Node]]

_COLOURS = ("fill", "stroke", "color", "stop-color", "flood-color", "background-color")
_RESOLVED = (*_COLOURS, "stroke-width", "stroke-dasharray", "opacity", "fill-opacity", "stroke-opacity", "stop-opacity")
_SRGB_FUNCTIONS = ("rgb", "rgba", "hsl", "hsla", "hwb")
_PLAIN_MEDIA = ("all", "screen", "(prefers-color-scheme:light)", "screenand(prefers-color-scheme:light)")
_MAX_TOKENS = 10_000  # in one value: variables that use each other can double it at every step


def inline_styles(root: Element) -> None:
    """Give each element its styles as attributes. Raises `ValueError`, naming what cannot be rewritten."""
    matcher = cssselect2.Matcher()
    for sheet in (element for element in root.iter() if local(element.tag) == "style"):
        for rule in _rules(tinycss2.parse_stylesheet("".join(sheet.itertext()), True, True)):
            with suppress(cssselect2.SelectorError):  # browsers, too, skip a rule that they cannot parse
                for selector in cssselect2.compile_selector_list(rule.prelude):
                    matcher.add_selector(selector, _declarations(rule.content))
        sheet.clear()

    # The whole cascade comes first, because selectors can test the attributes that are rewritten.
    variables: dict[Element, Values] = {}
    styles = [(node, _cascade(node, matcher)) for node in cssselect2.ElementWrapper.from_xml_root(root).iter_subtree()]
    for node, style in styles:
        element = node.etree_element
        inherited = variables[node.parent.etree_element] if node.parent else {}
        own = {name: value for name, value in style.items() if name.startswith("--")}
        variables[element] = inherited | own if own else inherited
        _apply(element, {name: value for name, value in style.items() if name not in own}, variables[element])


def _rules(nodes: Iterable[Node]) -> Iterator[Node]:
    """The rules that hold on a screen with a light theme."""
    for node in nodes:
        if node.type == "qualified-rule":
            yield node
        elif node.type == "at-rule" and node.content:
            plain = "".join(tinycss2.serialize(node.prelude).lower().split()) in _PLAIN_MEDIA
            if node.lower_at_keyword == "layer" or (node.lower_at_keyword == "media" and plain):
                yield from _rules(tinycss2.parse_rule_list(node.content, True, True))


def _declarations(block: str | list[Node]) -> list[Declaration]:
    return [node for node in tinycss2.parse_blocks_contents(block, True, True) if node.type == "declaration"]


def _cascade(node: cssselect2.ElementWrapper, matcher: cssselect2.Matcher) -> Values:
    attributes = node.etree_element.attrib
    style = {
        name: tinycss2.parse_component_value_list(attributes[name])
        for name in _RESOLVED
        if "(" in attributes.get(name, "")
    }
    declarations = [one for *_, pseudo, block in matcher.match(node) if not pseudo for one in block]
    declarations += _declarations(attributes.get("style", ""))
    for one in sorted(declarations, key=lambda one: one.important):
        style[one.name if one.name.startswith("--") else one.lower_name] = one.value
    return style


def _apply(element: Element, style: Values, variables: Values) -> None:
    rest = []
    for name, value in style.items():
        if name in _RESOLVED:
            element.set(name, "".join(map(_plain, _substituted(value, variables))).strip())
        elif name == "vector-effect":
            element.set(name, tinycss2.serialize(value).strip())
        else:
            with suppress(ValueError):  # mostly fonts and layout, which draw nothing
                rest.append(f"{name}:{tinycss2.serialize(_substituted(value, variables)).strip()}")
    element.set("style", ";".join(rest))


def _substituted(value: list[Node], variables: Values) -> list[Node]:
    """`value` with each `var()` filled in, and the light colour of each `light-dark()`."""
    tokens: list[Node] = []
    for token in value:
        if token.type != "function":
            tokens.append(token)
        elif token.lower_name in ("var", "light-dark"):
            comma = token.arguments.index(",") if "," in token.arguments else len(token.arguments)
            first, second = token.arguments[:comma], token.arguments[comma + 1 :]
            name = tinycss2.serialize(first).strip()
            chosen = variables.get(name, second) if token.lower_name == "var" else first
            if not chosen:
                raise ValueError(f"it uses var({name}) and does not define it")
            tokens += _substituted(chosen, variables)
        else:
            arguments = _substituted(token.arguments, variables)
            tokens.append(tinycss2.ast.FunctionBlock(token.source_line, token.source_column, token.name, arguments))
        if len(tokens) > _MAX_TOKENS:
            raise ValueError("its variables expand without end")
    return tokens


def _plain(token: Node) -> str:
    if token.type != "function" or token.lower_name in ("url", "icc-color"):
        return token.serialize()
    if token.lower_name not in _SRGB_FUNCTIONS or not (colour := parse_color(token)):
        raise ValueError(f"it uses {token.lower_name}()")
    red, green, blue = (round(255 * (part or 0)) for part in colour.to("srgb").coordinates)
    return f"rgba({red},{green},{blue},{colour.alpha:f})"
